// What the samples cost at each place in a function. This is the half of annotating that needs no code.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/details.h"
#include "model/sample.h"

namespace stipple {

// Of the samples that carry the value.
struct MeanValue {
  uint64_t sum = 0;
  uint64_t samples = 0;

  double value() const { return static_cast<double>(sum) / static_cast<double>(samples); }
};

struct CodeCost {
  Weight self;
  Weight total;  // With the functions that are called from here.
  // The rest is of the samples in `self`. Latencies are in cycles, and a miss counts 1.
  MeanValue load_latency;
  MeanValue instruction_latency;
  MeanValue cache_misses;  // Not served by the first-level cache.
  MeanValue tlb_misses;    // In no level of the TLB.

  // Adds all but the total.
  void add_self(const CodeCost& other);
  CodeCost& operator+=(const CodeCost& other);
};

struct StackCost {
  StackId stack = StackId::kEmpty;
  CodeCost cost;
};

// Adds up the samples of each event and stack, with what the hardware said about them.
class CodeTally final : public SampleSink {
 public:
  void add(const Sample& sample) override;

  std::span<const StackCost> rows(EventId event) const;

 private:
  struct EventRows {
    std::vector<StackCost> rows;
    std::vector<uint32_t> numbers;  // By stack: its row, counted from 1.
  };

  std::vector<EventRows> events_;
  Details details_;
};

// One appearance of a function in a stack.
struct CodeHit {
  const StackCost* row = nullptr;
  FrameId frame{};
  FrameId innermost{};               // The last of the frames that were inlined into it, or else itself.
  std::optional<FunctionId> callee;  // Nothing if the sample was taken here.
};

struct FunctionCost {
  FunctionId function{};
  Weight self;  // With the code that was inlined into it.
  Weight total;
};

// The functions that are on any stack, the heaviest by self first.
std::vector<FunctionCost> rank_functions(const Profile& profile, std::span<const StackCost> rows);
// The functions into which wanted ones were inlined, the heaviest in those copies first.
std::vector<FunctionId> rank_holders(const Profile& profile, std::span<const StackCost> rows,
                                     const std::function<bool(const Function&)>& is_wanted);
// For each of `functions`, its hits in the order of `rows`.
std::vector<std::vector<CodeHit>> find_hits(const Profile& profile, std::span<const StackCost> rows,
                                            std::span<const FunctionId> functions);

}  // namespace stipple
