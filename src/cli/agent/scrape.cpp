#include "cli/agent/scrape.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/printed_text.h"
#include "formats/pprof/writer.h"
#include "formats/read_profile.h"
#include "formats/row_copier.h"

namespace stipple::agent {
namespace {

// Passes on the samples that busy CPUs had between two times, as those of an event with Go's name for it.
class CpuTime final : private SampleSink {
 public:
  CpuTime(uint64_t since, uint64_t until, Profile& target, SampleSink& next)
      : since_(since), until_(until), target_(target), next_(next) {}

  void read(const Descriptor& file) {
    source_ = Profile();
    rows_.emplace(source_, target_);
    read_profile(file.path(), {}, source_, *this);
    const uint64_t covered =
        std::clamp(source_.origin.end_time, since_, until_) - std::clamp(source_.origin.start_time, since_, until_);
    if (covered == 0) return;
    if (covered_ == 0) target_.origin.start_date = source_.origin.start_date + (since_ - source_.origin.start_time);
    covered_ += covered;
    lost_ += source_.quality.total(Shortfall::kLost);
  }

  // Describes the event, and what the samples lack.
  void finish() {
    if (covered_ == 0) throw Error("the agent could not record during that time");
    // Where the rate has changed, this is the mean.
    const uint64_t frequency = total_.samples == 0 ? source_.events().front().frequency
                                                   : kSecond / std::min(kSecond, total_.period / total_.samples);
    target_.append(Event{"cpu", std::string(Event::kNanoseconds), frequency});
    if (lost_ != 0)
      target_.quality.note(fmt::format("The files that this is from lost {}.", count_of(lost_, "sample")));
    if (covered_ < until_ - since_) {
      target_.quality.note(
          fmt::format("The agent could not record for {:.3f} s.", to_seconds(until_ - since_ - covered_)));
    }
  }

 private:
  void add(const Sample& sample) override {
    if (sample.time < since_ || sample.time >= until_ || source_[sample.thread].pid == 0) return;
    next_.add({.period = sample.period,
               .count = sample.count,
               .stack = rows_->stack(sample.stack),
               .thread = target_.intern(source_[sample.thread])});
    total_ += Weight::of(sample);
  }

  uint64_t since_;
  uint64_t until_;
  Profile& target_;
  SampleSink& next_;
  Profile source_;  // The file that is being read.
  std::optional<RowCopier> rows_;
  Weight total_;
  uint64_t covered_ = 0;
  uint64_t lost_ = 0;
};

}  // namespace

std::string scrape(Progress& progress, uint64_t span, const std::function<bool()>& is_wanted) {
  const uint64_t since = now();
  const std::vector<Progress::File> files = progress.wait_for(since + span, is_wanted);
  return printed_text([&](Output& output) {
    Profile served;
    served.origin = {.start_time = since, .end_time = since + span};
    const auto exporter = pprof_writer.create(served, {}, output);
    CpuTime samples(since, since + span, served, *exporter);
    for (const Progress::File& file : files) samples.read(*file);
    samples.finish();
    exporter->finish();
  });
}

}  // namespace stipple::agent
