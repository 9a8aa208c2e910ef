#include "formats/perf_script/fields.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/text.h"
#include "formats/text/lines.h"

namespace stipple {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// The least columns that perf gives each number, beside a blank.
constexpr size_t kAddressWidth = 16;
constexpr size_t kPeriodWidth = 10;
constexpr size_t kIdWidth = 5;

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

// -F +misc adds a letter for the CPU's mode behind the thread id or the CPU.
std::string_view without_mode(std::string_view task) {
  std::string_view rest = task;
  const std::string_view mode = take_last_word(rest);
  const bool follows_field = !rest.empty() && contains("0123456789]", rest.substr(rest.size() - 1));
  return follows_field && mode.size() == 1 && contains("KUHGg", mode) ? rest : task;
}

// "COMM PID/TID [CPU]". It is read from the right, because a name may hold blanks and numbers.
void parse_task(std::string_view text, bool has_ids, ScriptHeading& heading) {
  text = without_mode(text);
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
    if (pid && has_ids) heading.tid = parse_number<int32_t>(word.substr(slash + 1));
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

// The heading whose time is `word`, a part of `text`.
ScriptHeading parse_around_time(std::string_view text, std::string_view word, bool has_ids) {
  ScriptHeading heading{.time = parse_time(word)};
  parse_task(before(text, word), has_ids, heading);
  std::string_view rest = heading.rest = behind(text, word);
  word = take_word(rest);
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

// With no time between them, only its columns tell a period from a thread id, and that from the end of a name.
void parse_task_and_period(std::string_view text, bool has_ids, ScriptHeading& heading) {
  std::string_view task = text;
  const auto period = parse_number<uint64_t>(take_last_word(task));
  const size_t width = text.size() - task.size();
  ScriptHeading shorter;
  parse_task(task, has_ids, shorter);
  const bool follows_id = shorter.tid && (width <= kIdWidth || shorter.pid != kUnknownId);
  if (period && !task.empty() && (width > kPeriodWidth || follows_id || shorter.cpu != kUnknownCpu)) {
    heading = shorter;
    heading.period = period;
  } else {
    parse_task(text, has_ids, heading);
  }
}

// Whether `word`, a part of `text`, is an address in columns of its own, behind so many blanks.
bool is_padded_address(std::string_view text, std::string_view word, size_t gap = 1) {
  const size_t start = word.data() - text.data();
  const size_t blanks = start - (text.substr(0, start).find_last_not_of(' ') + 1);
  return blanks + word.size() >= kAddressWidth + gap && parse_number<uint64_t>(word, 16);
}

std::optional<ScriptHeading> parse_without_time(std::string_view text, bool has_ids) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const bool is_event = word.size() > 1 && word.ends_with(':');
    // With the padding of a short thread id, a period is only one column narrower.
    const bool is_address = is_padded_address(text, word, 2);
    if (!is_event && !is_address && !rest.empty()) continue;
    const std::string_view task = is_event || is_address ? before(text, word) : text;
    ScriptHeading heading;
    parse_task_and_period(task, has_ids, heading);
    heading.rest = is_event ? behind(text, word) : text.substr(task.size());
    std::string_view next = rest;
    if (!heading.tid && !(is_event && (rest.empty() || is_padded_address(text, take_word(next))))) continue;
    if (is_event) heading.event = word.substr(0, word.size() - 1);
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

// The fields that follow a sample's frames and have a label: registers, the instruction and its rate.
constexpr std::array<std::string_view, 4> kTrailerLabels{" ABI:", " ilen: ", " insn: ", " IPC: "};

bool is_page_size(std::string_view word) {
  if (word == "N/A") return true;
  return word.find_last_of("BKMG") + 1 == word.size() && parse_number<uint32_t>(word.substr(0, word.size() - 1));
}

std::string_view without_trailer(std::string_view text) {
  for (const std::string_view label : kTrailerLabels) text = text.substr(0, text.find(label));
  // Those without a label can only be told from the symbol if a module stands between.
  const size_t end = text.rfind(") ");
  if (end == kNowhere || text.ends_with(')')) return text;
  const size_t module = find_module(text.substr(0, end + 1));
  return module != kNowhere && (text[module + 2] == '/' || text[module + 2] == '[') ? text.substr(0, end + 1) : text;
}

}  // namespace

std::optional<ScriptHeading> parse_script_heading(std::string_view text, bool has_ids) {
  // A thread's name and a tracepoint's text may hold a word like a time too. The true one has the most signs of it: a
  // thread id before it, an event behind it, and perf's six decimals or more.
  constexpr std::string_view kShortestFraction = ".000000:";
  std::optional<ScriptHeading> best;
  int most_signs = -1;
  for (std::string_view rest = text; !rest.empty() && most_signs < 3;) {
    const std::string_view word = take_word(rest);
    if (!parse_time(word)) continue;
    const ScriptHeading heading = parse_around_time(text, word, has_ids);
    const int signs = int{heading.tid.has_value()} + int{!heading.event.empty()} +
                      int{word.size() - word.find('.') >= kShortestFraction.size()};
    if (signs <= most_signs) continue;
    best = heading;
    most_signs = signs;
  }
  if (most_signs > 0) return best;
  const auto timeless = parse_without_time(text, has_ids);
  return !best || (timeless && timeless->tid) ? timeless : best;
}

std::string_view frame_in_heading(const ScriptHeading& heading) {
  const std::string_view text = without_trailer(heading.rest);
  std::string_view rest = text;
  const std::string_view first = take_word(rest);
  if (!parse_number<uint64_t>(first, 16)) return {};
  // The data's address, its source and the weight come before the frame.
  std::string_view frame = is_padded_address(text, first) || find_module(text) != kNowhere ? trim(text) : "";
  while (!rest.empty()) {
    const std::string_view word = take_word(rest);
    if (word == "|OP") frame = {};
    if (is_padded_address(text, word)) frame = trim(text.substr(word.data() - text.data()));
  }
  return frame;
}

bool is_sample_trailer(std::string_view text, size_t indent) {
  const auto starts = [&](std::string_view label) { return text.starts_with(label.substr(1)); };
  if (std::ranges::any_of(kTrailerLabels, starts)) return true;
  // A physical address is not indented as a frame is.
  const std::string_view first = take_word(text);
  const bool is_address = indent + first.size() == kAddressWidth && parse_number<uint64_t>(first, 16);
  return (is_address || (indent == 1 && is_page_size(first))) && std::ranges::all_of(split(text, ' '), is_page_size);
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
