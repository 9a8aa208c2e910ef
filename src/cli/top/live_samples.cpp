#include "cli/top/live_samples.h"

#include <utility>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/stipple/writer.h"

namespace stipple::top {
namespace {

// Older samples stay only as sums.
constexpr size_t kMostKept = 1'000'000;

template <class Row>
std::vector<Row> new_rows(std::span<const Row> rows, size_t& sent) {
  return {rows.begin() + std::exchange(sent, rows.size()), rows.end()};
}

template <class... Rows>
void append_all(Profile& profile, std::vector<Rows>&... tables) {
  const auto append = [&](auto& rows) {
    for (auto& row : rows) profile.append(std::move(row));
  };
  (append(tables), ...);
}

}  // namespace

LiveSamples::LiveSamples(const Profile& recorded, uint64_t window, bool by_cpu)
    : recorded_(recorded), window_(window), by_cpu_(by_cpu), whole_(true, by_cpu) {
  totals_.pass_to(whole_);
}

void LiveSamples::add(const Sample& sample) {
  filling_.samples.push_back(sample);
  if (sample.payload.empty()) return;
  filling_.samples.back().payload = filling_.payloads.emplace_back(sample.payload.begin(), sample.payload.end());
}

void LiveSamples::hand_over() {
  filling_.time = now();
  Parcel parcel{std::exchange(filling_, {}),
                new_rows(recorded_.modules(), sent_.modules),
                new_rows(recorded_.functions(), sent_.functions),
                new_rows(recorded_.frames(), sent_.frames),
                new_rows(recorded_.stacks(), sent_.stacks),
                new_rows(recorded_.threads(), sent_.threads),
                new_rows(recorded_.events(), sent_.events),
                recorded_.origin,
                recorded_.quality};
  if (parcel.origin.end_time == 0) parcel.origin.end_time = parcel.slice.time;
  const std::lock_guard lock(mutex_);
  parcels_.push_back(std::move(parcel));
}

void LiveSamples::receive() {
  std::unique_lock lock(mutex_);
  std::vector<Parcel> parcels = std::exchange(parcels_, {});
  lock.unlock();
  for (Parcel& parcel : parcels) {
    append_all(profile_, parcel.modules, parcel.functions, parcel.frames, parcel.stacks, parcel.threads, parcel.events);
    profile_.origin = std::move(parcel.origin);
    profile_.quality = std::move(parcel.quality);
    for (const Sample& sample : parcel.slice.samples) totals_.add(sample);
    kept_ += parcel.slice.samples.size();
    if (!parcel.slice.samples.empty()) slices_.push_back(std::move(parcel.slice));
  }
  for (; kept_ > kMostKept && slices_.front().time + window_ < profile_.origin.end_time; slices_.pop_front()) {
    kept_ -= slices_.front().samples.size();
  }
}

uint64_t LiveSamples::elapsed() const { return totals_.duration(profile_.origin); }

Snapshot LiveSamples::snapshot(bool recent) const {
  Snapshot snapshot{.verdict = judge(profile_.quality, samples()), .is_live = true};
  Tally tally(true, by_cpu_);
  const uint64_t start = profile_.origin.end_time - std::min(profile_.origin.end_time, window_);
  for (const Slice& slice : slices_) {
    if (!recent || slice.time < start) continue;
    for (const Sample& sample : slice.samples) {
      if (sample.time >= start) tally.add(sample);
    }
  }
  snapshot.take_rows(profile_, recent ? tally : whole_);
  return snapshot;
}

std::string LiveSamples::save(const std::string& path) {
  if (path == "-") throw Error("a profile cannot go to the terminal; give a file's name");
  uint64_t count = 0;
  for (const Slice& slice : slices_) {
    for (const Sample& sample : slice.samples) count += sample.count;
  }
  // The note is true only of this file.
  const Quality quality = profile_.quality;
  if (count < samples()) {
    profile_.quality.note(fmt::format("These are the last {} of {}; the counts above are of them all.",
                                      with_commas(count), count_of(samples(), "sample")));
  }
  try {
    Output output = Output::create(path);
    StippleWriter writer(profile_, output);
    for (const Slice& slice : slices_) {
      for (const Sample& sample : slice.samples) writer.add(sample);
    }
    writer.finish();
    output.flush();
  } catch (...) {
    profile_.quality = quality;
    throw;
  }
  profile_.quality = quality;
  return fmt::format("Wrote {}{} to {}.", count < samples() ? "the last " : "", count_of(count, "sample"), path);
}

}  // namespace stipple::top
