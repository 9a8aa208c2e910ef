// Real runtimes, on the programs in runtimes/. Each program states its own truth.
#include <fmt/core.h>

#include "record/runtimes.h"
#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// Whether some frames of a stack start with these names, in this order.
StackTest in_order(const std::vector<std::string>& names) {
  return [names](std::string_view stack) {
    size_t position = 0;
    for (const std::string& name : names) {
      position = stack.find(";" + name, position);
      if (position++ == std::string_view::npos) return false;
    }
    return !has("[truncated]")(stack);
  };
}

// Succeeds if many samples are in `function`, and at least 95% of them have one of the `right` stacks.
::testing::AssertionResult mostly(const LoadedProfile& profile, std::string_view function,
                                  const std::vector<StackTest>& right) {
  const auto inside = [&](std::string_view stack) { return stack.find(fmt::format(";{}", function)) != stack.npos; };
  const uint64_t all = count(profile, inside);
  const uint64_t good = count(profile, [&](std::string_view stack) {
    return inside(stack) && std::ranges::any_of(right, [&](const StackTest& test) { return test(stack); });
  });
  if (all >= 30 && good * 100 >= all * 95) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << good << " of " << all << ": " << ::testing::PrintToString(profile.by_stack());
}

class Runtimes : public Recording {
 protected:
  // $P is the folder of programs, and the runtimes that setup.sh fetched come first on PATH.
  static std::string with_runtimes(std::string_view script) {
    return fmt::format(
        "P=$SOURCE/tests/recording/runtimes; R=$(dirname $(command -v stipple))/runtimes\n"
        "export PATH=$R/go/bin:$R/python/bin:$PATH GOFLAGS=-buildvcs=false GOCACHE=$R/go-cache CC=gcc "
        "CGO_ENABLED=1\n{}",
        script);
  }
  bool can_run(std::string_view script) const { return sandbox.run(with_runtimes(script)).status == 0; }
  // Also removes the perf maps that the job has left.
  LoadedProfile run(std::string_view script) const {
    LoadedProfile profile = record(with_runtimes(script));
    for (const Thread& thread : profile.profile.threads()) unlink(fmt::format("/tmp/perf-{}.map", thread.pid).c_str());
    return profile;
  }
};

#define SKIP_UNLESS(script) \
  if (!can_run(script)) GTEST_SKIP() << "this fails here: " << (script)

constexpr const char* kNewPython = "python3 -X perf -c 'import os, sys; os.unlink(f\"/tmp/perf-{os.getpid()}.map\")'";

TEST_F(Runtimes, NodeHasItsHotFunctionUnderItsCallers) {
  SKIP_UNLESS("node --version");
  const auto profile = run("stipple record -- node --no-turbo-inlining $P/shares.js both 1");
  const StackTest first = in_order({"node::Start", "repeat ", "both ", "first ", "hot "});
  const StackTest second = in_order({"node::Start", "repeat ", "both ", "second ", "hot "});
  EXPECT_TRUE(mostly(profile, "hot ", {first, second}));
  EXPECT_GT(percent(profile, first), 2 * percent(profile, second));
  EXPECT_GT(percent(profile, second), 10);
  EXPECT_LT(percent(profile, has("[truncated]")), 3);
  if (!sandbox.output("node --version").starts_with("v20.")) return;
  EXPECT_EQ(sandbox.output("ls"), "profile.stipple\n");
}

TEST_F(Runtimes, NodeStacksCrossBuiltinsAndNativeCode) {
  SKIP_UNLESS("node --version");
  EXPECT_TRUE(mostly(run("stipple record -- node --no-turbo-inlining $P/shares.js sorting 0.4"), "hot ",
                     {in_order({"node::Start", "sorting ", "compare ", "hot "})}));
  EXPECT_TRUE(mostly(run("stipple record -- node --no-turbo-inlining $P/shares.js hashing 0.3"), "PKCS5_PBKDF2_HMAC",
                     {in_order({"node::Start", "hashing ", "pbkdf2Sync ", "PKCS5_PBKDF2_HMAC"})}));
}

TEST_F(Runtimes, NodesInterpreterKeepsTheFunctionThatItRuns) {
  SKIP_UNLESS("nm $(command -v node) | grep -c Builtins_AddHandler");
  const auto profile = run("stipple record -- node --no-opt --no-sparkplug $P/shares.js both 1");
  // Which handlers the timer meets depends on the processor. Nearly all the work under both() is hot()'s.
  EXPECT_TRUE(mostly(profile, "both ", {in_order({"node::Start", "both ", "hot "})}));
  EXPECT_GT(percent(profile, in_order({"node::Start", "both ", "hot ", "Builtins_"})), 40);
  EXPECT_EQ(count(profile, in_order({"hot ", "Builtins_JumpLoopHandler", "Builtins_AddHandler"})), 0);
}

TEST_F(Runtimes, NodeLeftAloneShowsAsJit) {
  SKIP_UNLESS("node --version");
  const auto profile = run("stipple record --runtimes none -- node $P/shares.js both 0.5");
  EXPECT_GT(percent(profile, in_order({"node::Start", "[jit];"})), 40);
  EXPECT_GT(profile.profile.quality[Counter::kUnnamedAnonymous], 100);
}

class Java : public Runtimes, public ::testing::WithParamInterface<std::pair<const char*, const char*>> {};

TEST_P(Java, HasItsHotMethodUnderItsCallers) {
  SKIP_UNLESS("javac -d . $P/Shares.java");
  const auto profile =
      run(fmt::format("stipple record {} -XX:CompileCommand=dontinline,Shares::* Shares", GetParam().second) +
          (std::string_view(GetParam().first) == "interpreted" ? " both 12" : " both 150"));
  const StackTest first = in_order({"JavaMain", "Shares.main;Shares.first;Shares.hot;"});
  const StackTest second = in_order({"JavaMain", "Shares.main;Shares.second;Shares.hot;"});
  EXPECT_TRUE(mostly(profile, "Shares.hot", {first, second}));
  EXPECT_GT(percent(profile, first), 2 * percent(profile, second));
  EXPECT_GT(percent(profile, second), 10);
}

INSTANTIATE_TEST_SUITE_P(Runtimes, Java,
                         ::testing::Values(std::pair("set_up", "-- java"), std::pair("interpreted", "-- java -Xint"),
                                           std::pair("without_frame_pointers", "--runtimes none -- java")),
                         [](const auto& mode) { return mode.param.first; });

TEST_F(Runtimes, JavaStacksCrossIntoNativeCode) {
  SKIP_UNLESS("javac -d . $P/Shares.java");
  EXPECT_TRUE(
      mostly(run("stipple record -- java Shares packing 100"), "deflate;",
             {in_order({"JavaMain", "Shares.main;Shares.packing;java.util.zip.Deflater.deflate;", "deflate;"})}));
}

TEST_F(Runtimes, PythonHasItsHotFunctionUnderItsCallers) {
  SKIP_UNLESS(kNewPython);
  const auto profile = run("stipple record -- python3 $P/shares.py both 0.6");
  const StackTest first = in_order({"Py_RunMain;", "py::repeat:", "py::both:", "py::first:", "py::hot:"});
  const StackTest second = in_order({"Py_RunMain;", "py::repeat:", "py::both:", "py::second:", "py::hot:"});
  EXPECT_TRUE(mostly(profile, "py::hot:", {first, second}));
  EXPECT_GT(percent(profile, first), 2 * percent(profile, second));
  EXPECT_GT(percent(profile, second), 10);
}

TEST_F(Runtimes, PythonStacksCrossNativeCodeAndForks) {
  SKIP_UNLESS(kNewPython);
  EXPECT_TRUE(mostly(run("stipple record -- python3 $P/shares.py sorting 0.2"), "py::hot:",
                     {in_order({"Py_RunMain;", "py::sorting:", "builtin_sorted", "py::key:", "py::hot:"})}));
  EXPECT_TRUE(mostly(run("stipple record -- python3 $P/shares.py forking 0.2"),
                     "py::hot:", {in_order({"Py_RunMain;", "py::forking:", "py::repeat:", "py::both:", "py::hot:"})}));
}

class Go : public Runtimes, public ::testing::WithParamInterface<std::pair<const char*, const char*>> {};

TEST_P(Go, HasWholeGoroutineStacks) {
  SKIP_UNLESS(fmt::format("{} -o app $P/shares.go", GetParam().second));
  const auto profile = run("stipple record -- ./app both");
  const StackTest first = in_order({"runtime.goexit;", "main.first;main.hot;"});
  const StackTest second = in_order({"runtime.goexit;", "main.second;main.hot;"});
  EXPECT_TRUE(mostly(profile, "main.hot", {first, second}));
  EXPECT_GT(percent(profile, first), 2 * percent(profile, second));
  EXPECT_GT(percent(profile, second), 10);
  EXPECT_LT(percent(profile, has("[truncated]")), 3);
  EXPECT_TRUE(mostly(run("stipple record -- ./app timing"), "time.now",
                     {in_order({"runtime.goexit;runtime.main;main.main;main.timing;time.Now;"})}));
}

TEST_P(Go, SignalHandlersAreMarkedAsCut) {
  SKIP_UNLESS(fmt::format("{} -o app $P/shares.go", GetParam().second));
  const auto profile = run("stipple record -- ./app faults");
  EXPECT_GT(count(profile, has("runtime.sigtramp")), 0);
  EXPECT_EQ(count(profile, has("[truncated];runtime.sigtramp")), count(profile, has("runtime.sigtramp")));
}

INSTANTIATE_TEST_SUITE_P(Runtimes, Go,
                         ::testing::Values(std::pair("plain", "go build"),
                                           std::pair("stripped", "go build -ldflags='-s -w'"),
                                           std::pair("debians_stripped", "/usr/bin/go build -ldflags='-s -w'")),
                         [](const auto& build) { return build.param.first; });

TEST_F(Runtimes, GoStacksCrossCgoInBothDirections) {
  SKIP_UNLESS("test -x $R/go/bin/go && go build -o app $P/cgo.go");
  const auto profile = run("stipple record -- ./app");
  EXPECT_TRUE(
      mostly(profile, "c_hot",
             {in_order({"runtime.goexit;runtime.main;main.main;main.caller;", "runtime.cgocall;", "c_outer;c_hot;"})}));
  EXPECT_TRUE(
      mostly(profile, "main.goHot",
             {in_order({"runtime.goexit;runtime.main;main.main;main.back;", "runtime.cgocallback;", "main.goHot;"})}));
  // Without the kernel's chain, the callers are out of reach, and none is made up.
  const auto alone = run("strip app; stipple record --runtimes none -- ./app");
  EXPECT_GT(count(alone, has("[truncated];runtime.asmcgocall")), 30);
  EXPECT_TRUE(mostly(alone, "main.goHot", {in_order({"runtime.goexit;runtime.main;main.main;main.back;"})}));
}

TEST_F(Runtimes, RustHasWholeStacks) {
  SKIP_UNLESS("rustc -O -o app $P/shares.rs");
  const auto profile = run("stipple record -- ./app");
  const StackTest first = in_order({"_start;", "shares::main;shares::first;shares::hot;"});
  const StackTest second = in_order({"shares::second;shares::hot;"});
  EXPECT_TRUE(mostly(profile, "shares::hot", {first, second}));
  EXPECT_GT(percent(profile, second), 10);
}

TEST_F(Runtimes, AStaticMuslProgramHasWholeStacks) {
  SKIP_UNLESS("musl-gcc -O2 -static -o app $SOURCE/examples/workloads/callbacks.c");
  const auto profile = run("stipple record -- ./app");
  EXPECT_LT(percent(profile, has("[truncated]")), 2);
  EXPECT_GT(percent(profile, in_order({"main;hot;"})), 20);
  EXPECT_GT(percent(profile, in_order({"thread_main;hot;"})), 20);
  EXPECT_GT(percent(profile, in_order({"main;sorting;", "compare;hot;"})), 20);
  EXPECT_LT(percent(run("strip app; stipple record -- ./app"), has("[truncated]")), 2);
}

TEST_F(Runtimes, AStackThatMakecontextBeganIsWhole) {
  EXPECT_TRUE(always_under(run("stipple record -- coroutine"), "coroutine", "hot"));
}

TEST_F(Runtimes, RecordSaysWhatItSwitchesOnAndKeepsWhatTheUserSet) {
  const Outcome outcome = sandbox.run(
      "NODE_OPTIONS=--mine PYTHONPERFSUPPORT=0 stipple record --runtimes all -- printenv NODE_OPTIONS "
      "PYTHONPERFSUPPORT JAVA_TOOL_OPTIONS DOTNET_PerfMapEnabled");
  EXPECT_EQ(
      outcome.out,
      "--perf-basic-prof-only-functions --interpreted-frames-native-stack --mine\n0\n-XX:+PreserveFramePointer\n1\n");
  EXPECT_THAT(outcome.err, HasSubstr("For Node.js, the command got NODE_OPTIONS="));
  EXPECT_THAT(outcome.err, Not(HasSubstr("PYTHONPERFSUPPORT")));
}

TEST_F(Runtimes, OtherCommandsAndThoseItIsToldToSpareKeepTheirEnvironment) {
  EXPECT_EQ(sandbox.output("stipple record -q -- env | grep -v ^_="), sandbox.output("env | grep -v ^_="));
  EXPECT_EQ(sandbox.output("NODE_OPTIONS=x stipple record -q --runtimes none -- sh -c 'echo node $NODE_OPTIONS'"),
            "node x\n");
  const Outcome wrong = sandbox.run("stipple record --runtimes ruby -- true");
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("not 'ruby'"));
}

TEST(DetectRuntimes, LooksThroughWrappersAndScripts) {
  const Sandbox sandbox;
  EXPECT_THAT(detect_runtimes({"timeout", "5", "/opt/bin/python3.12", "x.py"}), ElementsAre("python"));
  EXPECT_THAT(detect_runtimes({"sh", "-c", "cd web&&node x.js"}), ElementsAre("node"));
  EXPECT_THAT(detect_runtimes({sandbox.write("a", "#!/bin/sh\n# not node\nexec \"$HOME/bin/java\" A\n")}),
              ElementsAre("java"));
  EXPECT_THAT(detect_runtimes({sandbox.write("b", "#!/usr/bin/env python3\nnode = 1\n")}), ElementsAre("python"));
  EXPECT_THAT(detect_runtimes({"cc", "node.c", "java/x.c", "-o", "numa-node"}), IsEmpty());
}

}  // namespace
}  // namespace stipple::test
