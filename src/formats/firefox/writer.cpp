// Writes version 48 of the processed format. The viewer upgrades old versions as it loads them and refuses newer ones
// than its own, so an old one opens in the most places.
#include "formats/firefox/writer.h"

#include <algorithm>

#include "analysis/wall_time.h"
#include "base/clock.h"
#include "formats/dropped_details.h"
#include "formats/event_summary.h"
#include "formats/export_names.h"
#include "formats/firefox/columns.h"
#include "formats/firefox/thread_tables.h"
#include "formats/function_homes.h"
#include "formats/tracks.h"

namespace stipple {
namespace {

using firefox::Columns;

double milliseconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / kMillisecond; }

class FirefoxExporter final : public Exporter {
 public:
  FirefoxExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    summary_.add(sample);
    details_.add(sample);
    tracks_.add(sample);
    if (sample.time != 0) start_ = std::min(start_, sample.time);
  }

  std::vector<std::string> finish() override {
    notes_ = details_.notes(profile_);
    homes_ = find_function_homes(profile_);
    std::vector<Track> tracks = tracks_.take();
    if (profile_.origin.start_time != 0) start_ = std::min(start_, profile_.origin.start_time);
    if (!tracks.empty() && !details_.saw(DroppedDetails::kTimes)) line_up(tracks);
    several_events_ = !tracks.empty() && tracks.front().event != tracks.back().event;

    write_meta(tracks.empty() ? 0 : profile_[tracks.front().event].frequency);
    output_.write(R"(,"threads":[)");
    for (const Track& track : tracks) {
      output_.write(&track == tracks.data() ? "\n" : ",\n");
      write_track(track, profile_[track.thread], profile_[track.event]);
    }
    // The viewer refuses a profile without any track.
    if (tracks.empty()) write_track({}, {.name = "no samples"}, {});
    output_.write("],\n");
    write_libraries();
    if (dropped_a_line_) notes_.emplace_back("This format gives a function one file, and drops its lines in others.");
    return std::move(notes_);
  }

 private:
  // The viewer cannot show a sample without a time.
  void line_up(std::vector<Track>& tracks) {
    notes_.emplace_back("This profile has no timestamps, so the timeline only lines its stacks up side by side.");
    start_ = 0;
    for (Track& track : tracks) {
      uint64_t time = 0;
      for (Track::Row& row : track.rows) row.time = std::exchange(time, time + kMillisecond);
    }
  }

  double since_start(const Track::Row& row) const { return milliseconds(row.time - std::min(row.time, start_)); }

  void write_meta(uint64_t frequency) {
    // "symbolicated" keeps the viewer from sending the libraries' names to a symbol server.
    output_.print(R"({{"meta":{{"version":29,"preprocessedProfileVersion":48,"importedFrom":"Stipple","product":{},)"
                  R"("interval":{},"startTime":{},"processType":0,"stackwalk":1,"debug":false,"symbolicated":true,)"
                  R"("usesOnlyOneStackType":true,"doesNotUseFrameImplementation":true,)"
                  R"("sourceCodeIsNotOnSearchfox":true,"markerSchema":[],)"
                  R"("sampleUnits":{{"time":"ms","eventDelay":"ms","threadCPUDelta":"ns"}},"categories":[)",
                  json_string(profile_title(profile_)),
                  milliseconds(frequency == 0 ? kMillisecond : kSecond / frequency),
                  milliseconds(profile_.origin.start_date));
    const char* separator = "";
    for (const auto& [name, colour] : firefox::kCategories) {
      output_.print(R"({}{{"name":"{}","color":"{}","subcategories":["Other"]}})", std::exchange(separator, ","), name,
                    colour);
    }
    output_.write(R"(],"extra":[{"label":"Recording","entries":[)");
    separator = "";
    const auto entry = [&](std::string_view label, std::string_view value) {
      output_.print(R"({}{{"label":{},"format":"string","value":{}}})", std::exchange(separator, ","),
                    json_string(label), json_string(value));
    };
    for (const auto& [key, value] : profile_.origin.facts) entry(key, value);
    for (const std::string& note : profile_.quality.notes()) entry("note", note);
    for (const std::string& note : notes_) entry("note", note);
    output_.write("]}]}");
  }

  void write_track(const Track& track, const Thread& thread, const Event& event) {
    std::string name = thread_label(thread);
    if (name.empty() || several_events_) name = name.empty() ? event.name : fmt::format("{} ({})", name, event.name);
    // Track ids must differ, but a thread has a track for each of its names and events.
    const int32_t tid = std::max(thread.tid, 0);
    const uint32_t earlier = tracks_of_thread_[tid]++;
    const bool is_main = thread.tid == thread.pid && earlier == 0;
    output_.print(R"({{"name":{},"processName":{},"isMainThread":{},"pid":"{}","tid":"{}{}","processType":"default",)"
                  R"("processStartupTime":0,"processShutdownTime":null,"registerTime":0,"unregisterTime":null,)"
                  R"("pausedRanges":[],"markers":{{"data":[],"name":[],"startTime":[],"endTime":[],"phase":[],)"
                  R"("category":[],"length":0}},)",
                  json_string(name), json_string(is_main || thread.process_name.empty() ? name : thread.process_name),
                  is_main, std::max(thread.pid, 0), tid, earlier == 0 ? "" : fmt::format(".{}", earlier));
    firefox::ThreadTables tables(profile_, options_, homes_, libraries_);
    write_samples(track, event, tables);
    tables.write(output_);
    if (tables.dropped_a_line()) dropped_a_line_ = true;
    output_.write("}");
  }

  void write_samples(const Track& track, const Event& event, firefox::ThreadTables& tables) {
    const auto measure = summary_.measure(track.event, options_);
    Columns columns(output_, "samples", track.rows);
    columns.add("stack", [&](const Track::Row& row) { return tables.add(row.stack); });
    columns.add("time", [&](const Track::Row& row) { return since_start(row); });
    // Without this the viewer draws a thread as busy all through its sleep.
    if (event.is_time() && event.name != WallTime::kEvent && details_.saw(DroppedDetails::kTimes)) {
      const bool runs = event.name != Event::kWaiting;
      columns.add("threadCPUDelta", [&](const Track::Row& row) { return runs ? row.weight.period : 0; });
    }
    if (measure == &Weight::period && event.is_time()) {
      columns.add("weight", [](const Track::Row& row) { return milliseconds(row.weight.period); });
      output_.write(R"("weightType":"tracing-ms",)");
    } else {
      const bool bytes = measure == &Weight::period && event.unit == "bytes";
      columns.add("weight", [&](const Track::Row& row) { return row.weight.*measure; });
      output_.print(R"("weightType":"{}",)", bytes ? "bytes" : "samples");
      if (measure == &Weight::period && !bytes && mislabelled_ != track.event) {
        mislabelled_ = track.event;
        notes_.push_back(fmt::format(
            "What the Firefox Profiler calls samples is the sum of {} here; --weight samples counts samples.",
            event.name));
      }
    }
    columns.end();
  }

  void write_libraries() {
    output_.write(R"("libs":[)");
    const char* separator = "";
    for (const ModuleId id : libraries_.keys()) {
      const Module& module = profile_[id];
      output_.print(R"({0}{{"name":{1},"debugName":{1},"path":{2},"debugPath":{2},"arch":{3},"breakpadId":"",)"
                    R"("codeId":{4}}})",
                    std::exchange(separator, ","), json_string(module.name()), json_string(module.path),
                    json_string(profile_.origin.fact("architecture")),
                    module.build_id.empty() ? "null" : json_string(module.build_id));
    }
    output_.write("]}\n");
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  EventSummary summary_;
  DroppedDetails details_{DroppedDetails::kCpus | DroppedDetails::kPayloads};
  Tracks tracks_;
  uint64_t start_ = UINT64_MAX;
  bool several_events_ = false;
  bool dropped_a_line_ = false;
  std::optional<EventId> mislabelled_;
  std::vector<FunctionId> homes_;
  Numbering<ModuleId> libraries_;
  absl::flat_hash_map<int32_t, uint32_t> tracks_of_thread_;
  std::vector<std::string> notes_;
};

}  // namespace

const Writer firefox_writer{"firefox", Writer::make<FirefoxExporter>};

}  // namespace stipple
