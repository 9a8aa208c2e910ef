#include "formats/bpftrace/reader.h"

#include "base/text.h"
#include "formats/text/lines.h"
#include "formats/text/text_cache.h"

namespace stipple {
namespace {

// Removes "@name[" from the start of `text`, and returns the name.
std::optional<std::string_view> take_opening(std::string_view& text) {
  const size_t bracket = text.find_first_of("[ ");
  if (!text.starts_with('@') || bracket == std::string_view::npos || text[bracket] != '[') return std::nullopt;
  const std::string_view name = text.substr(1, bracket - 1);
  text.remove_prefix(bracket + 1);
  return name;
}

// Removes "]: count" from the end of `text`, and returns the count.
std::optional<uint64_t> take_closing(std::string_view& text) {
  std::string_view rest = text;
  const auto count = parse_number<uint64_t>(take_last_word(rest));
  if (!count || !take_suffix(rest, "]:")) return std::nullopt;
  text = rest;
  return count;
}

bool is_bpftrace(Bytes head) {
  Lines lines(head);
  bool open = false;
  while (auto line = lines.next()) {
    const bool opens = take_opening(line->text).has_value();
    const bool closes = take_closing(line->text).has_value();
    if (open && closes && !opens) return true;
    if (opens) open = !closes;
  }
  return false;
}

// An entry is "@name[KEY, KEY]: count", where a key that is a stack has a line for each frame.
class BpftraceParser final : public LineParser {
 public:
  using LineParser::LineParser;

 private:
  void parse(const Line& line) override {
    std::string_view text = line.text;
    const auto map = take_opening(text);
    if (map) {
      finish();
      entry_ = line;
      event_ = events_.get(*map, [&] { return stacks().event(map->empty() ? "samples" : *map); });
    } else if (!entry_) {
      if (stacks().samples() > 0) reject(line, "there is no entry of a map");
      return;
    }
    const auto count = take_closing(text);
    if (map || count || text.starts_with(',')) {
      for (const std::string_view key : split(text, ',')) {
        if (!trim(key).empty()) (key_ += key_.empty() ? "" : " ") += trim(key);
      }
    } else {
      frames_.push_back(ids_.get(text, [&] { return frame(text); }));
    }
    if (!count) return;
    const ThreadId thread = threads_.get(key_, [&] { return stacks().thread(key_); });
    stacks().add({.period = *count, .count = *count, .thread = thread, .event = event_}, frames_);
    entry_.reset();
    finish();
  }

  void finish() override {
    if (entry_) {
      reject(*entry_, "an entry begins that has no count");
      ++profile().quality[Counter::kLostUndecodable];
    }
    frames_.clear();
    key_.clear();
  }

  // "function+18" or "0xADDRESS".
  FrameId frame(std::string_view text) {
    const auto address = parse_address(text);
    const size_t plus = text.rfind('+');
    if (plus != std::string_view::npos && parse_number<uint64_t>(text.substr(plus + 1))) text = text.substr(0, plus);
    return stacks().frame({.module = stacks().module(ModuleKind::kUser, ""),
                           .name = address ? "" : text,
                           .offset = FileOffset(address.value_or(0))});
  }

  TextCache<FrameId> ids_;
  TextCache<ThreadId> threads_;
  TextCache<EventId> events_;

  std::optional<Line> entry_;  // The first line of the entry that is being read.
  EventId event_{};
  std::string key_;
  std::vector<FrameId> frames_;
};

}  // namespace

const Reader bpftrace_reader{.name = "bpftrace",
                             .evidence = Reader::Evidence::kText,
                             .recognises = is_bpftrace,
                             .read = read_lines<BpftraceParser>};

}  // namespace stipple
