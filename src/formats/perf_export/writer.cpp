// The file's header gives the size of its records, its mappings come before its samples, and the output may be a pipe.
// So samples wait in a temporary file, and are then encoded twice: to measure, and to write.
#include "formats/perf_export/writer.h"

#include <absl/container/flat_hash_set.h>
#include <linux/perf_event.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/dropped_details.h"
#include "formats/perf_export/container.h"
#include "formats/perf_export/record_encoder.h"
#include "formats/perf_export/sample_spool.h"

namespace stipple {
namespace {

using perf_export::AddressLayout;
using perf_export::RecordEncoder;
using perf_export::Region;

class PerfExporter final : public Exporter {
 public:
  PerfExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    details_.add(sample);
    spool_.add(sample);
    stacks_.emplace(perf_export::ids_of(profile_, sample.thread).pid, sample.stack);
    if (std::ranges::count(events_, sample.event) == 0) events_.push_back(sample.event);
    in_order_ = std::exchange(last_time_, sample.time) <= sample.time && in_order_;
    extra_copies_ += std::clamp<uint64_t>(sample.count, 1, kMostExtraCopies + 2) - 1;
    made_up_ids_ = made_up_ids_ || profile_[sample.thread].tid == kUnknownId;
  }

  std::vector<std::string> finish() override {
    if (profile_.events().empty()) throw Error("this profile has no event, and perf.data needs one");
    if (events_.empty()) events_.push_back(EventId{});
    std::ranges::sort(events_);
    const AddressLayout layout(profile_);
    notes_ = details_.notes(profile_);
    find_mappings(layout);

    perf_export::Contents contents{events_, sample_type()};
    const uint64_t cut = encode(layout, [&](Bytes bytes) { contents.data_size += bytes.size(); });
    write_front(profile_, contents, output_);
    encode(layout, [&](Bytes bytes) { output_.write(bytes); });
    write_features(profile_, contents, output_);

    if (cut != 0) {
      notes_.push_back(fmt::format("The outer frames of {} did not fit into a record.", count_of(cut, "sample")));
    }
    if (made_up_ids_) notes_.emplace_back("perf.data needs thread ids, so threads without one got made-up numbers.");
    if (!expands_rows()) {
      notes_.emplace_back(
          "There are too many added-up samples to write singly: perf's periods hold, its counts do not.");
    }
    return std::move(notes_);
  }

 private:
  // Bounds the file that a few lines of text with huge counts can make.
  static constexpr uint64_t kMostExtraCopies = 5'000'000;
  static constexpr uint64_t kRowsInRound = 4096;

  bool expands_rows() const { return extra_copies_ <= kMostExtraCopies; }

  uint64_t sample_type() const {
    return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
           (details_.saw(DroppedDetails::kTimes) ? uint64_t{PERF_SAMPLE_TIME} : 0) |
           (details_.saw(DroppedDetails::kCpus) ? uint64_t{PERF_SAMPLE_CPU} : 0);
  }

  void find_mappings(const AddressLayout& layout) {
    absl::flat_hash_set<std::pair<uint32_t, uint32_t>> used;
    absl::flat_hash_set<FunctionId> nameless;
    bool inlined = false;
    for (const auto& [pid, stack] : stacks_) {
      profile_.for_each_frame(stack, [&, process = pid](FrameId id) {
        const perf_export::Placement& frame = layout[id];
        inlined = inlined || frame.inlined;
        if (frame.inlined || layout.regions()[frame.region].kind == Region::Kind::kUnmapped) return;
        used.emplace(frame.in_kernel ? 0 : process, frame.region);
        if (frame.loses_name) nameless.insert(profile_[id].function);
      });
    }
    // A later mapping wins where two overlap, as anonymous ones can, so the smaller comes later.
    mappings_.assign(used.begin(), used.end());
    std::ranges::sort(mappings_, {}, [&](const auto& mapping) {
      return std::tuple(mapping.first, ~layout.regions()[mapping.second].length, mapping.second);
    });
    if (!stacks_.empty()) {
      notes_.push_back(fmt::format("perf.data holds no names{}: perf needs the recorded binaries and kernel.",
                                   inlined && options_.inlined_frames ? " and no inlined frames" : ""));
    }
    if (!nameless.empty()) {
      notes_.push_back(fmt::format("The profile gives no address for {}, so perf shows each as a module, [NAME].",
                                   count_of(nameless.size(), "function")));
    }
  }

  // Returns the number of samples whose stacks were cut.
  uint64_t encode(const AddressLayout& layout, RecordEncoder::Sink sink) {
    RecordEncoder encoder(profile_, layout, sample_type(), std::move(sink));
    for (const auto& [pid, region] : mappings_) encoder.map(pid, layout.regions()[region]);
    uint64_t rows = 0;
    spool_.replay([&](Sample sample) {
      if (options_.weighting == ExportOptions::Weighting::kSamples) sample.period = sample.count;
      encoder.sample(sample, expands_rows() ? std::max<uint64_t>(sample.count, 1) : 1);
      if (in_order_ && ++rows % kRowsInRound == 0) encoder.end_round();
    });
    // This also keeps the data from being empty, which perf takes for the work of a killed recorder.
    encoder.end_round();
    return encoder.cut_samples();
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  DroppedDetails details_{DroppedDetails::kPayloads};
  perf_export::SampleSpool spool_;
  absl::flat_hash_set<std::pair<uint32_t, StackId>> stacks_;  // With the pid of each process that had them.
  std::vector<std::pair<uint32_t, uint32_t>> mappings_;       // Pid and region.
  std::vector<EventId> events_;
  uint64_t last_time_ = 0;
  uint64_t extra_copies_ = 0;
  bool in_order_ = true;
  bool made_up_ids_ = false;
  std::vector<std::string> notes_;
};

}  // namespace

const Writer perf_export_writer{"perf", Writer::make<PerfExporter>};

}  // namespace stipple
