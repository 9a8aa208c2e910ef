#include "contained.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using Files = Contained;

TEST_F(Files, OfAContainerAreNamedForAnyUserAndAfterItHasGone) {
  constexpr std::string_view kScript = "stipple record -q -- ./contain red '/mnt/app 0.5'";
  EXPECT_TRUE(has_whole(record_as_user(kScript), frames_of("red")));
  EXPECT_TRUE(has_whole(record(kScript), frames_of("red")));
  EXPECT_THAT(sandbox.output("test ! -e /mnt/app; stipple report -n 1"), HasSubstr("red_inner"));
}

// The program sleeps until the recorder hands over only four times a second, and its library's first sample comes in
// the container's last moment.
TEST_F(Files, ThatAreFirstSampledAsTheContainerEndsAreNamed) {
  sandbox.output(R"(echo '#include <unistd.h>
      void red_work(double); int main() { usleep(900000); red_work(0.008); _exit(0); }' >late.c
      gcc late.c -o red/late -L red -lwork -Wl,-rpath,/mnt)");
  const LoadedProfile profile = record_as_user("stipple record -q -- ./contain red 'exec /mnt/late'");
  EXPECT_THAT(::testing::PrintToString(profile.by_stack()), HasSubstr("main;red_work;red_inner"));
}

TEST_F(Files, OfShortProcessesAreFoundThroughTheirParents) {
  const LoadedProfile profile =
      record_as_user("stipple record -q -- ./contain red 'for i in $(seq 100); do /mnt/app 0.003; done; sleep 0.6'");
  EXPECT_TRUE(has_whole(profile, frames_of("red")));
}

TEST_F(Files, ThatOneContainerTookAlongAreNamedInTheNext) {
  const LoadedProfile profile = record_as_user(
      "stipple record -q -- bash -c 'sleep 0.6; ./contain red \"/mnt/app 0.004\"; sleep 0.6; "
      "./contain red \"/mnt/app 0.5\"'");
  EXPECT_TRUE(has_whole(profile, frames_of("red")));
}

// Each tmpfs counts its inodes from the same number, and /proc/PID/maps has no build ids.
TEST_F(Files, OfRunningContainersAreToldApartAtTheSamePathAndInode) {
  sandbox.output("./build blue blue");
  const LoadedProfile profile = record_as_user(R"(
      ./contain red '/mnt/app 60 red.pid; :' & red=$!
      ./contain blue '/mnt/app 60 blue.pid; :' & blue=$!
      trap 'kill -9 $red $blue' EXIT
      ./await red.pid; ./await blue.pid
      child() { tr -d ' ' </proc/$1/task/$1/children; }
      stipple record -q -p $(child $(child $red)),$(child $(child $blue)) -d 2)");
  EXPECT_TRUE(has_whole(profile, frames_of("red")));
  EXPECT_TRUE(has_whole(profile, frames_of("blue")));
}

TEST_F(Files, InAChrootAreFoundFromTheStartAndWhenAttaching) {
  const std::string enter = R"(./contain red 'mkdir -p /mnt/mnt /mnt/usr; cp red/* /mnt/mnt; mount --rbind /usr /mnt/usr
                                              cp -P /lib /lib64 /mnt; exec chroot /mnt /mnt/app )";
  EXPECT_TRUE(has_whole(record_as_user("stipple record -q -- " + enter + "0.5'"), frames_of("red")));
  EXPECT_TRUE(has_whole(record_as_user(enter + R"(60 /ready' & trap "kill -9 $!" EXIT
      until read -r pid </proc/$!/task/$!/children; [ -n "$pid" ]; do sleep 0.02; done
      ./await /proc/$pid/root/ready; stipple record -q -p $pid -d 1.5)"),
                        frames_of("red")));
}

TEST_F(Files, UseTheContainersDebugFiles) {
  sandbox.output(R"(cd red; objcopy --only-keep-debug libwork.so work.debug; strip libwork.so
                    objcopy --add-gnu-debuglink work.debug libwork.so)");
  EXPECT_TRUE(has_whole(record_as_user("stipple record -q -- ./contain red '/mnt/app 0.5'"), frames_of("red")));
}

TEST_F(Files, ThatAreReplacedWhileTheyRunKeepTheirOwnNames) {
  for (const char* flags : {"", "-Wl,--build-id=none"}) {
    sandbox.output(fmt::format("rm -rf run started; ./build red red {0}; ./build blue blue {0}", flags));
    const LoadedProfile profile = record_as_user(R"(cp -r red run; export LD_LIBRARY_PATH=run
        stipple record -q -- bash -c 'run/app 0.5 started & ./await started; sleep 0.4; rm run/*; cp blue/* run
                                      run/app 0.5; rm run/*; wait')");
    EXPECT_TRUE(has_whole(profile, frames_of("red"))) << flags;
    EXPECT_TRUE(has_whole(profile, frames_of("blue"))) << flags;
  }
}

TEST_F(Files, ThatAreOverwrittenInPlaceKeepTheirOwnNames) {
  for (const char* flags : {"", "-Wl,--build-id=none"}) {
    sandbox.output(fmt::format("rm -rf run; ./build red red {0}; ./build blue blue {0}", flags));
    const LoadedProfile profile = record_as_user(R"(cp -r red run; export LD_LIBRARY_PATH=run
        stipple record -q -- bash -c 'run/app 0.5; cp blue/* run; run/app 0.5; : >run/app; : >run/libwork.so')");
    EXPECT_TRUE(has_whole(profile, frames_of("red"))) << flags;
    EXPECT_TRUE(has_whole(profile, frames_of("blue"))) << flags;
  }
}

constexpr std::string_view kAttachToDeleted = R"(cp -r red run; LD_LIBRARY_PATH=run run/app 60 started &
    trap "kill $!" EXIT; ./await started; rm run/*; cp blue/* run; stipple record -q -p $! -d 1.5)";

TEST_F(Files, ThatWereDeletedEarlierAreWholeForRoot) {
  if (sandbox.run("cat /proc/$$/map_files/$(ls /proc/$$/map_files | head -1) >/dev/null").status != 0) {
    GTEST_SKIP() << "only root may open /proc/PID/map_files";
  }
  sandbox.output("./build blue blue");
  EXPECT_TRUE(has_whole(record(kAttachToDeleted), frames_of("red")));
}

TEST_F(Files, ThatWereDeletedEarlierAreReadFromMemoryForAUser) {
  if (read_number("/proc/sys/kernel/yama/ptrace_scope") > 0) GTEST_SKIP() << "Yama forbids reading a sibling's memory";
  for (const char* style : {"gnu", "sysv"}) {
    sandbox.output(fmt::format("rm -rf run started; ./build blue blue; ./build red red -Wl,--hash-style={}", style));
    // The static function's name was never loaded.
    EXPECT_TRUE(has_whole(record_as_user(kAttachToDeleted), "main;red_outer;red_work;libwork.so+0x")) << style;
  }
}

TEST_F(Contained, StippleRecordsACommandAndAProcess) {
  EXPECT_TRUE(has_whole(record_as_user("./contain red 'stipple record -q -- /mnt/app 0.5'"), frames_of("red")));
  EXPECT_TRUE(has_whole(record_as_user("./contain red '/mnt/app 60 up & ./await up; stipple record -q -p $! -d 1.5'"),
                        frames_of("red")));
}

TEST_F(Contained, StippleTakesNothingFromAnotherNamespacesProc) {
  const std::string unshare = "LD_LIBRARY_PATH=red unshare -Urpf ";
  EXPECT_TRUE(has_whole(record_as_user(unshare + "stipple record -q -- red/app 0.5"), frames_of("red")));
  const Outcome outcome = sandbox.run(unshare + "stipple record -p 1 -d 0.1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("/proc is not that of this PID namespace"));
}

}  // namespace
}  // namespace stipple::test
