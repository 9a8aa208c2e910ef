#include "analysis/sharing_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "pmu/decode/ibs.h"

namespace stipple {
namespace {

SharingCounts counts_of(const DataAccess& access, uint64_t samples) {
  SharingCounts counts{.locked = access.source.locked() ? samples : 0};
  const Level level = access.source.level();
  if (access.source.access() == Access::kStore) {
    counts.stores = samples;
    counts.store_misses = level > Level::kL1 && level != Level::kUnknown ? samples : 0;
    return counts;
  }
  counts.loads = samples;
  const Snoop snoop = access.source.snoop();
  if (snoop == Snoop::kModified) {
    (level == Level::kRemoteCache || level == Level::kRemoteRam ? counts.remote_modified : counts.local_modified) =
        samples;
  } else if (snoop == Snoop::kPeer ||
             (snoop == Snoop::kUnknown && (level == Level::kCache || level == Level::kRemoteCache))) {
    // Zen 3 never says that a line was modified, so where it came from is all the evidence there is.
    counts.peer = samples;
  }
  if (counts.contended() != 0) counts.contended_cycles = access.latency.value_or(0) * samples;
  return counts;
}

uint32_t width_of(const Details& details) {
  if (!details.ibs || details.ibs->kind != IbsRegisters::Kind::kOp) return 1;
  const std::optional<IbsAccess> access = decode_ibs_op(*details.ibs).access;
  return access ? access->width.value_or(1) : 1;
}

// A line's time at one physical address. It has several if its page is moved, copied or mapped anew.
struct Stay {
  size_t line = 0;
  uint64_t physical_address = 0;
  SampledSpan span;
  uint64_t samples = 0;
};

// Processes share a line if it is the same memory at the same time; a page that is freed soon serves another process.
void join_shared_memory(std::vector<Stay>& stays, std::vector<SharedLine>& lines) {
  std::vector<size_t> joined_to(lines.size());
  std::iota(joined_to.begin(), joined_to.end(), 0);
  const auto home_of = [&](size_t line) {
    while (joined_to[line] != line) line = joined_to[line] = joined_to[joined_to[line]];
    return line;
  };
  std::ranges::sort(stays, {}, [](const Stay& stay) { return std::pair(stay.physical_address, stay.span.first); });
  Stay* shared = nullptr;
  for (Stay& stay : stays) {
    if (shared == nullptr || shared->physical_address != stay.physical_address || shared->span.last < stay.span.first) {
      shared = &stay;
      continue;
    }
    shared->span.add(stay.span.last);
    shared->samples += stay.samples;
    const auto [home, guest] = std::minmax({home_of(shared->line), home_of(stay.line)});
    if (home == guest) continue;
    joined_to[guest] = home;
    lines[home].counts += std::exchange(lines[guest].counts, {});
    const std::vector<LineUse> uses = std::exchange(lines[guest].uses, {});
    lines[home].uses.insert(lines[home].uses.end(), uses.begin(), uses.end());
  }
  std::vector<uint64_t> most_samples(lines.size());
  for (const Stay& stay : stays) {
    const size_t home = home_of(stay.line);
    if (stay.samples <= most_samples[home]) continue;
    most_samples[home] = stay.samples;
    lines[home].physical_address = stay.physical_address;
  }
}

// Cores also pass each other lines that nobody writes, and that costs them only once.
bool is_contended(const SharingCounts& counts) {
  return counts.local_modified + counts.remote_modified != 0 ||
         (counts.peer != 0 && counts.stores + counts.locked != 0);
}

}  // namespace

struct SharingView::Indexes {
  absl::flat_hash_map<std::pair<int32_t, uint64_t>, size_t> lines;
  absl::flat_hash_map<std::tuple<size_t, uint32_t, ThreadId, std::optional<FrameId>>, size_t> uses;
  absl::flat_hash_map<std::pair<size_t, uint64_t>, size_t> stay_places;
  std::vector<Stay> stays;
};

SharingCounts& SharingCounts::operator+=(const SharingCounts& other) {
  using Counts = SharingCounts;
  for (const auto field :
       {&Counts::loads, &Counts::stores, &Counts::locked, &Counts::store_misses, &Counts::local_modified,
        &Counts::remote_modified, &Counts::peer, &Counts::contended_cycles}) {
    this->*field += other.*field;
  }
  return *this;
}

SharingView::SharingView(const Profile& profile, uint64_t line_size)
    : profile_(profile), report_{.line_size = line_size}, indexes_(std::make_unique<Indexes>()) {}

SharingView::~SharingView() = default;

void SharingView::add(const Sample& sample) {
  details_.decode(sample.payload);
  const std::optional<DataAccess> access = DataAccess::of(details_, profile_[sample.thread]);
  if (!access || (access->source.access() != Access::kLoad && access->source.access() != Access::kStore)) return;
  const SharingCounts counts = counts_of(*access, sample.count);
  report_.all += counts;
  if (!access->address) {
    report_.without_address += sample.count;
    return;
  }

  const uint64_t start = ~(report_.line_size - 1);
  const auto [place, is_new_line] =
      indexes_->lines.try_emplace({access->owner, *access->address & start}, report_.lines.size());
  if (is_new_line) {
    report_.lines.push_back(
        {.address = *access->address & start, .owner = access->owner, .region = names_.keep(details_.data_region)});
  }
  SharedLine& line = report_.lines[place->second];
  line.counts += counts;
  if (const uint64_t physical_address = details_.physical_address.value_or(0); physical_address != 0) {
    std::vector<Stay>& stays = indexes_->stays;
    const auto [stay, is_new_stay] =
        indexes_->stay_places.try_emplace({place->second, physical_address & start}, stays.size());
    if (is_new_stay) stays.push_back({place->second, physical_address & start});
    stays[stay->second].span.add(sample.time);
    stays[stay->second].samples += sample.count;
  }

  const auto offset = static_cast<uint32_t>(*access->address & ~start);
  const std::optional<FrameId> frame = sampled_frame(profile_, sample);
  const auto [use, is_new_use] =
      indexes_->uses.try_emplace({place->second, offset, sample.thread, frame}, line.uses.size());
  if (is_new_use) {
    line.uses.push_back({.offset = offset,
                         .width = width_of(details_),
                         .thread = sample.thread,
                         .frame = frame,
                         .symbol = names_.keep(details_.data_symbol),
                         .symbol_offset = details_.data_symbol_offset.value_or(0)});
  }
  line.uses[use->second].span.add(sample.time);
  line.uses[use->second].counts += counts;
}

SharingReport SharingView::finish() {
  std::vector<SharedLine>& lines = report_.lines;
  join_shared_memory(indexes_->stays, lines);
  std::erase_if(lines, [](const SharedLine& line) { return !is_contended(line.counts); });
  std::ranges::stable_sort(lines, std::greater(), [](const SharedLine& line) { return line.counts.contended(); });
  for (SharedLine& line : lines) {
    std::ranges::stable_sort(line.uses, {}, &LineUse::offset);
    judge_sharing(profile_, line);
  }
  return std::move(report_);
}

}  // namespace stipple
