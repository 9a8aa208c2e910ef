#include "formats/pmclog/writer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/pmclog/format.h"
#include "formats/pmclog/placement.h"
#include "resolve/foreign_files.h"

namespace stipple {
namespace pmclog {
namespace {

// A profile keeps offsets, not where files were mapped. Each module gets room of its own where no real code is.
constexpr uint64_t kFirstUserStart = 0x0100'0000'0000'0000;
constexpr uint64_t kFirstKernelStart = 0xfe00'0000'0000'0000;
constexpr uint64_t kModuleRoom = uint64_t{1} << 32;

// A log has a record for each sample, so a few bytes of text with a huge count could fill the disk.
constexpr uint64_t kMostRepeats = 5'000'000;

constexpr uint32_t kGenericCpu = 0x400;
constexpr uint32_t kSoftwareClass = 0xf;

uint32_t counter_of(EventId event) {
  return index_of(event) >> 8 << 20 | kSoftwareClass << 8 | (index_of(event) & 0xff);
}

class PmclogExporter final : public Exporter {
 public:
  PmclogExporter(const Profile& profile, const ExportOptions& /*options*/, Output& output)
      : profile_(profile), output_(output) {}

  void add(const Sample& sample) override {
    const uint64_t repeats = std::max<uint64_t>(sample.count, 1) - 1;
    if (repeats > repeats_left_) {
      throw Error("a pmclog has a record for each sample, and these counts would repeat over {}; export to pprof",
                  with_commas(kMostRepeats));
    }
    repeats_left_ -= repeats;
    if (output_.size() == 0) write_start(sample.time);
    while (events_ <= index_of(sample.event)) write_event(EventId{events_++});
    const Thread& thread = profile_[sample.thread];
    time_ = sample.time;
    pid_ = std::max(thread.pid, 0);
    const int32_t tid = std::max(thread.tid, 0);
    name_thread(sample.thread, tid);
    const bool in_kernel = collect_chain(sample);
    words({static_cast<uint32_t>(pid_), static_cast<uint32_t>(tid), counter_of(sample.event),
           (sample.cpu == kUnknownCpu ? 0 : sample.cpu << 16) | (in_kernel ? 0 : kUserMode)});
    for (const uint64_t address : chain_) body_.u64(address);
    write_record(Type::kCallChain, sample.count);
    has_periods_ = has_periods_ || sample.period != sample.count;
    has_details_ = has_details_ || !sample.payload.empty();
  }

  std::vector<std::string> finish() override {
    if (output_.size() == 0) write_start(0);
    time_ = latest_time_;
    write_record(Type::kClose);
    std::vector<std::string> notes{
        "A pmclog holds addresses and no function names; pmcstat -r, like --sysroot, finds those in the binaries."};
    const auto note = [&](bool applies, std::string text) {
      if (applies) notes.push_back(std::move(text));
    };
    note(has_periods_, "The samples' periods are left out, so each counts as 1.");
    note(has_details_, "The samples' hardware details are left out.");
    note(has_markers_, "Roots such as [truncated] are left out.");
    note(has_long_names_, "Names are cut to the room that the format has: 19 bytes for threads, 63 for events.");
    note(has_frames_without_address_, "Frames that have only a name, and no binary or address, are lost.");
    note(has_linux_kernel_, "Linux's kernel frames are bare addresses, which pmcstat cannot name; --kallsyms can.");
    note(deep_samples_ > 0, fmt::format("The stacks of {} are cut to their {} inner frames.",
                                        count_of(deep_samples_, "sample"), kMaxChainDepth));
    note(!misplaced_.empty(), fmt::format("Where code starts in {} is not known without that very file, so pmcstat "
                                          "may give wrong names in it and in any other that is not here.",
                                          misplaced_));
    return notes;
  }

 private:
  // When a record was last written. Readers order records by time, so one that comes too late for a sample is repeated.
  struct Written {
    uint64_t time = UINT64_MAX;
    ThreadId thread{};
  };

  void words(std::initializer_list<uint32_t> values) {
    for (const uint32_t value : values) body_.u32(value);
  }

  void fixed_text(std::string_view text, size_t size) {
    has_long_names_ = has_long_names_ || text.size() >= size;
    text = text.substr(0, size - 1);
    body_.bytes(as_bytes(text));
    body_.zeros(size - text.size());
  }

  void write_record(Type type, uint64_t times = 1) {
    header_.clear();
    header_.u32(kMagic << 24 | static_cast<uint32_t>(type) << 16 | static_cast<uint32_t>(kHeaderSize + body_.size()));
    header_.u32(0);
    header_.u64(time_);
    for (uint64_t i = 0; i < times; ++i) {
      output_.write(header_.view());
      output_.write(body_.view());
    }
    body_.clear();
    latest_time_ = std::max(latest_time_, time_);
  }

  void write_start(uint64_t first_time) {
    const Origin& origin = profile_.origin;
    time_ = origin.start_time != 0 ? origin.start_time : first_time;
    words({kLatestVersion << 24, kGenericCpu});
    for (const uint64_t value : {kSecond, origin.start_date / kSecond, origin.start_date % kSecond}) body_.u64(value);
    fixed_text("", kCpuIdSize);
    write_record(Type::kInitialize);
  }

  // Only a software event carries its name, and so needs no table in the reader.
  void write_event(EventId event) {
    time_ = 0;
    words({counter_of(event), kFirstSoftwareEvent + index_of(event), kWithCallChain | kWithUserCallChain, 0});
    fixed_text(profile_[event].name, kEventNameSize);
    write_record(Type::kAllocateNamed);
  }

  void name_thread(ThreadId id, int32_t tid) {
    const Thread& thread = profile_[id];
    Written& written = threads_[{pid_, tid}];
    if (written.time <= time_ && written.thread == id) return;
    written = {time_, id};
    words({static_cast<uint32_t>(pid_), 0});
    fixed_text(thread.process_name, kTaskNameSize);
    write_record(Type::kProcessCreate);
    words({static_cast<uint32_t>(tid), static_cast<uint32_t>(pid_), 0, 0});
    fixed_text(thread.name, kTaskNameSize);
    write_record(Type::kThreadCreate);
  }

  // The offset that a mapping's start stands for.
  uint64_t anchor_of(FrameId frame) {
    const auto [entry, is_new] = anchors_.try_emplace(profile_.function_of(frame).module, 0);
    const Module& module = profile_.module_of(frame);
    if (!is_new || module.kind != ModuleKind::kUser) return entry->second;
    const auto elf = find_foreign_file({module.path, module.build_id}, {}, false);
    if (const auto placement = elf != nullptr ? place_program(*elf) : std::nullopt) {
      entry->second = placement->offset.value;
    } else if (misplaced_.empty() && module.path.starts_with('/')) {
      misplaced_ = module.path;
    }
    return entry->second;
  }

  uint64_t address_of(FrameId frame) {
    constexpr size_t kLongestPath = 1023;
    const ModuleId id = profile_.function_of(frame).module;
    const Module& module = profile_[id];
    const bool in_kernel = module.kind == ModuleKind::kKernel;
    const uint64_t offset = profile_[frame].offset.value;
    has_frames_without_address_ = has_frames_without_address_ || module.path.empty() || offset == 0;
    has_linux_kernel_ = has_linux_kernel_ || (in_kernel && offset >= kModuleRoom);
    if (module.kind == ModuleKind::kAnonymous || module.path.empty() || offset >= kModuleRoom) return offset;

    const uint64_t start = (in_kernel ? kFirstKernelStart : kFirstUserStart) + index_of(id) * kModuleRoom;
    const int32_t pid = in_kernel ? kKernelPid : pid_;
    if (Written& written = mappings_[{pid, id}]; written.time > time_) {
      written.time = time_;
      words({static_cast<uint32_t>(pid), 0});
      body_.u64(start);
      fixed_text(module.path, std::min(module.path.size(), kLongestPath) / 4 * 4 + 4);
      write_record(Type::kMapIn);
    }
    return start + offset - anchor_of(frame);
  }

  // Returns whether the sample was taken in the kernel.
  bool collect_chain(const Sample& sample) {
    chain_.clear();
    bool starts_in_kernel = false;
    bool callee_in_kernel = false;
    profile_.for_each_frame(sample.stack, [&](FrameId frame) {
      const ModuleKind kind = profile_.module_of(frame).kind;
      has_markers_ = has_markers_ || kind == ModuleKind::kMarker;
      if (kind == ModuleKind::kMarker || profile_.function_of(frame).inlined) return;
      const bool in_kernel = kind == ModuleKind::kKernel;
      if (chain_.empty()) starts_in_kernel = in_kernel;
      const bool is_caller = !chain_.empty() && in_kernel == callee_in_kernel;
      chain_.push_back(address_of(frame) + (is_caller ? 1 : 0));
      callee_in_kernel = in_kernel;
    });
    if (chain_.size() > kMaxChainDepth) deep_samples_ += sample.count;
    // pmcstat takes a first address for granted.
    chain_.resize(std::clamp<size_t>(chain_.size(), 1, kMaxChainDepth));
    return starts_in_kernel;
  }

  const Profile& profile_;
  Output& output_;
  ByteWriter header_;
  ByteWriter body_;
  std::vector<uint64_t> chain_;
  uint64_t time_ = 0;
  uint64_t latest_time_ = 0;
  int32_t pid_ = 0;
  uint32_t events_ = 0;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, Written> threads_;
  absl::flat_hash_map<std::pair<int32_t, ModuleId>, Written> mappings_;
  absl::flat_hash_map<ModuleId, uint64_t> anchors_;

  uint64_t deep_samples_ = 0;
  std::string misplaced_;
  uint64_t repeats_left_ = kMostRepeats;
  bool has_periods_ = false;
  bool has_details_ = false;
  bool has_markers_ = false;
  bool has_long_names_ = false;
  bool has_frames_without_address_ = false;
  bool has_linux_kernel_ = false;
};

}  // namespace
}  // namespace pmclog

const Writer pmclog_writer{"pmclog", Writer::make<pmclog::PmclogExporter>};

}  // namespace stipple
