// Tells false sharing from true, by who was seen to touch which bytes of a line.
#include <algorithm>
#include <array>
#include <set>

#include "analysis/sharing_view.h"

namespace stipple {
namespace {

// A line is mixed if each kind of sharing has at least one in so many of the loads that could be judged.
constexpr uint64_t kMixedOneIn = 10;

// Enough of a set of threads to tell whether it has any besides a given one.
class Users {
 public:
  void add(int32_t tid) {
    several_ = has_other_than(tid);
    last_ = tid;
  }
  bool has_other_than(int32_t tid) const { return several_ || (last_ && *last_ != tid); }

 private:
  std::optional<int32_t> last_;
  bool several_ = false;
};

// Who used each byte of a line.
class ByteUsers {
 public:
  void add(const LineUse& use, int32_t tid) {
    bytes_.resize(std::max<size_t>(bytes_.size(), use.offset + use.width));
    for (uint32_t i = 0; i < use.width; ++i) bytes_[use.offset + i].add(tid);
  }

  // Whether other threads used the bytes of `use`, and whether they used any others.
  std::pair<bool, bool> others(const LineUse& use, int32_t tid) const {
    std::pair<bool, bool> found;
    for (size_t i = 0; i < bytes_.size(); ++i) {
      if (bytes_[i].has_other_than(tid)) (i - use.offset < use.width ? found.first : found.second) = true;
    }
    return found;
  }

 private:
  std::vector<Users> bytes_;
};

Sharing judge_use(const LineUse& use, int32_t tid, const ByteUsers& writers, const ByteUsers& users) {
  const auto [wrote_these, wrote_others] = writers.others(use, tid);
  if (wrote_these || wrote_others) return wrote_these ? Sharing::kTrue : Sharing::kFalse;
  // No write was sampled. Another thread must have made one all the same, presumably where it was seen to read.
  const auto [read_these, read_others] = users.others(use, tid);
  return read_these == read_others ? Sharing::kUnknown : read_these ? Sharing::kTrue : Sharing::kFalse;
}

}  // namespace

std::string_view name_of(Sharing sharing) {
  constexpr std::array<std::string_view, 4> kNames{"unknown", "false", "true", "mixed"};
  return kNames[static_cast<size_t>(sharing)];
}

void judge_sharing(const Profile& profile, SharedLine& line) {
  ByteUsers writers;
  ByteUsers users;
  std::set<int32_t> threads;
  for (const LineUse& use : line.uses) {
    const int32_t tid = profile[use.thread].tid;
    threads.insert(tid);
    users.add(use, tid);
    // A locked load is the first half of an atomic update.
    if (use.counts.stores + use.counts.locked != 0) writers.add(use, tid);
  }
  line.threads = threads.size();

  uint64_t falsely = 0;
  uint64_t truly = 0;
  for (LineUse& use : line.uses) {
    if (use.counts.contended() == 0) continue;
    use.sharing = judge_use(use, profile[use.thread].tid, writers, users);
    if (use.sharing != Sharing::kUnknown) (use.sharing == Sharing::kTrue ? truly : falsely) += use.counts.contended();
  }
  if (2 * (falsely + truly) < line.counts.contended()) return;
  const bool mixed = std::min(falsely, truly) * kMixedOneIn >= falsely + truly;
  line.sharing = mixed ? Sharing::kMixed : falsely > truly ? Sharing::kFalse : Sharing::kTrue;
}

}  // namespace stipple
