#include "cli/top/browse.h"

#include "base/clock.h"
#include "cli/top/explorer.h"
#include "record/signals.h"

namespace stipple::top {
namespace {

struct Tallies final : SampleSink {
  explicit Tallies(bool by_cpu) : stacks(true, by_cpu) {}

  void add(const Sample& sample) override {
    stacks.add(sample);
    code.add(sample);
  }

  Tally stacks;
  CodeTally code;
};

}  // namespace

void browse(ProfileInput& input, View first, const std::vector<std::string>& source_directories) {
  Tallies tallies(has_key(first.keys, Key::kCpu));
  input.read(&tallies);
  const Profile& profile = input.profile();
  const uint64_t samples = input.totals().samples();
  Snapshot snapshot{.details = &tallies.code, .verdict = judge(profile.quality, samples)};
  snapshot.take_rows(profile, tallies.stacks);

  {
    Screen screen;
    Explorer explorer(screen, profile, std::move(first),
                      {.code = input.code(), .source_directories = source_directories});
    explorer.show(std::move(snapshot),
                  fmt::format("{} file{}", input.format(), input.matched() < samples ? ", filtered" : ""));
    while (!explorer.has_quit()) {
      explorer.draw();
      explorer.press(screen.next_key(kSecond));
    }
  }
  if (const int signal = Screen::ending_signal()) die_of(signal);
}

}  // namespace stipple::top
