#include "formats/folded/reader.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "formats/text/lines.h"
#include "formats/text/text_cache.h"

namespace stipple {
namespace {

// A head that is all one line is the start of a deep stack if it has this many frames.
constexpr ptrdiff_t kDeepStack = 32;

struct FoldedLine {
  std::string_view stack;
  uint64_t count = 0;
  bool rounded = false;
};

// Writes out a number such as "1.2e+10", as awk prints large sums. A double would lose digits.
std::optional<std::string> without_exponent(std::string_view mantissa, std::string_view exponent) {
  // A hash such as 4512e07 is no number.
  if (!contains(mantissa, ".") && !exponent.starts_with('+') && !exponent.starts_with('-')) return std::nullopt;
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  const auto shift = parse_number<int8_t>(exponent);
  const size_t point = std::min(mantissa.find('.'), mantissa.size());
  if (!shift || point == 0) return std::nullopt;
  const std::string zeros(std::abs(*shift), '0');
  std::string digits = zeros + std::string(mantissa).erase(point, 1) + zeros;
  return digits.insert(zeros.size() + point + *shift, ".");
}

std::optional<FoldedLine> parse_line(std::string_view text) {
  std::string_view number = take_last_word(text);
  std::string plain;
  if (const size_t letter = number.find_first_of("eE"); letter != std::string_view::npos) {
    number = plain = without_exponent(number.substr(0, letter), number.substr(letter + 1)).value_or("");
  }
  const size_t point = std::min(number.find('.'), number.size());
  const std::string_view fraction = number.substr(std::min(point + 1, number.size()));
  const auto count = parse_number<uint64_t>(number.substr(0, point));
  if (!count || text.empty() || fraction.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  return FoldedLine{text, *count + (fraction >= "5" && *count < UINT64_MAX ? 1 : 0),
                    fraction.find_first_not_of('0') != std::string_view::npos};
}

// Prose and logs put a blank behind a semicolon.
bool has_callers(std::string_view stack) { return contains(stack, ";") && !contains(stack, "; "); }

// A thread's name may start like a comment too.
bool is_comment(std::string_view text) {
  return text == "#" || (text.starts_with("# ") && !(has_callers(text) && parse_line(text)));
}

// Whether a stack of one frame reads as a function, and not as a title, a date or a row of a table.
bool reads_as_code(std::string_view name) {
  if (std::isdigit(static_cast<uint8_t>(name.front())) != 0) return parse_address(name).has_value();
  if (name.ends_with(':') || name.ends_with(',') || name.ends_with('=')) return false;
  if (name.find_first_of(" \t,") == std::string_view::npos) return true;
  const std::string_view first = name.substr(0, name.find(' '));
  return first.find_first_of("(<`") != std::string_view::npos || contains(first, "::") || first == "operator";
}

// Whether a line would be a stack if it had a count that could be read.
bool resembles_stack(std::string_view text) {
  if (has_callers(text)) return true;
  const std::string_view count = take_last_word(text);
  return !text.empty() && std::isdigit(static_cast<uint8_t>(count.front())) != 0 &&
         (contains(text, ";") || reads_as_code(text));
}

// What the start of a file says about it.
struct Survey {
  uint64_t data_offset = 0;  // Where the header ends.
  bool is_folded = false;
};

Survey survey(Bytes head) {
  std::vector<Line> all;
  Lines lines(head);
  while (const auto line = lines.next()) {
    if (!is_comment(line->text)) all.push_back(*line);
  }
  if (!all.empty() && all.back().unfinished && head.size() >= Reader::kHeadSize) {
    const Line cut = all.back();
    all.pop_back();
    if (has_callers(cut.text) && std::ranges::count(cut.text, ';') >= kDeepStack && all.size() < kDeepStack &&
        cut.text.size() > Reader::kHeadSize / 2) {
      all.push_back(cut);
      all.back().text = "a;b 1";
    }
  }
  std::set<std::string_view> roots;
  for (const Line& line : all) {
    if (has_callers(line.text)) roots.insert(line.text.substr(0, line.text.find(';')));
  }
  const auto is_stack = [&](const Line& line) {
    const auto folded = parse_line(line.text);
    return folded && (has_callers(folded->stack) || roots.contains(folded->stack) || reads_as_code(folded->stack));
  };
  const auto first = std::ranges::find_if(all, is_stack);
  if (first == all.end()) return {};
  const ptrdiff_t header = first - all.begin();
  const ptrdiff_t sound = std::count_if(first, all.end(), [](const Line& line) { return parse_line(line.text); });
  const ptrdiff_t broken = all.end() - first - sound;
  const bool nested =
      std::any_of(first, all.end(), [&](const Line& line) { return has_callers(line.text) && parse_line(line.text); });
  if (!nested) {
    // Without a single caller, only functions and counts will do, and not below the titles of two columns.
    const auto is_function = [&](const Line& line) { return is_stack(line) && !contains(line.text, "\t"); };
    const bool below_titles = header > 0 && split(first[-1].text, ' ').size() == 2;
    return {first->offset,
            header <= std::min<ptrdiff_t>(sound, 3) && !below_titles && std::all_of(first, all.end(), is_function)};
  }

  const auto columns = [](const Line& line) { return std::ranges::count(line.text, ';'); };
  const bool is_table = header > 0 && sound > 1 && std::all_of(first, all.end(), [&](const Line& line) {
                          return columns(line) == columns(first[-1]);
                        });
  return {first->offset, !is_table && broken <= 1 + sound / 4 && header <= 10 * sound};
}

// A function's own "name+0x1f" has the same shape as a placeholder, but an offset that is smaller than a page.
std::optional<std::pair<std::string_view, uint64_t>> split_placeholder(std::string_view name) {
  const auto address = take_offset(name);
  if (!address || name.empty() || contains(name, "/") || contains(name, "`")) return std::nullopt;
  if (*address < 0x1000 && !name.starts_with('[') && !contains(name, ".so")) return std::nullopt;
  return std::pair(name, *address);
}

class FoldedParser final : public LineParser {
 public:
  FoldedParser(uint64_t data_offset, Profile& profile, SampleSink& sink)
      : LineParser(profile, sink),
        data_offset_(data_offset),
        sample_{.thread = stacks().thread(""), .event = stacks().event("samples")} {}

 private:
  void parse(const Line& line) override {
    if (is_comment(line.text)) return;
    const auto folded = parse_line(line.text);
    if (line.offset < data_offset_) {
      // A count alone is that of an empty stack.
      if ((folded || parse_number<uint64_t>(line.text)) && !std::exchange(doubted_header_, true)) {
        profile().quality.note(fmt::format("Line {} ends in a number, but was taken for a header.", line.number));
      }
      if (!folded && resembles_stack(line.text) && countless_++ == 0) first_countless_ = line.number;
      return;
    }
    if (!folded) return reject(line, "there is no stack followed by a count");
    if (folded->rounded) profile().quality.note("Counts with a fraction were rounded to whole samples.");
    std::string_view stack = folded->stack;
    two_counts_ = two_counts_ && parse_number<uint64_t>(take_last_word(stack)) && !stack.empty();

    frames_.clear();
    bool in_kernel = false;
    for (size_t start = 0; start <= folded->stack.size();) {
      const std::string_view word = folded->stack.substr(start, folded->stack.find(';', start) - start);
      start += word.size() + 1;
      // Anywhere else, an empty name is a frame whose samples must not go to its caller.
      if (word.empty() && frames_.empty()) continue;
      // An inlined frame does not say whether it is in the kernel, but the frame that holds it does.
      in_kernel = word.ends_with("_[k]") || (in_kernel && word.ends_with("_[i]"));
      frames_.push_back((in_kernel ? kernel_frames_ : user_frames_).get(word, [&] { return frame(word, in_kernel); }));
    }
    std::ranges::reverse(frames_);
    sample_.count = sample_.period = folded->count;
    stacks().add(sample_, frames_);
  }

  void finish() override {
    if (countless_ > 0) {
      profile().quality.note(
          fmt::format("Left out as a header: {} like a stack but with no readable count, from line {}.",
                      count_of(countless_, "line"), first_countless_));
    }
    if (!two_counts_ || stacks().samples() == 0) return;
    profile().quality.note(
        "Every line ends in two numbers, as in a differential file; the last was taken as its count.");
  }

  FrameId frame(std::string_view name, bool in_kernel) {
    GivenFrame given{.inlined = take_suffix(name, "_[i]")};
    if (!given.inlined) take_suffix(name, "_[k]");
    given.name = name;
    std::string_view path = in_kernel ? "[kernel]" : "";
    if (const auto placeholder = split_placeholder(name)) {
      path = placeholder->first;
      given.start = given.offset = FileOffset(placeholder->second);
    }
    const ModuleKind user_kind = path == kUnknownName ? ModuleKind::kAnonymous : ModuleKind::kUser;
    given.module = stacks().module(in_kernel ? ModuleKind::kKernel : user_kind, path);
    return stacks().frame(given);
  }

  uint64_t data_offset_;
  Sample sample_;
  bool doubted_header_ = false;
  uint64_t countless_ = 0;
  uint64_t first_countless_ = 0;
  bool two_counts_ = true;
  TextCache<FrameId> user_frames_;
  TextCache<FrameId> kernel_frames_;
  std::vector<FrameId> frames_;
};

void read_folded(Input& input, const ReadOptions& /*options*/, Profile& profile, SampleSink& sink) {
  FoldedParser(survey(input.peek(Reader::kHeadSize)).data_offset, profile, sink).read(input);
}

}  // namespace

const Reader folded_reader{.name = "folded",
                           .evidence = Reader::Evidence::kLooseText,
                           .recognises = [](Bytes head) { return survey(head).is_folded; },
                           .read = read_folded};

}  // namespace stipple
