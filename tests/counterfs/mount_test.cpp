#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "capture/perf_event.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;

class Mounted : public ::testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0 || access("/dev/fuse", R_OK | W_OK) != 0) GTEST_SKIP() << "it needs root and /dev/fuse";
    if (KernelSupport::probe().refusal != 0) GTEST_SKIP() << "the kernel refuses perf events";
  }

  // Runs `script` while the files are mounted on fs/, and checks that a signal then unmounts them.
  std::string with_mount(std::string_view flags, std::string_view script) const {
    return sandbox.output(fmt::format(R"(
      mkdir fs; stipple counterfs fs --timer {} 2> log & server=$!; trap 'kill $server; cat log >&2' EXIT
      await 'test -e fs/enable'
      {}
      trap - EXIT; kill $server; wait $server; rmdir fs)",
                                      flags, script));
  }

  Sandbox sandbox;
};

TEST_F(Mounted, EnableRecordsToAFileAgainAndAgain) {
  EXPECT_EQ(with_mount("-o out -- shares 0.3", R"(
    cat fs/cpu_type; echo; ls fs | xargs; echo 0 > fs/timer/enabled || echo refused
    setpriv --reuid 65534 cat fs/enable || echo private
    for run in 1 2; do echo 1 > fs/enable; await 'grep -q 0 fs/enable'; done)"),
            "timer\nbacktrace_depth buffer buffer_size buffer_watershed cookies cpu_buffer_size cpu_type dump enable "
            "pointer_size stats timer\nrefused\nprivate\n");
  EXPECT_THAT(sandbox.output("stipple export --to folded out"), HasSubstr(";main;half"));
  EXPECT_THAT(sandbox.output("stipple export --to folded out.old"), HasSubstr(";main;half"));
}

TEST_F(Mounted, TheBufferAndTheCookiesAreAProfile) {
  const std::string received = with_mount("-o out -- shares 100", R"(
    echo 16 > fs/backtrace_depth; exec 3< fs/buffer
    fails() { ! "$@"; }; fails head -c 8 <&3; fails cat fs/buffer; fails timeout 0.2 dd bs=1M count=1 <&3
    total() { cat fs/stats/cpu*/sample_received | jq -s add; }
    echo 1 > fs/enable; await '(( $(total) > 100 ))'
    echo > fs/dump; dd bs=1M count=1 <&3 > stream
    dd bs=1M count=1 <&3 >> stream & echo 0 > fs/enable; wait $!
    cp fs/cookies .; total; exec 3<&-)");
  const auto stream = LoadedProfile::read(sandbox.path("stream"), {.cookies = sandbox.path("cookies")});
  const auto file = LoadedProfile::read(sandbox.path("out"));
  EXPECT_EQ(stream.sample_count(), file.sample_count());
  EXPECT_EQ(std::stoul(received), file.sample_count() + file.profile.quality.total(Shortfall::kLost));
  const Counts stacks = file.by_stack();
  const auto& most = *std::ranges::max_element(stacks, {}, &Counts::value_type::second);
  EXPECT_THAT(most.first, HasSubstr("main;half"));
  EXPECT_EQ(stream.by_stack()[most.first], most.second);
}

TEST_F(Mounted, SamplesThatMissTheStreamAreTold) {
  with_mount("-o out -- shares 0.5", R"(
    echo 100 > fs/buffer_size; echo 10 > fs/buffer_watershed; exec 3< fs/buffer
    echo 1 > fs/enable; await 'grep -q 0 fs/enable'; dd bs=800 count=1 <&3 > stream; exec 3<&-)");
  const auto stream = LoadedProfile::read(sandbox.path("stream"));
  EXPECT_THAT(stream.profile.quality.notes(),
              ::testing::Contains(HasSubstr("does not tell of samples that were lost")));
  EXPECT_THAT(sandbox.read("log"), ::testing::ContainsRegex("the stream lacks [0-9]{3} samples"));
}

TEST_F(Mounted, AKilledRecorderIsTold) {
  with_mount("-o out -- sh -c 'until test -f go; do sleep 0.05; done; kill -KILL $PPID'",
             "echo 1 > fs/enable; touch go; await 'grep -q 0 fs/enable'");
  EXPECT_THAT(sandbox.read("log"), HasSubstr("the recorder was killed"));
}

TEST_F(Mounted, AFailedStartIsExplained) {
  EXPECT_EQ(with_mount("-o out -- no-such-program", "! echo 1 > fs/enable; cat fs/enable"), "0\n");
  EXPECT_THAT(sandbox.read("log"), HasSubstr("cannot enable: cannot run no-such-program"));
}

TEST(Mount, WhatItWouldHideIsRefused) {
  const Sandbox sandbox;
  sandbox.output("mkdir fs; ln -s fs link");
  for (const std::string flags : {"-o fs/out -- true", "-o $PWD/link/out -- true", "-o out -- ./fs/program"}) {
    const Outcome outcome = sandbox.run("timeout 20 stipple counterfs fs/ " + flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr("the mount on fs/ would hide"));
  }
}

}  // namespace
}  // namespace stipple::test
