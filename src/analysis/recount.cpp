#include "analysis/recount.h"

#include <algorithm>
#include <cmath>

namespace stipple {
namespace {

// A sample does not say why it falls short, so the causes keep their proportions.
void lower_total(Quality& quality, Shortfall shortfall, uint64_t total) {
  uint64_t whole = quality.total(shortfall);
  if (total >= whole) return;
  for (const CounterInfo& info : all_counters()) {
    uint64_t& count = quality[info.counter];
    if (info.shortfall != shortfall || count == 0) continue;
    const long double share = static_cast<long double>(count) / std::max(whole, count);
    whole -= count;
    count = static_cast<uint64_t>(std::round(share * total));
    total -= count;
  }
}

}  // namespace

void Recount::add(const Sample& sample) {
  if (index_of(sample.stack) >= samples_.size()) samples_.resize(index_of(sample.stack) + size_t{1});
  samples_[index_of(sample.stack)] += sample.count;
  next_.add(sample);
}

void Recount::narrow(Quality& quality) const {
  uint64_t cut = 0;
  uint64_t frames = 0;
  uint64_t unnamed = 0;
  // Callers come earlier in the table, so one pass backwards gives each row all the samples that go through it.
  std::vector<uint64_t> through = samples_;
  for (size_t i = through.size() - 1; i > 0; --i) {
    const Stack& stack = profile_.stacks()[i];
    through[index_of(stack.callers)] += through[i];
    const Function& function = profile_.function_of(stack.frame);
    if (profile_[function.module].kind == ModuleKind::kMarker) {
      if (function.name == marker_name(Marker::kTruncated)) cut += through[i];
    } else if (!function.inlined) {
      frames += through[i];
      if (!function.named) unnamed += through[i];
    }
  }
  quality[Counter::kUnwoundStacks] = std::min(quality[Counter::kUnwoundStacks], through.front());
  quality[Counter::kFrames] = std::min(quality[Counter::kFrames], frames);
  lower_total(quality, Shortfall::kCut, cut);
  lower_total(quality, Shortfall::kUnnamed, unnamed);
  quality.note(
      "Filters chose these samples from a larger recording. Losses, CPU time and waiting time are still the whole "
      "recording's, as are the proportions among causes.");
}

}  // namespace stipple
