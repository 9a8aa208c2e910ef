#include "formats/perf_script/reader.h"

#include <algorithm>

#include "base/text.h"
#include "formats/perf_script/call_chain.h"
#include "formats/text/lines.h"

namespace stipple {
namespace {

constexpr size_t kFrameIndent = 8;
constexpr size_t kSourceIndent = 2;

bool reads_as_frame(const Line& line) {
  const auto frame = parse_script_frame(line.text);
  return frame && (frame->is_whole() || line.indent >= kFrameIndent);
}

// Prose has indented lines that start with "cd" or "1" too, but not with a module, or with perf's exact padding.
bool is_surely_frame(const Line& line) {
  const auto frame = parse_script_frame(line.text);
  if (!frame) return false;
  if (frame->inlined || frame->module.starts_with('/') || frame->module.starts_with('[')) return true;
  return frame->address > 0xff && line.indent + std::min(line.text.find(' '), line.text.size()) == kFrameIndent + 16;
}

// A thread's name may start with the sign too.
bool is_comment(std::string_view text) { return text == "#" || text.starts_with("# "); }

// Names such as "dd" and "cc1" are hexadecimal numbers too, so a line that could be either needs a closer look.
std::optional<ScriptHeading> heading_of(const Line& line, bool has_ids = true) {
  const auto heading = parse_script_heading(line.text, has_ids);
  if (!heading || heading->is_unmistakable()) return heading;
  if (is_comment(line.text)) return std::nullopt;
  return heading->time || !frame_in_heading(*heading).empty() || !reads_as_frame(line) ? heading : std::nullopt;
}

// What --show-mmap-events and its like add between the samples.
std::optional<std::string_view> side_record(std::string_view text) {
  constexpr std::string_view kPrefix = "PERF_RECORD_";
  constexpr size_t kLongestThreadName = 15;
  if (!contains(text, kPrefix)) return std::nullopt;
  // A thread may be named so too. Without a time, only its length tells a name from the text of a record.
  const auto whole = parse_script_heading(text);
  const bool has_name =
      whole && whole->tid && (whole->time || (!whole->event.empty() && whole->name.size() <= kLongestThreadName));
  const size_t start = text.find(kPrefix, has_name ? whole->name.size() : 0);
  if (start == std::string_view::npos) return std::nullopt;
  const auto heading = parse_script_heading(trim(text.substr(0, start)));
  return start == 0 || (heading && heading->event.empty()) ? std::optional(text.substr(start)) : std::nullopt;
}

bool is_perf_script(Bytes head) {
  Lines lines(head);
  bool below_heading = false;
  uint64_t others = 0;
  while (const auto line = lines.next()) {
    const auto heading = heading_of(*line);
    if (heading && (heading->is_unmistakable() || frame_in_heading(*heading).ends_with(')'))) return true;
    if (heading && heading->time && side_record(line->text)) return true;
    if (!heading && below_heading && is_surely_frame(*line)) return true;
    below_heading = heading.has_value();
    // A sample that is quoted far down in a text does not make it a profile.
    if (!line->text.starts_with('#') && ++others > 100) break;
  }
  return false;
}

// Samples without a thread id show that none has one, whatever the names of the others end in. One may be damage.
bool has_thread_ids(Bytes head) {
  Lines lines(head);
  int without_id = 0;
  bool below_bare_name = false;
  while (const auto line = lines.next()) {
    const auto heading = heading_of(*line);
    if (!heading && below_bare_name && is_surely_frame(*line)) ++without_id;
    below_bare_name = heading && !heading->tid;
    if (below_bare_name && frame_in_heading(*heading).ends_with(')')) ++without_id;
  }
  return without_id < 2;
}

class ScriptParser final : public LineParser {
 public:
  ScriptParser(bool has_ids, Profile& profile, SampleSink& sink) : LineParser(profile, sink), has_ids_(has_ids) {}

 private:
  // Which of the fields that stand out a file's headings have.
  using Shape = std::tuple<bool, bool, bool>;
  static Shape shape_of(const ScriptHeading& heading) {
    return {heading.time.has_value(), heading.tid.has_value(), heading.event.empty()};
  }

  void parse(const Line& line) override {
    if (state_ == State::kInChain && !line.unfinished && chain_.add_known_frame(line.text)) return;
    if (const auto record = side_record(line.text)) return read_record(*record);
    if (state_ != State::kBetween && !line.after_blank && is_sample_trailer(line.text, line.indent)) return;
    const auto heading = heading_of(line, has_ids_);
    if (heading && (heading->is_unmistakable() || !shape_ || shape_ == shape_of(*heading))) return begin(*heading);
    if (line.text.starts_with('#')) return read_comment(line.text.substr(1));
    if (state_ != State::kBetween && read_below_heading(line)) return;

    const bool cut = !line.after_blank && (state_ == State::kInChain || (state_ == State::kAtHeading && has_chains_));
    if (shape_)
      reject(line, line.unfinished ? "the file ends inside a sample" : "there is neither a sample nor a frame");
    deliver(cut);
  }

  void finish() override { deliver(false); }

  void read_record(std::string_view text) {
    deliver(false);
    if (take_word(text) != "PERF_RECORD_LOST") return;
    profile().quality[Counter::kLostByProducer] += parse_number<uint64_t>(take_last_word(text)).value_or(0);
  }

  void read_comment(std::string_view text) {
    constexpr std::pair<std::string_view, const char*> kFacts[] = {
        {" hostname : ", "host"}, {" os release : ", "kernel"}, {" arch : ", "architecture"}};
    for (const auto& [prefix, key] : kFacts) {
      if (text.starts_with(prefix)) profile().origin.facts[key] = text.substr(prefix.size());
    }
  }

  bool read_below_heading(const Line& line) {
    if (line.indent == kSourceIndent && chain_.add_source(line.text)) return true;
    const auto frame = parse_script_frame(line.text);
    if (!frame || !reads_as_frame(line) || (line.unfinished && has_modules_ && !frame->is_whole())) return false;
    // What looked like a frame in the heading was a field of the event.
    if (state_ == State::kAtHeading) chain_.clear();
    state_ = State::kInChain;
    has_chains_ = true;
    has_modules_ = has_modules_ || !frame->module.empty();
    shape_ = shape_.value_or(heading_shape_);
    return chain_.add_frame(line.text);
  }

  void begin(const ScriptHeading& heading) {
    deliver(false);
    state_ = State::kAtHeading;
    heading_shape_ = shape_of(heading);
    const std::string_view frame = frame_in_heading(heading);
    if (!frame.empty()) chain_.add_frame(frame);
    if (heading.is_unmistakable() || !frame.empty()) shape_ = shape_.value_or(heading_shape_);
    sample_ = {.time = heading.time.value_or(0), .period = heading.period.value_or(1), .cpu = heading.cpu};
    // The tables get no rows for a title that only looks like a heading.
    task_ = heading.task;
    event_ = heading.event.empty() ? "samples" : heading.event;
    heading_ = heading;
    heading_.name = std::string_view(task_).substr(0, heading.name.size());
  }

  void deliver(bool cut) {
    if (std::exchange(state_, State::kBetween) != State::kBetween && shape_) {
      sample_.thread = threads_.get(task_, [&] { return add_thread(); });
      sample_.event = events_.get(event_, [&] {
        const bool is_clock =
            event_.starts_with("cpu-clock") || event_.starts_with("task-clock") || event_ == Event::kWaiting;
        return stacks().event(event_, is_clock && heading_.period ? Event::kNanoseconds : "");
      });
      stacks().add(sample_, chain_.frames(cut));
    }
    chain_.clear();
  }

  ThreadId add_thread() {
    Thread thread{heading_.pid, heading_.tid.value_or(kUnknownId), std::string(heading_.name)};
    // This is what perf prints for a thread whose name it never saw.
    if (thread.name == ":" + std::to_string(thread.tid)) thread.name.clear();
    if (thread.pid == thread.tid && thread.pid != kUnknownId) process_names_[thread.pid] = thread.name;
    const auto process = process_names_.find(thread.pid);
    thread.process_name = process != process_names_.end() ? process->second : thread.name;
    return profile().intern(thread);
  }

  bool has_ids_;
  enum class State : uint8_t { kBetween, kAtHeading, kInChain };
  State state_ = State::kBetween;
  std::optional<Shape> shape_;  // Of the first sample.
  bool has_chains_ = false;
  bool has_modules_ = false;

  // The sample that is being read. Of the heading's texts only the name is valid, and points into the task.
  ScriptHeading heading_;
  Shape heading_shape_;
  std::string task_;
  std::string event_;
  Sample sample_;
  CallChain chain_{stacks()};

  TextCache<ThreadId> threads_;
  TextCache<EventId> events_;
  absl::flat_hash_map<int32_t, std::string> process_names_;
};

void read_script(Input& input, const ReadOptions& /*options*/, Profile& profile, SampleSink& sink) {
  ScriptParser(has_thread_ids(input.peek(Reader::kHeadSize)), profile, sink).read(input);
}

}  // namespace

const Reader perf_script_reader{
    .name = "perf-script", .evidence = Reader::Evidence::kText, .recognises = is_perf_script, .read = read_script};

}  // namespace stipple
