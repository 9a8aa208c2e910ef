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

TEST_F(Files, UseTheContainersSymbolsWhereTheHostHasTheSameBuildStripped) {
  sandbox.output(R"(cp -r red host; strip host/*; cp -r host linked; cd linked
                    id=$(readelf -n libwork.so | grep -oP 'Build ID: \K.*'); mkdir -p debug/.build-id/${id:0:2}
                    cp ../red/libwork.so work.debug; ln -s /mnt/work.debug debug/.build-id/${id:0:2}/${id:2}.debug)");
  const std::string run = "mount --bind /mnt host; LD_LIBRARY_PATH=host host/app 0.5";
  EXPECT_TRUE(has_whole(record(fmt::format("stipple record -q -- ./contain red '{}'", run)), frames_of("red")));
  if (sandbox.run("test -d /usr/lib/debug").status != 0) GTEST_SKIP() << "there is no /usr/lib/debug to mount on";
  const LoadedProfile linked =
      record(fmt::format("stipple record -q -- ./contain linked 'mount --bind /mnt/debug /usr/lib/debug; {}'", run));
  EXPECT_THAT(::testing::PrintToString(linked.by_stack()), HasSubstr(";red_work;red_inner"));
}

TEST_F(Files, WithoutABuildIdGetNoLinesFromTheHostsFileAtTheirPath) {
  sandbox.output(R"(for name in inside outside; do mkdir $name
      echo "static inline void $name(void) { for (volatile long i = 0; i < 200000000; ++i) {} }
            int main(void) { $name(); }" | gcc -O2 -g -Wl,--build-id=none -o $name/app -x c -; done; sleep 0.05)");
  sandbox.output("stipple record -q -o own.stipple -- outside/app");
  EXPECT_THAT(sandbox.output("stipple export --to folded own.stipple"), HasSubstr(";main;outside_[i]"));
  sandbox.output("stipple record -q -- ./contain inside 'mount --bind /mnt outside; outside/app; sleep 0.3'");
  EXPECT_THAT(sandbox.output("stipple export --to folded"),
              ::testing::AllOf(HasSubstr(";main "), ::testing::Not(HasSubstr("outside_[i]"))));
}

// Each new overlay gets the device and inode numbers of the one before.
TEST_F(Files, OfAShortContainerNeverGetTheNamesOfTheOneBefore) {
  sandbox.output("./build red red -Wl,--build-id=none; ./build tan tan -Wl,--build-id=none");
  sandbox.write("overlay",
                R"(mkdir /mnt/low /mnt/up /mnt/work /mnt/all; cp $1/libwork.so /mnt/low; cp $1/app /mnt/low/app
      mount -t overlay none -o lowerdir=/mnt/low,upperdir=/mnt/up,workdir=/mnt/work /mnt/all || exit 9
      ln -s all/app /mnt/$1; LD_LIBRARY_PATH=/mnt/all /mnt/$1 $2)");
  if (sandbox.run("./contain red 'sh overlay red 0'").status == 9) GTEST_SKIP() << "no overlay can be mounted here";
  sandbox.output(R"(stipple record -q -- bash -c './contain red "sh overlay red 0.4"
                      for i in $(seq 10); do ./contain tan "sh overlay tan 0.01"; done')");
  const std::string stacks = sandbox.output("stipple export --to folded");
  EXPECT_THAT(stacks, HasSubstr("red_inner"));
  sandbox.output("rm profile.stipple");
  // While a container lasts, its short processes keep their names.
  sandbox.write(
      "loop",
      "sleep 0.7; sh overlay red 0; for i in $(seq 40); do LD_LIBRARY_PATH=/mnt/all /mnt/red 0.01; done; sleep 0.6");
  const LoadedProfile looped = record_as_user("stipple record -q -- ./contain red 'sh loop'");
  EXPECT_TRUE(has_whole(looped, frames_of("red")));
  EXPECT_EQ(looped.profile.quality[Counter::kUnnamedNoBinary], 0);
  EXPECT_THAT(stacks, ::testing::Not(::testing::ContainsRegex("(^|\n)tan;[^\n]*;red_")));
}

TEST_F(Files, AreFoundWhenTheMainThreadHasEnded) {
  sandbox.output(R"(echo '#include <dlfcn.h>
      #include <pthread.h>
      #include <unistd.h>
      void* run(void* unused) {
        usleep(100000);
        ((void (*)(double))dlsym(dlopen("/mnt/libwork.so", RTLD_NOW), "red_work"))(0.6);
        return 0;
      }
      int main() { pthread_t thread; pthread_create(&thread, 0, run, 0); pthread_exit(0); }' | gcc -o red/late -x c -)");
  const LoadedProfile profile = record_as_user("stipple record -q -- ./contain red '/mnt/late; :'");
  EXPECT_THAT(::testing::PrintToString(profile.by_stack()), HasSubstr(";run;red_work;red_inner"));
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
  EXPECT_THAT(sandbox
                  .run(as_user() +
                       " unshare -Urpf ./stipple record --wall -o wall -- sleep 0.3 2>&1 | xargs -d '\\n' | tr -s ' '")
                  .out,
              HasSubstr("this PID namespace's /proc"));
}

TEST_F(Contained, StippleKeepsTheKernelsTimeInATimeNamespace) {
  if (sandbox.run("unshare -UrTf --monotonic 1 true").status != 0) GTEST_SKIP() << "no time namespace can be made";
  for (const int offset : {100'000, -1}) {
    const LoadedProfile profile =
        record(fmt::format("unshare -UrTf --monotonic {} stipple record -q -- shares 0.1", offset));
    ASSERT_FALSE(profile.samples.empty());
    EXPECT_GT(profile.samples.front().time, profile.profile.origin.start_time) << offset;
    EXPECT_LT(profile.samples.back().time, profile.profile.origin.end_time) << offset;
  }
}

}  // namespace
}  // namespace stipple::test
