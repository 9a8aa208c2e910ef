#include "formats/pprof/writer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "analysis/totals.h"
#include "formats/dropped_details.h"
#include "formats/pprof/encoder.h"

namespace stipple {
namespace {

using pprof::Row;

// pprof's values, and its sums of them, are signed.
constexpr uint64_t kLargestValue = INT64_MAX;

class PprofExporter final : public Exporter {
 public:
  PprofExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    weights_[{sample.thread, sample.stack, sample.event}] += Weight::of(sample);
    totals_.add(sample);
    details_.add(sample);
  }

  std::vector<std::string> finish() override {
    std::vector<Row> rows;
    std::vector<EventId> events;
    for (const auto& [key, weight] : weights_) {
      const auto& [thread, stack, event] = key;
      rows.push_back(
          {thread, stack, event, {std::min(weight.samples, kLargestValue), std::min(weight.period, kLargestValue)}});
      if (std::ranges::find(events, event) == events.end()) events.push_back(event);
    }
    // pprof refuses a profile without a type.
    if (events.empty() && !profile_.events().empty()) events.emplace_back();
    std::ranges::sort(events);
    std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.thread, row.stack); });
    pprof::encode(profile_, options_, rows, events, totals_.duration(profile_.origin), output_);
    std::vector<std::string> notes = details_.notes(profile_);
    const auto is_too_large = [&](EventId event) {
      return std::max(totals_.of(event).samples, totals_.of(event).period) > kLargestValue;
    };
    if (std::ranges::any_of(events, is_too_large)) {
      notes.emplace_back("pprof holds only 63 bits: larger values were lowered to fit, and its totals may be wrong.");
    }
    return notes;
  }

 private:
  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  absl::flat_hash_map<std::tuple<ThreadId, StackId, EventId>, Weight> weights_;
  Totals totals_;
  DroppedDetails details_{DroppedDetails::kTimes | DroppedDetails::kCpus | DroppedDetails::kPayloads};
};

}  // namespace

const Writer pprof_writer{"pprof", Writer::make<PprofExporter>};

}  // namespace stipple
