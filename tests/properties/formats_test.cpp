// What holds for random profiles in every format that Stipple both writes and reads. The seeds are fixed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "fuzz/targets/targets.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

struct Format {
  std::string name;
  bool keeps_names = true;  // Otherwise they are in binaries, which are not here.
  bool streams = true;      // Otherwise its samples mean nothing without its end.
  bool is_text = false;     // Nothing marks the end of a sample, so a cut may leave a part of the last.
};

void PrintTo(const Format& format, std::ostream* stream) { *stream << format.name; }

LoadedProfile random_profile(unsigned seed, int stacks) {
  constexpr std::array kFrames{"main",
                               "run(int, char**)",
                               "operator->",
                               "/lib/c.so!malloc",
                               "größe",
                               "f 2",
                               "/lib/c.so!a::b<c>()",
                               "/opt/my app (new)/app!work",
                               "0xylophone",
                               "deadbeef"};
  std::mt19937 random(seed);
  LoadedProfile made;
  for (int i = 0; i < stacks; ++i) {
    std::string frames = "start";
    for (size_t depth = 1 + random() % 6; depth > 0; --depth) (frames += ";") += kFrames[random() % kFrames.size()];
    if (random() % 4 == 0) frames += ";[kernel.kallsyms]!do_syscall_64";
    made.add_samples(frames, 1 + random() % 3);
  }
  return made;
}

LoadedProfile read_contents(std::string_view contents) {
  const Descriptor file = file_in_memory(as_bytes(contents));
  return LoadedProfile::read(fmt::format("/proc/self/fd/{}", file.get()));
}

class EveryFormat : public testing::TestWithParam<Format> {
 protected:
  std::string written(const LoadedProfile& made) const {
    const Sandbox box;
    made.write(GetParam().name, box.path("file"));
    return box.read("file");
  }

  // The samples by their stack's names or, failing those, its depth.
  static Counts stacks_of(const LoadedProfile& loaded) {
    Counts counts;
    for (const auto& [stack, count] : loaded.by_stack()) {
      // Folded stacks have their thread at the root.
      const std::string frames = stack.starts_with("app;") ? stack.substr(4) : stack;
      counts[GetParam().keeps_names ? frames : std::to_string(std::ranges::count(frames, ';'))] += count;
    }
    return counts;
  }

  // Checks that a cut file has the first samples of `whole`, and no others.
  static void expect_prefix(const LoadedProfile& cut, const LoadedProfile& whole) {
    ASSERT_LE(cut.samples.size(), whole.samples.size());
    for (size_t i = 0; i < cut.samples.size(); ++i) {
      const Sample& sample = cut.samples[i];
      const Sample& same = whole.samples[i];
      if (GetParam().is_text && i + 1 == cut.samples.size()) {
        EXPECT_LE(sample.count, same.count);
        return;
      }
      EXPECT_EQ(std::tie(sample.time, sample.count, sample.period), std::tie(same.time, same.count, same.period));
      if (GetParam().streams) {
        EXPECT_EQ(cut.text_of(sample.stack), whole.text_of(same.stack));
      }
    }
  }
};

TEST_P(EveryFormat, GivesBackTheStacksThatWentIn) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const LoadedProfile made = random_profile(seed, 50);
    EXPECT_EQ(stacks_of(read_contents(written(made))), stacks_of(made)) << "seed " << seed;
  }
}

TEST_P(EveryFormat, ASecondTripChangesNothing) {
  for (unsigned seed = 20; seed < 30; ++seed) {
    const LoadedProfile once = read_contents(written(random_profile(seed, 50)));
    const LoadedProfile twice = read_contents(written(once));
    EXPECT_EQ(twice.by_stack(), once.by_stack()) << "seed " << seed;
    EXPECT_EQ(twice.by_event(), once.by_event()) << "seed " << seed;
  }
}

TEST_P(EveryFormat, AnyCutReadsAsAPrefixOfTheWhole) {
  const std::string bytes = written(random_profile(1, 4));
  const LoadedProfile whole = read_contents(bytes);
  size_t most = 0;
  // The start of a first line, such as "app 100", may be a whole file of another format.
  for (size_t size = GetParam().is_text ? bytes.find('\n') : 0; size < bytes.size(); ++size) {
    SCOPED_TRACE(fmt::format("the first {} bytes of {}", size, bytes.size()));
    try {
      const LoadedProfile cut = read_contents(bytes.substr(0, size));
      expect_prefix(cut, whole);
      most = std::max(most, cut.samples.size());
    } catch (const Error& error) {
      // One sample of text may not yet tell its format.
      EXPECT_LE(most, GetParam().is_text ? 1U : 0U) << error.what();
    }
  }
  EXPECT_GE(most + 1, whole.samples.size());
}

INSTANTIATE_TEST_SUITE_P(
    Property, EveryFormat,
    testing::Values(Format{"stipple"}, Format{.name = "pprof", .streams = false},
                    Format{.name = "folded", .is_text = true}, Format{.name = "perf-script", .is_text = true},
                    Format{.name = "perf", .keeps_names = false}, Format{.name = "pmclog", .keeps_names = false}),
    [](const auto& one) { return one.param.name == "perf-script" ? "perf_script" : one.param.name; });

}  // namespace
}  // namespace stipple::test
