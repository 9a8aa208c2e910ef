#include "formats/oprofile_stream/reader.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "formats/code_images.h"
#include "formats/given_event_names.h"
#include "formats/oprofile_stream/cookies.h"
#include "formats/oprofile_stream/entries.h"
#include "pmu/decode/ibs.h"

namespace stipple {
namespace oprofile {
namespace {

// Far beyond any backtrace_depth in use. It bounds memory where a stream goes on without traces.
constexpr size_t kDeepestTrace = 4096;
// The events of IBS follow those of the counters.
constexpr uint64_t kFetchEvent = kCounterLimit;
constexpr uint64_t kOpEvent = kCounterLimit + 1;

IbsRegisters ibs_registers_of(const Entry& entry) {
  if (entry.code == Code::kIbsFetch) {
    return {.kind = IbsRegisters::Kind::kFetch,
            .control = entry.register_at(3),
            .instruction = entry.register_at(1),
            .physical_address = entry.register_at(5)};
  }
  return {.instruction = entry.register_at(1),
          .physical_address = entry.register_at(11),
          .data = entry.register_at(3),
          .data2 = entry.register_at(5),
          .data3 = entry.register_at(7),
          .data_address = entry.register_at(9),
          .branch_target = entry.size > 13 ? std::optional(entry.words[13]) : std::nullopt};
}

// Follows the switches, and turns what lies between them into samples.
class Session {
 public:
  Session(size_t word_size, const ReadOptions& options, Profile& profile, SampleSink& sink)
      : word_size_(word_size),
        // Whoever gives the paths of cookies, and no other root, means the files here.
        paths_are_local_(options.sysroot.empty()),
        paths_(options.cookies.empty() ? CookiePaths() : read_cookies(options.cookies)),
        given_(options.event_names),
        profile_(profile),
        sink_(sink),
        images_(options, profile) {}

  void add(const Entry& entry) {
    if (entry.kind == Entry::Kind::kSample) return add_address(entry.words[0], entry.words[1]);
    if (entry.kind == Entry::Kind::kCoded) return add_coded(entry);
    if (damaged_entries_++ == 0) first_damage_ = entry;
    if (entry.kind == Entry::Kind::kCutIbs) end_trace();
    // In a trace it was only a caller.
    if (entry.kind != Entry::Kind::kCutSwitch && frames_.empty()) ++profile_.quality[Counter::kLostUndecodable];
    end_trace(true);
    // What was lost may have been a switch to another file.
    if (entry.kind == Entry::Kind::kCutSwitch || entry.kind == Entry::Kind::kSenseless) user_code_ = &unmapped_;
  }

  void finish() {
    end_trace();
    Quality& quality = profile_.quality;
    given_.note_unused(quality);
    quality.note("A stream does not tell of samples that were lost before it; the files in stats/ count those.");
    if (unmapped_data_ > 0) {
      quality.note(
          fmt::format("Kept {} in no mapping, at absolute addresses.", count_of(unmapped_data_, "IBS sample")));
    }
    if (damaged_entries_ == 0) return;
    const char* cause = first_damage_.kind == Entry::Kind::kSenseless ? "makes no sense" : "is cut short";
    if (profile_.events().empty()) {
      throw FormatError("it holds no sample, and the entry at offset {} {}", first_damage_.offset, cause);
    }
    quality.note_damage(first_damage_.offset, fmt::format("an entry {} ({} in all); reading went on behind each", cause,
                                                          count_of(damaged_entries_, "bad one")));
  }

 private:
  void add_coded(const Entry& entry) {
    const uint64_t operand = entry.words[0];
    switch (entry.code) {
      case Code::kTaskSwitch:
        // The switch to a trace's own task comes behind its beginning.
        if (!frames_.empty()) end_trace();
        return switch_task(static_cast<int32_t>(operand), entry.words[1]);
      case Code::kProcessId:
        thread_.pid = static_cast<int32_t>(operand);
        return thread_row_.reset();
      case Code::kCpuSwitch:
        end_trace();
        cpu_ = static_cast<uint32_t>(operand);
        user_code_ = &unmapped_;
        return;
      case Code::kCookieSwitch:
        user_code_ = &image_of(operand);
        return;
      case Code::kKernelEnter:
      case Code::kKernelExit:
      case Code::kXenEnter:
        in_kernel_ = entry.code != Code::kKernelExit;
        return;
      case Code::kTraceBegin:
        end_trace();
        in_trace_ = true;
        return;
      case Code::kIbsFetch:
      case Code::kIbsOp:
        end_trace();
        return add_ibs(entry);
      case Code::kModuleLoaded:
        // Kernel addresses are named from one list, which cannot be read again.
        return;
    }
  }

  std::string name_of(uint64_t cookie) {
    if (const auto known = paths_.find(cookie); known != paths_.end()) return known->second;
    profile_.quality.note("Some files are known only by their cookies; give their paths with --cookies FILE.");
    return fmt::format("cookie:{:#x}", cookie);
  }

  CodeImage& image_of(uint64_t cookie) {
    const auto [entry, is_new] = files_.try_emplace(cookie);
    if (!is_new) return *entry->second;
    entry->second = paths_.contains(cookie)
                        ? &images_.program(name_of(cookie), paths_are_local_)
                        : &images_.nameless({ModuleKind::kUser, name_of(cookie)}, Counter::kUnnamedNoBinary);
    return *entry->second;
  }

  void switch_task(int32_t tid, uint64_t program) {
    const auto [name, is_new] = program_names_.try_emplace(program);
    if (is_new) name->second = file_name(name_of(program));
    has_user_side_ = program != kNoCookie;
    thread_.pid = kUnknownId;
    thread_.tid = tid;
    thread_.name = thread_.process_name = name->second;
    thread_row_.reset();
  }

  void add_address(uint64_t address, uint64_t counter) {
    if (frames_.empty()) trace_event_ = counter;
    // Where a trace leaves the kernel, the address is that of the interrupted instruction.
    const bool is_caller = !frames_.empty() && callee_in_kernel_ == in_kernel_;
    callee_in_kernel_ = in_kernel_;
    if (frames_.size() <= kDeepestTrace) {
      frames_.push_back(images_.frame(in_kernel_ ? kernel_ : *user_code_, address, is_caller));
    }
    if (!in_trace_) emit(counter);
  }

  void end_trace(bool is_cut = false) {
    in_trace_ = false;
    if (frames_.empty()) return;
    ++profile_.quality[Counter::kUnwoundStacks];
    if (is_cut || frames_.size() > kDeepestTrace) {
      ++profile_.quality[Counter::kCutByProducer];
      frames_.push_back(profile_.intern(Marker::kTruncated));
    }
    emit(trace_event_);
  }

  // The kernel translates the address of any task with a user side, whichever mode it was in. The mode is that of the
  // interrupt, which comes some time after the sampled instruction.
  CodeImage& image_of_ibs(uint64_t address) {
    if (word_size_ == 8 ? address >> 63 != 0 : in_kernel_ && (user_code_ == &unmapped_ || !has_user_side_)) {
      return kernel_;
    }
    CodeImage& image = in_kernel_ && !has_user_side_ ? unmapped_ : *user_code_;
    if (&image == &unmapped_) ++unmapped_data_;
    return image;
  }

  void add_ibs(const Entry& entry) {
    details_.clear();
    add_ibs_details(ibs_registers_of(entry), details_);
    payload_.clear();
    details_.encode(payload_);
    frames_.push_back(images_.frame(image_of_ibs(entry.words[0]), entry.words[0]));
    emit(entry.code == Code::kIbsFetch ? kFetchEvent : kOpEvent, payload_.view());
  }

  std::string event_name(uint64_t number) {
    if (number >= kFetchEvent) return number == kFetchEvent ? "ibs_fetch" : "ibs_op";
    if (auto given = given_.find(number)) return std::move(*given);
    profile_.quality.note("A stream only numbers its counters; name each with --event-name NUMBER=NAME.");
    return fmt::format("counter:{}", number);
  }

  void emit(uint64_t number, Bytes payload = {}) {
    if (!events_[number]) events_[number] = profile_.append(Event{event_name(number)});
    if (!thread_row_) thread_row_ = profile_.intern(thread_);
    sink_.add({.stack = images_.stack(frames_),
               .thread = *thread_row_,
               .event = *events_[number],
               .cpu = cpu_,
               .payload = payload});
    frames_.clear();
  }

  size_t word_size_;
  bool paths_are_local_;
  CookiePaths paths_;
  GivenEventNames given_;
  Profile& profile_;
  SampleSink& sink_;
  CodeImages images_;
  CodeImage& kernel_ = images_.linux_kernel();
  CodeImage& unmapped_ = images_.unmapped();
  std::map<uint64_t, CodeImage*> files_{{kNoCookie, &images_.anonymous()}, {invalid_cookie(word_size_), &unmapped_}};
  std::map<uint64_t, std::string> program_names_{{kNoCookie, ""}, {invalid_cookie(word_size_), ""}};
  std::array<std::optional<EventId>, kOpEvent + 1> events_;

  uint32_t cpu_ = kUnknownCpu;
  bool in_kernel_ = false;
  bool has_user_side_ = true;
  CodeImage* user_code_ = &unmapped_;
  Thread thread_;
  std::optional<ThreadId> thread_row_;

  bool in_trace_ = false;
  bool callee_in_kernel_ = false;
  uint64_t trace_event_ = 0;
  std::vector<FrameId> frames_;
  Details details_;
  ByteWriter payload_;

  uint64_t unmapped_data_ = 0;
  uint64_t damaged_entries_ = 0;
  Entry first_damage_;
};

bool recognises(Bytes head) { return WordLayout::of(head).has_value(); }

void read(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  const WordLayout layout = *WordLayout::of(input.peek(16));
  Session session(layout.size, options, profile, sink);
  EntryReader entries(input, layout);
  while (const Entry* entry = entries.next()) session.add(*entry);
  session.finish();
}

}  // namespace
}  // namespace oprofile

const Reader oprofile_stream_reader{.name = "oprofile-stream",
                                    .evidence = Reader::Evidence::kStructure,
                                    .recognises = oprofile::recognises,
                                    .read = oprofile::read};

}  // namespace stipple
