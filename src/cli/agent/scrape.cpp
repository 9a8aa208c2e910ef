#include "cli/agent/scrape.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/printed_text.h"
#include "formats/merger.h"
#include "formats/pprof/writer.h"
#include "formats/row_copier.h"

namespace stipple::agent {
namespace {

// Passes on the samples of busy CPUs, as those of an event with Go's name for it.
class CpuTime final : public SampleSink {
 public:
  CpuTime(const Profile& source, Profile& target, SampleSink& next)
      : source_(source), target_(target), rows_(source, target), next_(next) {}

  void add(const Sample& sample) override {
    if (source_[sample.thread].pid == 0) return;
    next_.add({.period = sample.period,
               .count = sample.count,
               .stack = rows_.stack(sample.stack),
               .thread = target_.intern(source_[sample.thread])});
    total_ += Weight::of(sample);
  }

  // Where the rate has changed, it has the mean.
  Event event() const {
    const uint64_t frequency = total_.samples == 0 ? source_.events().front().frequency
                                                   : kSecond / std::min(kSecond, total_.period / total_.samples);
    return {"cpu", std::string(Event::kNanoseconds), frequency};
  }

 private:
  const Profile& source_;
  Profile& target_;
  RowCopier rows_;
  SampleSink& next_;
  Weight total_;
};

}  // namespace

std::string scrape(const Store& store, Progress& progress, uint64_t span) {
  const uint64_t since = now(CLOCK_REALTIME);
  if (!progress.wait_for(now() + span)) throw Error("the agent is stopping");
  std::vector<ProfileFile> files;
  for (const std::string& path : store.files_since(since)) files.push_back({path, true});

  return printed_text([&](Output& output) {
    Profile merged;
    Profile served;
    const auto exporter = pprof_writer.create(served, {}, output);
    CpuTime samples(merged, served, *exporter);
    Merger(merged).read(files, {since, since + span}, {}, samples);
    served.append(samples.event());
    served.origin = {.start_time = since, .end_time = since + span, .start_date = since};
    if (const uint64_t lost = merged.quality.total(Shortfall::kLost)) {
      served.quality.note(fmt::format("The files that this is from lost {}.", count_of(lost, "sample")));
    }
    exporter->finish();
  });
}

}  // namespace stipple::agent
