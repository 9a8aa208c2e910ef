#include "formats/dtrace/reader.h"

#include <algorithm>

#include "base/text.h"
#include "formats/text/lines.h"
#include "formats/text/text_cache.h"

namespace stipple {
namespace {

constexpr size_t kDefaultStackIndent = 14;

// "module`function+0x1f", "module`0xADDRESS" or "0xADDRESS". Prose has its backticks in pairs, and behind a blank.
bool reads_as_frame(std::string_view text) {
  const size_t tick = text.find('`');
  if (tick == std::string_view::npos) return parse_address(text).has_value();
  return tick > 0 && tick + 1 < text.size() && text[tick - 1] != ' ' && text.rfind('`') == tick && !contains(text, ";");
}

// What DTrace itself says between a script's output.
bool is_chatter(std::string_view text) {
  if (text.starts_with("dtrace: ") || text == "^C" || text.ends_with("FUNCTION:NAME")) return true;
  return parse_number<uint32_t>(take_word(text)) && parse_number<uint32_t>(take_word(text)) &&
         contains(take_word(text), ":");
}

bool is_dtrace(Bytes head) {
  Lines lines(head);
  uint64_t frames = 0;
  uint64_t others = 0;
  bool named = false;
  while (const auto line = lines.next()) {
    std::string_view text = line->text;
    const bool has_value = parse_number<uint64_t>(take_last_word(text)).has_value();
    if (has_value && frames > 0 && (named || line->indent > 0) && !reads_as_frame(line->text)) return true;
    if (!has_value && reads_as_frame(line->text) && (line->indent > 0 || contains(line->text, "`"))) {
      ++frames;
      named = named || contains(line->text, "`");
    } else if (line->indent != kDefaultStackIndent) {
      frames = 0;
      if (!is_chatter(line->text) && ++others > 100) break;
    }
  }
  return false;
}

// A row of an aggregation is its keys, which are words or stacks, and then its value.
class DtraceParser final : public LineParser {
 public:
  using LineParser::LineParser;

 private:
  void parse(const Line& line) override {
    // A number that stands alone is the value of an empty stack, unless a row goes on right below it.
    if (number_ && (line.after_blank || is_chatter(line.text))) deliver(*number_);
    if (number_) key_ = std::to_string(*std::exchange(number_, std::nullopt));

    std::string_view words = line.text;
    const auto value = parse_number<uint64_t>(take_last_word(words));
    const bool is_frame = reads_as_frame(line.text) ? !value || line.indent == indent_
                                                    : line.indent == indent_ && !(value && words.empty());
    if (is_frame) return add_frame(line);
    if (is_chatter(line.text)) return read_notice(line.text);
    if (value && (!frames_.empty() || (words.empty() && !key_.empty()))) {
      add_key(words);
      return deliver(*value);
    }
    if (value && words.empty() && line.indent > 0) {
      number_ = value;
    } else if (line.indent > 0 && frames_.empty()) {
      if (!key_.empty() && stacks().samples() > 0) reject(row_, "a row has no stack");
      row_ = line;
      key_.clear();
      add_key(line.text);
    } else if (line.indent > 0 && !contains(line.text, "- Distribution -")) {
      add_key(line.text);
    } else if (stacks().samples() > 0 || !frames_.empty()) {
      drop_row(line, "there is neither a frame nor a count");
    }
  }

  void finish() override {
    if (number_) deliver(*number_);
    if (!frames_.empty() || !key_.empty()) drop_row(row_, "a row begins that has no count");
  }

  void read_notice(std::string_view text) {
    if (take_word(text) != "dtrace:") return;
    const auto drops = parse_number<uint64_t>(take_word(text));
    if (drops && contains(text, "drop")) profile().quality[Counter::kLostByProducer] += *drops;
  }

  void add_key(std::string_view words) {
    while (!words.empty()) (key_ += key_.empty() ? "" : " ") += take_word(words);
  }

  void add_frame(const Line& line) {
    if (frames_.empty()) row_ = line;
    if (line.after_blank) gaps_.push_back(frames_.size());
    if (line.indent > 0) indent_ = line.indent;
    frames_.push_back(numbers_.get(line.text, [&] {
      sites_.push_back(site_of(line.text));
      return static_cast<uint32_t>(sites_.size() - 1);
    }));
  }

  // A frame's text. Only the stack that it is in tells whether a module such as "zfs" is the kernel's.
  struct Site {
    std::string module;
    std::string name;
    uint64_t address = 0;
    bool in_kernel = false;
    std::optional<FrameId> ids[2];
  };

  static Site site_of(std::string_view text) {
    const size_t tick = text.find('`');
    Site site{.module = std::string(text.substr(0, tick == std::string_view::npos ? 0 : tick))};
    text.remove_prefix(tick + 1);
    take_offset(text);
    site.address = parse_address(text).value_or(0);
    if (!parse_address(text)) site.name = text;
    site.in_kernel = !site.module.empty() && module_kind(site.module, site.address) == ModuleKind::kKernel;
    return site;
  }

  // With ustack() before stack() in the key, the user's frames come first, and have to move behind the kernel's.
  void put_kernel_first() {
    const auto kernel = std::ranges::find_if(frames_, [&](uint32_t site) { return sites_[site].in_kernel; });
    const auto gap = std::ranges::upper_bound(gaps_, static_cast<size_t>(kernel - frames_.begin()));
    if (kernel == frames_.end() || gap == gaps_.begin()) return;
    const auto middle = frames_.begin() + static_cast<ptrdiff_t>(gap[-1]);
    const auto in_library = [&](uint32_t site) {
      return contains(sites_[site].module, ".so") || sites_[site].module.ends_with(".dylib");
    };
    if (std::any_of(frames_.begin(), middle, in_library)) std::rotate(frames_.begin(), middle, frames_.end());
  }

  void deliver(uint64_t value) {
    put_kernel_first();
    ids_.resize(frames_.size());
    bool in_kernel = false;
    for (size_t i = frames_.size(); i-- > 0;) {
      Site& site = sites_[frames_[i]];
      in_kernel = in_kernel || site.in_kernel;
      std::optional<FrameId>& id = site.ids[in_kernel ? 1 : 0];
      if (!id) {
        const ModuleId module = stacks().module(in_kernel ? ModuleKind::kKernel : ModuleKind::kUser, site.module);
        id = stacks().frame({.module = module, .name = site.name, .offset = FileOffset(site.address)});
      }
      ids_[i] = *id;
    }
    const ThreadId thread = threads_.get(key_, [&] { return stacks().thread(key_); });
    clear_row();
    stacks().add({.period = value, .count = value, .thread = thread, .event = event_}, ids_);
  }

  void drop_row(const Line& line, std::string_view problem) {
    reject(line, problem);
    if (!frames_.empty()) ++profile().quality[Counter::kLostUndecodable];
    clear_row();
  }

  void clear_row() {
    frames_.clear();
    gaps_.clear();
    key_.clear();
    number_.reset();
  }

  EventId event_ = stacks().event("samples");
  size_t indent_ = kDefaultStackIndent;
  std::vector<Site> sites_;
  TextCache<uint32_t> numbers_;
  TextCache<ThreadId> threads_;

  // The row that is being read.
  Line row_;
  std::string key_;
  std::optional<uint64_t> number_;
  std::vector<uint32_t> frames_;  // Among the sites.
  std::vector<size_t> gaps_;      // The frames that have a blank line above them.
  std::vector<FrameId> ids_;
};

}  // namespace

const Reader dtrace_reader{
    .name = "dtrace", .evidence = Reader::Evidence::kText, .recognises = is_dtrace, .read = read_lines<DtraceParser>};

}  // namespace stipple
