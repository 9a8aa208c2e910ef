#include "formats/perf_script/writer.h"

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "formats/dropped_details.h"
#include "formats/given_stacks.h"

namespace stipple {
namespace {

// A folded file may count nanoseconds, and a record for each would fill the disk.
constexpr uint64_t kFreeRepeats = 10'000;
// Where a source gives periods too, its counts are of real samples, and the stacks that have more share this many.
constexpr uint64_t kAllowance = 1'000'000;

class ScriptExporter final : public Exporter {
 public:
  ScriptExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    details_.add(sample);
    const uint64_t most = sample.period == sample.count ? kFreeRepeats : std::max(kFreeRepeats, allowance_);
    const uint64_t records = sample.count <= most ? sample.count : 1;
    if (records > kFreeRepeats) allowance_ -= records;
    if (records < sample.count) merged_ += sample.count;
    const uint64_t weight = options_.weighting == ExportOptions::Weighting::kSamples ? sample.count : sample.period;
    for (uint64_t i = 0; i < records; ++i) {
      write_heading(sample, weight / records + (i < weight % records ? 1 : 0));
      profile_.for_each_frame(sample.stack, [&](FrameId frame) {
        if (options_.inlined_frames || !profile_.function_of(frame).inlined) output_.write(text_of(frame));
      });
      output_.write("\n");
    }
  }

  std::vector<std::string> finish() override {
    std::vector<std::string> notes = details_.notes(profile_);
    if (merged_ > 0) {
      notes.push_back(
          fmt::format("The heaviest stacks, with {}, are too many to repeat: their periods hold, their counts do not.",
                      count_of(merged_, "sample")));
    }
    return notes;
  }

 private:
  template <class Id, class Make>
  static const std::string& remember(std::vector<std::string>& texts, Id id, Make make) {
    if (index_of(id) >= texts.size()) texts.resize(index_of(id) + 1);
    std::string& text = texts[index_of(id)];
    if (text.empty()) text = make();
    return text;
  }

  void write_heading(const Sample& sample, uint64_t period) {
    output_.write(remember(threads_, sample.thread, [&] {
      const Thread& thread = profile_[sample.thread];
      const std::string_view name = trim(thread.name);
      const std::string shown = name.empty() ? fmt::format(":{}", thread.tid) : printable(name);
      return thread.pid == kUnknownId ? fmt::format("{} {:5} ", shown, thread.tid)
                                      : fmt::format("{} {:5}/{:<5} ", shown, thread.pid, thread.tid);
    }));
    if (sample.cpu != kUnknownCpu) output_.print("[{:03}] ", sample.cpu);
    output_.print("{:5}.{:09}: {:10} {}: \n", sample.time / kSecond, sample.time % kSecond, period,
                  remember(events_, sample.event, [&] {
                    std::string name = printable(profile_[sample.event].name);
                    std::ranges::replace(name, ' ', '_');
                    return name.empty() ? "samples" : name;
                  }));
  }

  const std::string& text_of(FrameId id) {
    return remember(frames_, id, [&] {
      const Frame& frame = profile_[id];
      const Function& function = profile_[frame.function];
      const std::string_view path = profile_[function.module].path;
      std::string text = fmt::format("\t{:16x} {}", frame.offset.value, printable(function.name));
      // Readers strip one offset, so a name that has one of its own always gets another.
      const bool placed = function.start.value != 0 && function.start <= frame.offset;
      if (placed || function.name.find("+0x") != std::string::npos) {
        text += fmt::format("+{:#x}", placed ? frame.offset - function.start : 0);
      }
      text += fmt::format(" ({})\n", function.inlined ? "inlined" : printable(path.empty() ? kUnknownName : path));
      if (frame.line != 0) {
        text += fmt::format("  {}:{}\n", function.source.empty() ? "??" : printable(function.source), frame.line);
      }
      return text;
    });
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  std::vector<std::string> threads_;
  std::vector<std::string> events_;
  std::vector<std::string> frames_;
  uint64_t allowance_ = kAllowance;
  uint64_t merged_ = 0;
  DroppedDetails details_{DroppedDetails::kPayloads};
};

}  // namespace

const Writer perf_script_writer{"perf-script", Writer::make<ScriptExporter>};

}  // namespace stipple
