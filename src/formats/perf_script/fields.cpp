#include "formats/perf_script/fields.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/text/lines.h"

namespace stipple {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kAddressWidth = 16;

// "12.345678:"
std::optional<uint64_t> parse_time(std::string_view word) {
  if (!take_suffix(word, ":")) return std::nullopt;
  const size_t point = word.find('.');
  if (point == kNowhere || word.size() - point > 10) return std::nullopt;
  const auto seconds = parse_number<uint64_t>(word.substr(0, point));
  auto fraction = parse_number<uint64_t>(word.substr(point + 1));
  if (!seconds || !fraction || *seconds >= UINT64_MAX / kSecond) return std::nullopt;
  for (size_t digits = word.size() - point - 1; digits < 9; ++digits) *fraction *= 10;
  return *seconds * kSecond + *fraction;
}

// Removes the last word of `text` if `accept` takes it.
template <class Accept>
bool take_last_if(std::string_view& text, Accept accept) {
  std::string_view rest = text;
  if (!accept(take_last_word(rest))) return false;
  text = rest;
  return true;
}

// "COMM PID/TID [CPU]". It is read from the right, because a name may hold blanks and numbers.
void parse_task(std::string_view text, ScriptHeading& heading) {
  take_last_if(text, [&](std::string_view word) {
    if (!word.starts_with('[') || !take_suffix(word, "]")) return false;
    const auto cpu = parse_number<int32_t>(word.substr(1));
    if (cpu) heading.cpu = static_cast<uint32_t>(*cpu);
    return cpu.has_value();
  });
  heading.task = text;
  take_last_if(text, [&](std::string_view word) {
    const size_t slash = word.find('/');
    const auto pid = slash == kNowhere ? kUnknownId : parse_number<int32_t>(word.substr(0, slash));
    if (pid) heading.tid = parse_number<int32_t>(word.substr(slash + 1));
    if (heading.tid) heading.pid = *pid;
    return heading.tid.has_value();
  });
  heading.name = text;
}

std::string_view before(std::string_view text, std::string_view word) {
  return trim(text.substr(0, word.data() - text.data()));
}

std::string_view behind(std::string_view text, std::string_view word) {
  return text.substr(word.data() + word.size() - text.data());
}

std::optional<ScriptHeading> parse_with_time(std::string_view text) {
  ScriptHeading heading;
  std::string_view word;
  for (std::string_view rest = text; !heading.time; heading.time = parse_time(word)) {
    if (rest.empty()) return std::nullopt;
    word = take_word(rest);
  }
  parse_task(before(text, word), heading);
  std::string_view rest = heading.rest = behind(text, word);
  word = take_word(rest);
  // A period is ten columns wide, and an address sixteen.
  if (const auto period = parse_number<uint64_t>(word)) {
    std::string_view next = rest;
    if (take_word(next).ends_with(':') || heading.rest.size() - behind(text, word).size() <= kAddressWidth) {
      heading.period = period;
      heading.rest = behind(text, word);
      word = take_word(rest);
    }
  }
  if (word.size() > 1 && word.ends_with(':')) {
    heading.event = word.substr(0, word.size() - 1);
    heading.rest = behind(text, word);
  }
  return heading;
}

std::optional<ScriptHeading> parse_without_time(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const bool is_event = word.size() > 1 && word.ends_with(':');
    if (!is_event && !rest.empty()) continue;
    const std::string_view task = is_event ? before(text, word) : text;
    ScriptHeading heading;
    std::string_view shorter = task;
    heading.period = parse_number<uint64_t>(take_last_word(shorter));
    if (heading.period) parse_task(shorter, heading);
    if (!heading.tid) parse_task(task, heading = {});
    if (!heading.tid && !(is_event && rest.empty())) continue;
    if (is_event) heading.event = word.substr(0, word.size() - 1);
    heading.rest = behind(text, word);
    return heading;
  }
  return std::nullopt;
}

// Where " (MODULE)" starts. Symbols and paths may both hold parentheses.
size_t find_module(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  for (size_t start = text.rfind(" ("); start != kNowhere;
       start = start == 0 ? kNowhere : text.rfind(" (", start - 1)) {
    if (text[start + 2] == '/' || text[start + 2] == '[') return start;
  }
  return text.rfind(" (");
}

}  // namespace

std::optional<ScriptHeading> parse_script_heading(std::string_view text) {
  const auto heading = parse_with_time(text);
  return heading ? heading : parse_without_time(text);
}

std::string_view frame_in_heading(const ScriptHeading& heading) {
  std::string_view rest = heading.rest;
  const std::string_view first = take_word(rest);
  if (!parse_number<uint64_t>(first, 16)) return {};
  const bool padded = heading.rest.size() - behind(heading.rest, first).size() > kAddressWidth;
  // With -F +addr, the address of the data comes first.
  const std::string_view after_first = behind(heading.rest, first);
  const std::string_view second = take_word(rest);
  if (parse_number<uint64_t>(second, 16) && after_first.size() - behind(after_first, second).size() >= kAddressWidth) {
    return trim(after_first);
  }
  return padded || find_module(heading.rest) != kNowhere ? trim(heading.rest) : std::string_view();
}

std::optional<ScriptFrame> parse_script_frame(std::string_view text) {
  std::string_view rest = text;
  const std::string_view word = take_word(rest);
  const auto address = parse_number<uint64_t>(word, 16);
  if (!address || text.find('\0') != kNowhere) return std::nullopt;
  text = behind(text, word);
  ScriptFrame frame{.address = *address, .inlined = take_suffix(text, " (inlined)")};
  if (const size_t start = frame.inlined ? kNowhere : find_module(text); start != kNowhere) {
    frame.module = text.substr(start + 2, text.size() - start - 3);
    text = text.substr(0, start);
    // -F +dsoff gives the place in the file.
    frame.address = take_offset(frame.module).value_or(frame.address);
    take_suffix(frame.module, " (deleted)");
  }
  frame.symbol = trim(text);
  frame.symbol_offset = take_offset(frame.symbol);
  return frame;
}

std::optional<ScriptSource> parse_script_source(std::string_view text) {
  ScriptSource source{.inlined = take_suffix(text, " (inlined)")};
  // Without a line table, perf prints "MODULE[ADDRESS]" or "SYMBOL+OFFSET".
  if (text.ends_with(']') || parse_number<uint64_t>(text.substr(text.rfind('+') + 1))) return source;
  const size_t colon = text.rfind(':');
  const auto line = colon == kNowhere ? std::nullopt : parse_number<uint32_t>(text.substr(colon + 1));
  if (!line) return std::nullopt;
  source.line = *line;
  if (!text.starts_with("??:")) source.file = text.substr(0, colon);
  return source;
}

}  // namespace stipple
