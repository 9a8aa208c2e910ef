// What Stipple creates is its owner's alone, and no path that others chose leads it astray.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "base/file.h"
#include "capture/perf_event.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;

class Files : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
    sandbox.write("app.c", R"(long clock(void);
      static inline __attribute__((always_inline)) void inner(void) { for (volatile int i = 0; i < 999999; ++i) {} }
      int main(void) { while (clock() < 50000) inner(); })");
  }

  // Puts a pipe in the place of `name`, which no command may then open.
  void expect_unopened(const std::string& name, std::string_view commands) const {
    sandbox.output(fmt::format("rm -f {0}; mkdir -p $(dirname {0}); mkfifo {0}", name));
    const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    ASSERT_GE(inotify_add_watch(watch.get(), sandbox.path(name).c_str(), IN_CLOSE), 0);
    sandbox.output(fmt::format("timeout 60 bash -ec {}", shell_quoted(commands)));
    std::array<char, 4096> events;
    EXPECT_EQ(read(watch.get(), events.data(), events.size()), -1) << name << " was opened";
  }

  Sandbox sandbox;
};

constexpr std::string_view kRecordAndRead =
    "stipple record ./app; stipple report; stipple annotate; stipple archive -o archived; stipple view -o page";

TEST_F(Files, ThatAreCreatedArePrivateUnderAnyUmask) {
  EXPECT_EQ(sandbox.output(R"sh(gcc -O1 -g app.c -o app; mkdir all; cd all; umask 0
    unset XDG_CACHE_HOME BROWSER DISPLAY WAYLAND_DISPLAY; export HOME=$PWD TMPDIR=$PWD
    {
      stipple record ../app; stipple record ../app; stipple archive -o archived; stipple view
      stipple export --to perf -o perf.data; stipple stat -o counts true; stipple ocount -f ocounts true
      stipple probe -qn 'BEGIN { exit(0) }' -o probed; stipple pmcstat -R profile.stipple -G graph -F calls -o text
      stipple operf ../app; stipple operf ../app; stipple opreport -o reported; stipple opannotate -s -o source/copies
      stipple agent -p $$ -d 0.1
      # This leads to no server, but makes the library set up its cache.
      strip ../app; DEBUGINFOD_URLS=file://$PWD/absent stipple report
    } >/dev/null
    ls -d .cache/debuginfod_client oprofile_data/samples/previous profiles source/copies >/dev/null
    find . -mindepth 1 -path './.cache/debuginfod_client/*' -prune -o -perm /077 -print)sh"),
            "");
}

TEST_F(Files, ThatAnotherUserPlantedAreNotWrittenThrough) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  sandbox.write("precious", "kept");
  sandbox.output("ln -s precious link; ln -s absent dangling; mkfifo pipe; chown -h 65534 link dangling pipe");
  for (const char* name : {"link", "dangling", "pipe"}) {
    for (const char* command : {"record -o {} true", "probe -qn 'BEGIN {{ trace(1); exit(0) }}' -o {}"}) {
      const Outcome outcome = sandbox.run("timeout 60 stipple " + fmt::format(fmt::runtime(command), name));
      EXPECT_EQ(outcome.status, 1) << command;
      EXPECT_THAT(outcome.err, HasSubstr("another user's")) << command;
    }
  }
  EXPECT_EQ(sandbox.output("cat precious; echo; ls"), "kept\napp.c\ndangling\nlink\npipe\nprecious\n");
}

TEST_F(Files, ThatABinaryNamesMayBePipes) {
  sandbox.output("gcc -O1 -g -gsplit-dwarf app.c -o app");
  expect_unopened("app.dwo", kRecordAndRead);
  expect_unopened("app.dwp", kRecordAndRead);
  sandbox.output("gcc -O1 -g app.c -o app; cp app twin; dwz -m $PWD/common app twin");
  expect_unopened("common", kRecordAndRead);
  sandbox.output("gcc -O1 -g app.c -o app");
  expect_unopened("app.c", kRecordAndRead);
  sandbox.output("objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink app.debug app");
  expect_unopened("app.debug", kRecordAndRead);
}

TEST_F(Files, ThatARecordingNamesMayBePipes) {
  sandbox.output(R"(gcc -O1 -g app.c -o app; stipple record ./app
    for format in perf pprof pmclog perf-script; do stipple export --to $format -o $format; done
    mkdir folder; cp perf folder/data; cp profile.stipple folder/one.stipple)");
  expect_unopened("app",
                  "for file in profile.stipple perf pprof pmclog perf-script; do stipple annotate ./$file; done");
  expect_unopened("folder/two.stipple", "stipple report folder; rm folder/one.stipple");
  expect_unopened("folder/kcore_dir/kallsyms", "stipple report folder");
}

TEST_F(Files, OfTheKernelAndEndlessOnesAreNoSource) {
  EXPECT_TRUE(open_regular_file(sandbox.path("app.c")));
  for (const char* path : {"/proc/self/maps", "/sys/devices/system/cpu/online", "/dev/null", "/"}) {
    EXPECT_FALSE(open_regular_file(path)) << path;
  }
  sandbox.output("gcc -O1 -g app.c -o app; stipple record ./app");
  EXPECT_THAT(sandbox.output("stipple annotate -s"), HasSubstr("999999"));
  for (const char* change : {"truncate -s 1T app.c", "ln -sf /sys/devices/system/cpu/online app.c"}) {
    EXPECT_THAT(sandbox.output(fmt::format("{}; timeout 60 stipple annotate -s", change)),
                HasSubstr("app.c is not here"));
  }
}

TEST_F(Files, ThatAreNearlyAllHolesAreNoDebugFiles) {
  // Without a build id, a debug file is known by the checksum of all of it.
  sandbox.output(R"(gcc -O1 -g -Wl,--build-id=none app.c -o app
    objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink app.debug app)");
  const std::string_view report = "timeout -s KILL 60 stipple record ./app; timeout 60 stipple report --no-inline";
  EXPECT_THAT(sandbox.output(report), HasSubstr(" main\n"));
  sandbox.output("truncate -s 1T app.debug");
  EXPECT_THAT(sandbox.output(report), HasSubstr(" app+0x"));
}

TEST_F(Files, OfAnnotatedSourceStayInTheirFolder) {
  sandbox.output(R"(sed -i "1i #line 1 \"$(printf '../%.0s' {1..20})${PWD#/}/app.c\"" app.c; cp app.c before
    gcc -O1 -g app.c -o app; stipple operf ./app; stipple opannotate -s -o a/b; cmp app.c before)");
  EXPECT_EQ(sandbox.output(R"(find . -name 'app.c*' | sed "s|$PWD|/HERE|" | sort)"), "./a/b/HERE/app.c\n./app.c\n");
}

}  // namespace
}  // namespace stipple::test
