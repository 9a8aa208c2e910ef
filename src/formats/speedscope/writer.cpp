#include "formats/speedscope/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/dropped_details.h"
#include "formats/event_summary.h"
#include "formats/export_names.h"
#include "formats/function_homes.h"
#include "formats/tracks.h"

namespace stipple {
namespace {

class SpeedscopeExporter final : public Exporter {
 public:
  SpeedscopeExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    summary_.add(sample);
    details_.add(sample);
    tracks_.add(sample);
  }

  std::vector<std::string> finish() override {
    output_.print(R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"stipple",)"
                  R"("name":{},"activeProfileIndex":0,"profiles":[)",
                  json_string(profile_title(profile_)));
    homes_ = find_function_homes(profile_);
    frame_numbers_.assign(profile_.functions().size(), kNotNumbered);
    const std::vector<Track> tracks = tracks_.take();
    for (auto first = tracks.begin(); first != tracks.end();) {
      const auto last = std::ranges::upper_bound(tracks, first->event, {}, &Track::event);
      write_event({first, last});
      first = last;
    }
    // speedscope takes a file without any view for a broken one.
    if (tracks.empty()) write_view("no samples", "none", {}, &Weight::samples);
    output_.write(R"(],"shared":{"frames":[)");
    const char* separator = "";
    for (const auto& [name, module, file] : frames_.keys()) {
      output_.print(R"({}{{"name":{},"file":{}}})", std::exchange(separator, ",\n"), json_string(name),
                    json_string(file.empty() ? module : file));
    }
    output_.write("]}}\n");
    return details_.notes(profile_);
  }

 private:
  static constexpr uint32_t kNotNumbered = UINT32_MAX;

  void write_event(std::span<const Track> tracks) {
    const Event& event = profile_[tracks.front().event];
    const auto measure = summary_.measure(tracks.front().event, options_);
    const bool has_unit = measure == &Weight::period && (event.is_time() || event.unit == "bytes");
    const std::string_view unit = has_unit ? std::string_view(event.unit) : "none";
    const std::string counted = event.name + (measure == &Weight::samples && event.name != "samples" ? " samples" : "");
    if (tracks.size() > 1) write_view("all threads: " + counted, unit, added_up(tracks), measure);
    for (const Track& track : tracks) {
      const Thread& thread = profile_[track.thread];
      std::string name = thread_label(thread);
      if (!thread.name.empty() && thread.tid != kUnknownId) name += fmt::format(" ({})", thread.tid);
      write_view(name.empty() ? counted : fmt::format("{}: {}", name, counted), unit, track.rows, measure);
    }
  }

  // Threads run side by side, so together they have no order of time to keep.
  static std::vector<Track::Row> added_up(std::span<const Track> tracks) {
    std::map<StackId, Weight> weights;
    for (const Track& track : tracks) {
      for (const Track::Row& row : track.rows) weights[row.stack] += row.weight;
    }
    std::vector<Track::Row> rows;
    rows.reserve(weights.size());
    for (const auto& [stack, weight] : weights) rows.push_back({0, weight, stack});
    return rows;
  }

  void write_view(std::string_view name, std::string_view unit, std::span<const Track::Row> rows,
                  uint64_t Weight::*measure) {
    output_.print(R"({}{{"type":"sampled","name":{},"unit":"{}","samples":[)", views_++ == 0 ? "\n" : ",\n",
                  json_string(name), unit);
    std::vector<uint64_t> weights;
    std::vector<uint32_t> stack;
    std::vector<uint32_t> previous;
    uint64_t total = 0;
    for (const Track::Row& row : rows) {
      number_frames(row.stack, stack);
      if (stack != previous) {
        output_.print("{}[{}]", weights.empty() ? "" : ",", fmt::join(stack, ","));
        weights.push_back(0);
        stack.swap(previous);
      }
      weights.back() += row.weight.*measure;
      total += row.weight.*measure;
    }
    output_.print(R"(],"weights":[{}],"startValue":0,"endValue":{}}})", fmt::join(weights, ","), total);
  }

  void number_frames(StackId stack, std::vector<uint32_t>& numbers) {
    numbers.clear();
    list_frames(profile_, stack, options_, stack_frames_);
    for (const FrameId frame : stack_frames_) {
      uint32_t& number = frame_numbers_[index_of(profile_[frame].function)];
      if (number == kNotNumbered) {
        const Function& function = profile_[homes_[index_of(profile_[frame].function)]];
        number = frames_({function.name, profile_[function.module].path, function.source});
      }
      numbers.push_back(number);
    }
    if (numbers.empty()) numbers.push_back(frames_({kNoStackName, "", ""}));
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  EventSummary summary_;
  DroppedDetails details_{DroppedDetails::kTimes | DroppedDetails::kCpus | DroppedDetails::kPayloads};
  Tracks tracks_;
  std::vector<FunctionId> homes_;
  // Name, module and source file.
  Numbering<std::tuple<std::string_view, std::string_view, std::string_view>> frames_;
  std::vector<uint32_t> frame_numbers_;  // By function.
  std::vector<FrameId> stack_frames_;
  size_t views_ = 0;
};

}  // namespace

const Writer speedscope_writer{"speedscope", Writer::make<SpeedscopeExporter>};

}  // namespace stipple
