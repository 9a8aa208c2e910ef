#include "formats/pprof/writer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "formats/dropped_details.h"
#include "formats/pprof/encoder.h"

namespace stipple {
namespace {

using pprof::Row;

class PprofExporter final : public Exporter {
 public:
  PprofExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    weights_[{sample.thread, sample.stack, sample.event}] += Weight::of(sample);
    first_time_ = std::min(first_time_, sample.time);
    last_time_ = std::max(last_time_, sample.time);
    details_.add(sample);
  }

  std::vector<std::string> finish() override {
    std::vector<Row> rows;
    std::vector<EventId> events;
    for (const auto& [key, weight] : weights_) {
      const auto& [thread, stack, event] = key;
      rows.push_back({thread, stack, event, weight});
      if (std::ranges::find(events, event) == events.end()) events.push_back(event);
    }
    // pprof refuses a profile without a type.
    if (events.empty() && !profile_.events().empty()) events.emplace_back();
    std::ranges::sort(events);
    std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.thread, row.stack); });
    const Origin& origin = profile_.origin;
    const uint64_t start = origin.start_time != 0 ? origin.start_time : first_time_;
    pprof::encode(profile_, options_, rows, events, std::max({origin.end_time, last_time_, start}) - start, output_);
    return details_.notes(profile_);
  }

 private:
  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  absl::flat_hash_map<std::tuple<ThreadId, StackId, EventId>, Weight> weights_;
  uint64_t first_time_ = UINT64_MAX;
  uint64_t last_time_ = 0;
  DroppedDetails details_{DroppedDetails::kTimes | DroppedDetails::kCpus | DroppedDetails::kPayloads};
};

}  // namespace

const Writer pprof_writer{"pprof", Writer::make<PprofExporter>};

}  // namespace stipple
