// Finds the cache lines that cores take from each other, and tells false sharing from true.
//
// A load is contended if another core's cache supplied it. It shares truly if another thread was seen to write its
// bytes, and falsely if other threads were seen to write only, or at that time nearly only, other bytes of the line.
// Each sample counts once, whatever its event and period, so that the counts can be compared with those of `perf c2c`.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "analysis/data_access.h"

namespace stipple {

enum class Sharing : uint8_t { kUnknown, kFalse, kTrue, kMixed };
std::string_view name_of(Sharing sharing);

struct SharingCounts {
  uint64_t loads = 0;
  uint64_t stores = 0;
  uint64_t locked = 0;
  uint64_t store_misses = 0;     // In L1.
  uint64_t local_modified = 0;   // Loads of a line that another core had modified, which perf calls HITM.
  uint64_t remote_modified = 0;  // The same, where that core has another last-level cache.
  uint64_t peer = 0;             // Loads from another core's cache that are not known to be of a modified line.
  uint64_t contended_cycles = 0;

  uint64_t contended() const { return local_modified + remote_modified + peer; }
  SharingCounts& operator+=(const SharingCounts& other);
};

// From the first of some samples to the last.
struct SampledSpan {
  uint64_t first = UINT64_MAX;
  uint64_t last = 0;

  void add(uint64_t time) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
};

// What one instruction of one thread did at one offset.
struct LineUse {
  uint32_t offset = 0;
  uint32_t width = 1;  // Only IBS knows it.
  ThreadId thread{};
  std::optional<FrameId> frame;
  std::string_view symbol;
  uint64_t symbol_offset = 0;
  SampledSpan span;
  SharingCounts counts;
  Sharing sharing = Sharing::kUnknown;  // Of its contended loads.
};

struct SharedLine {
  uint64_t address = 0;
  int32_t owner = kUnknownId;  // As in DataAccess. Of shared memory, the first process that was seen to use it.
  std::optional<uint64_t> physical_address;  // Of several, that with the most samples.
  std::string_view region;
  SharingCounts counts;
  size_t threads = 0;
  Sharing sharing = Sharing::kUnknown;
  std::vector<LineUse> uses;  // By offset.
};

struct SharingReport {
  uint64_t line_size = 0;
  SharingCounts all;
  uint64_t without_address = 0;
  std::vector<SharedLine> lines;  // Those with contended loads, the most contended first.
};

class SharingView final : public SampleSink {
 public:
  // `line_size` is a power of two.
  SharingView(const Profile& profile, uint64_t line_size);
  ~SharingView() override;

  void add(const Sample& sample) override;
  // Its texts live as long as this view. Call it once.
  SharingReport finish();

 private:
  struct Indexes;

  const Profile& profile_;
  Details details_;
  Names names_;
  SharingReport report_;
  std::unique_ptr<Indexes> indexes_;
};

// Sets the line's `threads` and `sharing`, and that of each use.
void judge_sharing(const Profile& profile, SharedLine& line);

}  // namespace stipple
