// Adds up the branches in branch stacks and IBS op samples, with one row for each branch instruction.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/details.h"
#include "model/sample.h"

namespace stipple {

// One end of a branch: its frame or, where it has none, its run-time address.
struct BranchEnd {
  std::optional<FrameId> frame;
  uint64_t address = 0;
};

struct BranchCounts {
  uint64_t seen = 0;
  uint64_t taken = 0;   // A branch stack holds no others.
  uint64_t judged = 0;  // Those of which the hardware says whether they were predicted.
  uint64_t mispredicted = 0;
};

struct BranchRow {
  BranchEnd from;
  BranchCounts counts;
  std::vector<std::pair<BranchEnd, uint64_t>> targets;  // With how often each was seen, the commonest first.
};

struct BranchSection {
  EventId event{};
  uint64_t samples = 0;  // Those with branches.
  BranchCounts all;
  std::vector<BranchRow> rows;  // The commonest first.
};

class BranchView final : public SampleSink {
 public:
  explicit BranchView(const Profile& profile);
  ~BranchView() override;

  void add(const Sample& sample) override;
  // One for each event that has branches. Call it once.
  std::vector<BranchSection> finish();

 private:
  struct Indexes;

  BranchEnd end_at(size_t index, uint64_t address) const;
  void add_branch(EventId event, BranchEnd from, std::optional<BranchEnd> to, const BranchCounts& counts);

  const Profile& profile_;
  Details details_;
  std::vector<BranchSection> sections_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace stipple
