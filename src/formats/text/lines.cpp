#include "formats/text/lines.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/table_limit.h"

namespace stipple {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr uint64_t kWindow = 256 << 10;
// Keeps a file without line ends from filling the memory.
constexpr uint64_t kLongestLine = 16 << 20;
// Each careless conversion of a file adds a CR.
constexpr size_t kLongestLineEnd = 8;
// A crash leaves zeros at the end of a text, but only a binary file has them near its start.
constexpr size_t kTextPrefix = 256;

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

// Including the line end, which is LF, CRLF or CR; 0 if `text` may stop before it.
size_t line_length(std::string_view text) {
  constexpr size_t kStep = 512;
  for (size_t start = 0; start < text.size(); start += kStep) {
    const std::string_view part = text.substr(start, kStep);
    const size_t feed = part.find('\n');
    const size_t carriage = part.substr(0, feed).find('\r');
    if (carriage != std::string_view::npos) {
      const std::string_view rest = text.substr(start + carriage, kLongestLineEnd);
      const size_t end = rest.find_first_not_of('\r');
      if (end == std::string_view::npos && rest.size() < kLongestLineEnd) return 0;
      return start + carriage + (end != std::string_view::npos && rest[end] == '\n' ? end + 1 : 1);
    }
    if (feed != std::string_view::npos) return start + feed + 1;
  }
  return 0;
}

}  // namespace

Lines::Lines(Bytes head) : unread_(as_text(head)) {
  const size_t zero = unread_.find('\0');
  unread_ = unread_.substr(0, zero < kTextPrefix ? 0 : zero);
}

std::string_view Lines::take() {
  size_t length = line_length(unread_);
  for (uint64_t size = kWindow; length == 0 && input_ != nullptr && size <= kLongestLine; size *= 2) {
    input_->seek(offset_);
    unread_ = as_text(input_->peek(size));
    length = line_length(unread_);
    if (unread_.size() < size) break;
  }
  const std::string_view line = unread_.substr(0, length == 0 ? unread_.size() : length);
  unread_.remove_prefix(line.size());
  offset_ += line.size();
  return line;
}

void Lines::skip_to_line_end() {
  for (std::string_view piece = take(); piece.size() == kLongestLine && piece.back() != '\n';) piece = take();
}

std::optional<Line> Lines::next() {
  for (bool after_blank = false;; after_blank = true) {
    Line line{.offset = offset_, .number = ++number_, .after_blank = after_blank};
    std::string_view text = take();
    if (text.empty()) return std::nullopt;
    line.unfinished = text.back() != '\n' && text.back() != '\r';
    if (line.unfinished && text.size() == kLongestLine) {
      skip_to_line_end();
      return Line{.text = "...", .offset = line.offset, .number = line.number, .too_long = true};
    }
    // Files that were joined have the mark in their middle.
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (text.empty()) continue;
    for (; is_blank(text.front()); text.remove_prefix(1)) line.indent += text.front() == '\t' ? 8 : 1;
    line.text = text;
    return line;
  }
}

void LineParser::read(Input& input) {
  Lines lines(input);
  TableLimit limit(input, profile());
  Line last;
  const auto attempt = [&](auto step) {
    try {
      step();
    } catch (const FormatError& error) {
      reject(last, error.what());
    }
  };
  while (const auto line = lines.next()) {
    last = *line;
    if (last.too_long) {
      reject(last, fmt::format("there is no line end within {} MiB, which is the limit", kLongestLine >> 20));
    } else {
      attempt([&] { parse(last); });
      limit.count_rows();
    }
  }
  attempt([&] { finish(); });
  stacks_.finish();
  if (stacks_.samples() == 0) {
    throw rejected_ > 0 ? FormatError("at offset {}, {}", damage_offset_, damage_) : FormatError("it holds no samples");
  }
  if (rejected_ == 0) return;
  profile().quality.note_damage(damage_offset_, damage_);
  if (rejected_ > 1 || stacks_.samples() > samples_before_damage_ + 1) {
    profile().quality.note(
        fmt::format("Reading went on after that, and passed over {} in all.", count_of(rejected_, "line")));
  }
}

void LineParser::reject(const Line& line, std::string_view problem) {
  if (rejected_++ > 0) return;
  damage_offset_ = line.offset;
  samples_before_damage_ = stacks_.samples();
  damage_ = fmt::format("on line {}, {}", line.number, problem);
}

std::string_view take_last_word(std::string_view& text) {
  const auto start = std::find_if(text.rbegin(), text.rend(), is_blank);
  const std::string_view word(start.base(), text.end());
  text = {text.begin(), std::find_if_not(start, text.rend(), is_blank).base()};
  return word;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::optional<uint64_t> parse_address(std::string_view text) {
  return text.starts_with("0x") ? parse_number<uint64_t>(text.substr(2), 16) : std::nullopt;
}

std::optional<uint64_t> take_offset(std::string_view& text) {
  const size_t plus = text.rfind('+');
  const auto offset = plus == std::string_view::npos ? std::nullopt : parse_address(text.substr(plus + 1));
  if (offset) text = text.substr(0, plus);
  return offset;
}

}  // namespace stipple
