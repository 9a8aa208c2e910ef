#include "analysis/code_costs.h"

#include <algorithm>
#include <utility>

#include "analysis/data_access.h"
#include "analysis/function_groups.h"

namespace stipple {
namespace {

// Calls visit(CodeHit) for each frame that is not inlined, innermost first.
template <class Visit>
void for_each_hit(const Profile& profile, const StackCost& row, Visit visit) {
  std::optional<FrameId> innermost;
  std::optional<FunctionId> callee;
  for (StackId stack = row.stack; stack != StackId::kEmpty; stack = profile[stack].callers) {
    const FrameId frame = profile[stack].frame;
    if (!innermost) innermost = frame;
    if (profile.function_of(frame).inlined && profile[stack].callers != StackId::kEmpty) continue;
    if (profile.module_of(frame).kind != ModuleKind::kMarker) visit(CodeHit{&row, frame, *innermost, callee});
    callee = profile[frame].function;
    innermost.reset();
  }
}

void add_details(const Details& details, uint64_t samples, CodeCost& cost) {
  const auto add = [samples](MeanValue& mean, uint64_t value) {
    mean = {mean.sum + value * samples, mean.samples + samples};
  };
  if (details.instruction_latency.value_or(0) != 0) add(cost.instruction_latency, *details.instruction_latency);
  const auto access = DataAccess::of(details, {});
  if (!access) return;
  if (access->latency) add(cost.load_latency, *access->latency);
  const Level level = access->source.level();
  if (level != Level::kUnknown) add(cost.cache_misses, level > Level::kL1 ? 1 : 0);
  // Of a miss in the first level alone, nothing says how the second did.
  const TlbResult tlb = access->source.tlb();
  if (tlb != TlbResult::kUnknown && tlb != TlbResult::kL1Miss) add(cost.tlb_misses, tlb >= TlbResult::kMiss ? 1 : 0);
}

}  // namespace

void CodeCost::add_self(const CodeCost& other) {
  self += other.self;
  for (const auto mean :
       {&CodeCost::load_latency, &CodeCost::instruction_latency, &CodeCost::cache_misses, &CodeCost::tlb_misses}) {
    (this->*mean).sum += (other.*mean).sum;
    (this->*mean).samples += (other.*mean).samples;
  }
}

CodeCost& CodeCost::operator+=(const CodeCost& other) {
  add_self(other);
  total += other.total;
  return *this;
}

void CodeTally::add(const Sample& sample) {
  if (index_of(sample.event) >= events_.size()) events_.resize(index_of(sample.event) + 1);
  auto& [rows, numbers] = events_[index_of(sample.event)];
  if (index_of(sample.stack) >= numbers.size()) numbers.resize(index_of(sample.stack) + 1);
  uint32_t& number = numbers[index_of(sample.stack)];
  if (number == 0) {
    rows.push_back({sample.stack});
    number = static_cast<uint32_t>(rows.size());
  }
  CodeCost& cost = rows[number - 1].cost;
  cost.self += Weight::of(sample);
  if (sample.payload.empty()) return;
  details_.decode(sample.payload);
  add_details(details_, sample.count, cost);
}

std::span<const StackCost> CodeTally::rows(EventId event) const {
  return index_of(event) < events_.size() ? events_[index_of(event)].rows : std::span<const StackCost>();
}

std::vector<FunctionCost> rank_functions(const Profile& profile, std::span<const StackCost> rows) {
  std::vector<FunctionCost> costs(profile.functions().size());
  std::vector<const StackCost*> last_counted(costs.size());
  const std::vector<FunctionId> groups = group_by_code(profile);
  for (const StackCost& row : rows) {
    for_each_hit(profile, row, [&](const CodeHit& hit) {
      const FunctionId function = groups[index_of(profile[hit.frame].function)];
      FunctionCost& cost = costs[index_of(function)];
      cost.function = function;
      if (!hit.callee) cost.self += row.cost.self;
      if (std::exchange(last_counted[index_of(function)], &row) != &row) cost.total += row.cost.self;
    });
  }
  std::erase_if(costs, [](const FunctionCost& cost) { return cost.total.samples == 0; });
  std::ranges::stable_sort(costs, std::greater(),
                           [](const FunctionCost& cost) { return std::pair(cost.self.period, cost.total.period); });
  return costs;
}

std::vector<FunctionId> rank_holders(const Profile& profile, std::span<const StackCost> rows,
                                     const std::function<bool(const Function&)>& is_wanted) {
  const std::vector<FunctionId> groups = group_by_code(profile);
  std::vector<uint64_t> periods(groups.size());
  std::vector<bool> listed(groups.size());
  std::vector<FunctionId> holders;
  for (const StackCost& row : rows) {
    bool found = false;
    profile.for_each_frame(row.stack, [&](FrameId frame) {
      const Function& function = profile.function_of(frame);
      if (function.inlined) {
        found = found || is_wanted(function);
      } else if (std::exchange(found, false)) {
        const FunctionId holder = groups[index_of(profile[frame].function)];
        if (!listed[index_of(holder)]) holders.push_back(holder);
        listed[index_of(holder)] = true;
        periods[index_of(holder)] += row.cost.self.period;
      }
    });
  }
  std::ranges::stable_sort(holders, std::greater(), [&](FunctionId holder) { return periods[index_of(holder)]; });
  return holders;
}

std::vector<std::vector<CodeHit>> find_hits(const Profile& profile, std::span<const StackCost> rows,
                                            std::span<const FunctionId> functions) {
  std::vector<std::vector<CodeHit>> hits(functions.size());
  std::vector<std::vector<CodeHit>*> lists(profile.functions().size());
  const std::vector<FunctionId> groups = group_by_code(profile);
  const auto group_of = [&](FunctionId function) { return groups[index_of(function)]; };
  for (size_t i = 0; i < functions.size(); ++i) lists[index_of(group_of(functions[i]))] = &hits[i];
  for (const StackCost& row : rows) {
    for_each_hit(profile, row, [&](CodeHit hit) {
      if (hit.callee) hit.callee = group_of(*hit.callee);
      if (auto* list = lists[index_of(group_of(profile[hit.frame].function))]) list->push_back(hit);
    });
  }
  return hits;
}

}  // namespace stipple
