// Tells false sharing from true, by who was seen to touch which bytes of a line, when and how often.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/sharing_view.h"

namespace stipple {
namespace {

// A line is mixed if each kind of sharing has at least one in so many of the loads that could be judged.
constexpr uint64_t kMixedOneIn = 10;
// Accesses that are outnumbered so many times explain too few of the loads to matter.
constexpr uint64_t kOutnumbered = 10;

// Counts the accesses of those uses that were going on during a span, without a search through all of them.
class Timeline {
 public:
  void add(SampledSpan span, uint64_t count) {
    started_.emplace_back(span.first, count);
    ended_.emplace_back(span.last, count);
  }

  // Call it once, between add() and during().
  void sum_up() {
    for (Sums* sums : {&started_, &ended_}) {
      std::ranges::sort(*sums);
      for (size_t i = 1; i < sums->size(); ++i) (*sums)[i].second += (*sums)[i - 1].second;
    }
  }

  uint64_t during(SampledSpan span) const {
    const auto started = std::ranges::upper_bound(started_, span.last, {}, &Sums::value_type::first);
    const auto ended = std::ranges::lower_bound(ended_, span.first, {}, &Sums::value_type::first);
    return (started == started_.begin() ? 0 : started[-1].second) - (ended == ended_.begin() ? 0 : ended[-1].second);
  }

 private:
  using Sums = std::vector<std::pair<uint64_t, uint64_t>>;  // A time, and the count up to it.
  Sums started_;
  Sums ended_;
};

// The accesses around one use.
struct Neighbours {
  uint64_t own = 0;        // Of its thread, to its bytes.
  uint64_t here = 0;       // Of other threads, to its bytes.
  uint64_t elsewhere = 0;  // Of other threads, to the busiest other place in the line.

  // The threads that share the bytes are rare guests, as one that sets a counter up or takes it over later. Where the
  // use's own thread comes as rarely, they are partners, however busy the rest of the line is.
  bool shares_in_passing() const {
    return std::max<uint64_t>(here, 1) <= elsewhere / kOutnumbered && (own == 0 || here <= own / kOutnumbered);
  }
};

// One kind of access to a line.
class Accesses {
 public:
  template <class Count>
  Accesses(const Profile& profile, const SharedLine& line, Count count_of) : profile_(profile) {
    for (const LineUse& use : line.uses) {
      const uint64_t count = count_of(use.counts);
      if (count == 0) continue;
      Place& place = places_[{use.offset, use.width}];
      place.all.add(use.span, count);
      place.by_thread[profile[use.thread].tid].add(use.span, count);
    }
    for (auto& [bytes, place] : places_) {
      place.all.sum_up();
      for (auto& [tid, timeline] : place.by_thread) timeline.sum_up();
    }
  }

  Neighbours around(const LineUse& use, SampledSpan span = {0, UINT64_MAX}) const {
    Neighbours found;
    for (const auto& [bytes, place] : places_) {
      const auto thread = place.by_thread.find(profile_[use.thread].tid);
      const uint64_t own = thread == place.by_thread.end() ? 0 : thread->second.during(span);
      const uint64_t others = place.all.during(span) - own;
      if (const auto [offset, width] = bytes; offset < use.offset + use.width && use.offset < offset + width) {
        found.own += own;
        found.here += others;
      } else {
        found.elsewhere = std::max(found.elsewhere, others);
      }
    }
    return found;
  }

 private:
  struct Place {
    Timeline all;
    std::map<int32_t, Timeline> by_thread;
  };

  const Profile& profile_;
  std::map<std::pair<uint32_t, uint32_t>, Place> places_;  // By offset and width.
};

Sharing judge_use(const LineUse& use, const Accesses& writes, const Accesses& all) {
  if (const Neighbours written = writes.around(use); written.here + written.elsewhere != 0) {
    return written.here == 0 || writes.around(use, use.span).shares_in_passing() ? Sharing::kFalse : Sharing::kTrue;
  }
  // No write was sampled. Another thread must have made one all the same, presumably where it was seen to read.
  const Neighbours read = all.around(use);
  if (read.elsewhere == 0) return read.here == 0 ? Sharing::kUnknown : Sharing::kTrue;
  return read.here == 0 || all.around(use, use.span).shares_in_passing() ? Sharing::kFalse : Sharing::kUnknown;
}

}  // namespace

std::string_view name_of(Sharing sharing) {
  constexpr std::array<std::string_view, 4> kNames{"unknown", "false", "true", "mixed"};
  return kNames[static_cast<size_t>(sharing)];
}

void judge_sharing(const Profile& profile, SharedLine& line) {
  std::set<int32_t> threads;
  for (const LineUse& use : line.uses) threads.insert(profile[use.thread].tid);
  line.threads = threads.size();

  // A locked load is the first half of an atomic update.
  const Accesses writes(profile, line, [](const SharingCounts& counts) { return counts.stores + counts.locked; });
  const Accesses all(profile, line, [](const SharingCounts& counts) { return counts.loads + counts.stores; });
  uint64_t falsely = 0;
  uint64_t truly = 0;
  for (LineUse& use : line.uses) {
    if (use.counts.contended() == 0) continue;
    use.sharing = judge_use(use, writes, all);
    if (use.sharing != Sharing::kUnknown) (use.sharing == Sharing::kTrue ? truly : falsely) += use.counts.contended();
  }
  if (2 * (falsely + truly) < line.counts.contended()) return;
  const bool mixed = std::min(falsely, truly) * kMixedOneIn >= falsely + truly;
  line.sharing = mixed ? Sharing::kMixed : falsely > truly ? Sharing::kFalse : Sharing::kTrue;
}

}  // namespace stipple
