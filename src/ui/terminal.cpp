#include "ui/terminal.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/text.h"

namespace stipple {
namespace {

constexpr size_t kNarrowest = 40;

struct Prefix {
  size_t bytes = 0;
  size_t columns = 0;
};

// The longest start of `text` that fits `width` columns. A byte that is no character takes one.
Prefix fitting_prefix(std::string_view text, size_t width) {
  Prefix prefix;
  while (prefix.bytes < text.size()) {
    Prefix letter{1, 1};
    if (static_cast<uint8_t>(text[prefix.bytes]) >= 0x80) {
      [[maybe_unused]] static const char* const locale = std::setlocale(LC_CTYPE, "");
      wchar_t wide = 0;
      std::mbstate_t state{};
      const size_t size = std::mbrtowc(&wide, &text[prefix.bytes], text.size() - prefix.bytes, &state);
      if (size <= text.size()) letter = {size, static_cast<size_t>(std::abs(wcwidth(wide)))};
    }
    if (prefix.columns + letter.columns > width) break;
    prefix = {prefix.bytes + letter.bytes, prefix.columns + letter.columns};
  }
  return prefix;
}

}  // namespace

size_t terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return std::max<size_t>(size.ws_col, kNarrowest);
  const char* columns = std::getenv("COLUMNS");
  return std::max(parse_number<size_t>(columns != nullptr ? columns : "").value_or(kUnlimitedWidth), kNarrowest);
}

size_t display_width(std::string_view text) { return fitting_prefix(text, kUnlimitedWidth).columns; }

std::string shorten(std::string_view text, size_t width) {
  if (fitting_prefix(text, width).bytes == text.size()) return std::string(text);
  const size_t dots = std::min<size_t>(width, 3);
  return std::string(text.substr(0, fitting_prefix(text, width - dots).bytes)).append(dots, '.');
}

std::string wrap(std::string_view lead, std::string_view text, size_t width) {
  const size_t room = std::max(width - std::min(width, lead.size()), kNarrowest / 2);
  std::string lines(lead);
  while (true) {
    size_t length = fitting_prefix(text, room).bytes;
    if (length == text.size()) return lines.append(text).append("\n");
    if (const size_t space = text.rfind(' ', length); space != std::string_view::npos && space > 0) length = space;
    lines.append(text.substr(0, length)).append("\n").append(lead.size(), ' ');
    text = trim(text.substr(length));
  }
}

}  // namespace stipple
