// Whatever a profile lost, cut or could not name is counted here, stored with it, and shown in its verdict.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stipple {

// Each has a row in the table in quality.cpp.
enum class Counter : uint8_t {
  kLostRingFull,
  kLostByKernel,
  kLostByHardware,
  kLostByProducer,
  kLostUndecodable,
  kThrottled,

  kCutWindow,
  kCutUntouchedPage,
  kCutOtherStack,
  kCutNoRule,
  kCutNoBinary,
  kCutUnmapped,
  kCutBadRule,
  kCutNoUserState,
  kCutKernelDepth,
  kCutSkid,
  kCutByProducer,

  kUnnamedNoSymbol,
  kUnnamedNoBinary,
  kUnnamedKernel,
  kUnnamedAnonymous,
  kUnnamedUnmapped,
  kUnnamedByProducer,

  kMissedKernelForbidden,
  kMissedExcluded,
  kMissedShortLives,
  kMissedLastPeriod,
  kMissedLost,
  kMissedOther,

  kUnwoundStacks,
  kFrames,
  kJobCpuTime,
  kDamagedParts,
  kStackWindow,
  kWaitingTime,
  kWaitingWithoutStack,
  kStops,
  kStoppedTime,
  kShortTransfers,

  kCount,
};

// What a counter counts.
enum class Shortfall : uint8_t {
  kLost,     // Samples that never arrived.
  kPaused,   // Times that the kernel paused sampling.
  kCut,      // Stacks whose outer frames are missing.
  kUnnamed,  // Frames without a name, once for each sample that they are in.
  kMissed,   // Nanoseconds of the job's CPU time that no sample stands for.
  kNone,     // A total that the shortfalls are measured against.
};

struct CounterInfo {
  Counter counter;
  Shortfall shortfall;
  std::string_view key;  // Its name in recordings and in JSON, which never changes.
  std::string_view cause;
  std::string_view remedy;
};

std::span<const CounterInfo> all_counters();

class Quality {
 public:
  uint64_t& operator[](Counter counter) { return counters_[static_cast<size_t>(counter)]; }
  uint64_t operator[](Counter counter) const { return counters_[static_cast<size_t>(counter)]; }
  uint64_t total(Shortfall shortfall) const;

  // Adds a sentence for the verdict, unless it is already there.
  void note(std::string text);
  // Notes that a file could not be read from `offset` on.
  void note_damage(uint64_t offset, std::string_view cause);
  const std::vector<std::string>& notes() const { return notes_; }

  bool operator==(const Quality&) const = default;

 private:
  std::array<uint64_t, static_cast<size_t>(Counter::kCount)> counters_{};
  std::vector<std::string> notes_;
};

}  // namespace stipple
