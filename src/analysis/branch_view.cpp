#include "analysis/branch_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "analysis/data_access.h"
#include "base/error.h"
#include "pmu/decode/ibs.h"

namespace stipple {

struct BranchView::Indexes {
  absl::flat_hash_map<std::tuple<EventId, std::optional<FrameId>, uint64_t>, size_t> rows;
  absl::flat_hash_map<std::tuple<EventId, size_t, std::optional<FrameId>, uint64_t>, size_t> targets;
};

BranchView::BranchView(const Profile& profile) : profile_(profile), indexes_(std::make_unique<Indexes>()) {}

BranchView::~BranchView() = default;

BranchEnd BranchView::end_at(size_t index, uint64_t address) const {
  if (index >= details_.branch_frames.size()) return {.address = address};
  const FrameId frame = details_.branch_frames[index];
  if (index_of(frame) >= profile_.frames().size()) throw FormatError("a branch ends in a frame that is not there");
  return {.frame = frame};
}

void BranchView::add_branch(EventId event, BranchEnd from, std::optional<BranchEnd> to, const BranchCounts& counts) {
  BranchSection& section = sections_[index_of(event)];
  const auto [place, is_new] = indexes_->rows.try_emplace({event, from.frame, from.address}, section.rows.size());
  if (is_new) section.rows.push_back({from});
  BranchRow& row = section.rows[place->second];
  for (BranchCounts* sum : {&section.all, &row.counts}) {
    sum->seen += counts.seen;
    sum->taken += counts.taken;
    sum->judged += counts.judged;
    sum->mispredicted += counts.mispredicted;
  }
  if (!to) return;
  const auto [target, is_new_target] =
      indexes_->targets.try_emplace({event, place->second, to->frame, to->address}, row.targets.size());
  if (is_new_target) row.targets.emplace_back(*to, 0);
  row.targets[target->second].second += counts.seen;
}

void BranchView::add(const Sample& sample) {
  while (sections_.size() <= index_of(sample.event)) sections_.push_back({static_cast<EventId>(sections_.size())});
  BranchSection& section = sections_[index_of(sample.event)];
  const uint64_t seen_before = section.all.seen;
  const auto when = [&](bool condition) { return condition ? sample.count : 0; };
  details_.decode(sample.payload);

  for (size_t i = 0; i < details_.branches.size(); ++i) {
    const Branch& branch = details_.branches[i];
    if (branch.from == 0 && branch.to == 0) continue;  // A slot that the hardware has not filled yet.
    add_branch(sample.event, end_at(2 * i, branch.from), end_at(2 * i + 1, branch.to),
               {.seen = sample.count,
                .taken = sample.count,
                .judged = when((branch.flags & (Branch::kMispredicted | Branch::kPredicted)) != 0),
                .mispredicted = when((branch.flags & Branch::kMispredicted) != 0)});
  }
  if (details_.branches.empty() && details_.ibs && details_.ibs->kind == IbsRegisters::Kind::kOp) {
    if (const IbsOp op = decode_ibs_op(*details_.ibs); op.branch && op.address) {
      const std::optional<FrameId> frame = sampled_frame(profile_, sample);
      std::optional<BranchEnd> to;
      if (op.branch->taken && op.branch->target) to = end_at(1, *op.branch->target);
      add_branch(sample.event, {frame, frame ? 0 : *op.address}, to,
                 {sample.count, when(op.branch->taken), sample.count, when(op.branch->mispredicted)});
    }
  }
  section.samples += when(section.all.seen != seen_before);
}

std::vector<BranchSection> BranchView::finish() {
  std::erase_if(sections_, [](const BranchSection& section) { return section.rows.empty(); });
  for (BranchSection& section : sections_) {
    std::ranges::stable_sort(section.rows, std::greater(), [](const BranchRow& row) { return row.counts.seen; });
    for (BranchRow& row : section.rows) {
      std::ranges::stable_sort(row.targets, std::greater(), &std::pair<BranchEnd, uint64_t>::second);
    }
  }
  return std::move(sections_);
}

}  // namespace stipple
