#include <fmt/core.h>

#include "recorded.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using Stacks = Recording;

constexpr std::string_view kChain = R"(
  NOINLINE void leaf(void) { for (volatile int i = 0; i < 1000000; ++i) {} }
  NOINLINE void inner(void) { leaf(); KEEP_FRAME(); }
  NOINLINE void outer(void) { while (thread_seconds() < 0.12) inner(); }
  int main(void) { outer(); KEEP_FRAME(); return 0; })";

std::string levels(int depth) {
  std::string text;
  for (int i = 0; i < depth; ++i) text += ";descend";
  return text;
}

TEST_F(Stacks, SharesAreTrue) {
  const auto profile = record("stipple record -e cpu-clock -- shares 2");
  EXPECT_NEAR(percent(profile, has("main;half")), 50, 4);
  EXPECT_NEAR(percent(profile, has("main;third")), 30, 4);
  EXPECT_NEAR(percent(profile, has("main;fifth")), 20, 4);
}

TEST_F(Stacks, AwkwardPlacesComeOutWhole) {
  const auto profile = record("stipple record -e cpu-clock -- awkward 0.1");
  EXPECT_LE(percent(profile, has("[truncated]")), 1);
  for (const char* place : {"via_vdso", "via_libc_leaf", "via_plt", "via_signal", "via_fork_and_noreturn"}) {
    EXPECT_TRUE(always_under(profile, "main", place));
  }
  EXPECT_TRUE(always_under(profile, "thread_main", "via_thread"));
  EXPECT_TRUE(always_under(profile, "main;via_fork_and_noreturn", "never_returns"));
  EXPECT_GT(count(profile, has("on_signal;spin")), 20);
  EXPECT_GT(count(profile, has("main;via_alloca;spin")), 20);
  EXPECT_GT(profile.by_leaf_module()["[vdso]"], 0);
}

TEST_F(Stacks, KernelFramesJoinUserFrames) {
  if (!may_sample_kernel()) GTEST_SKIP() << "this user may not sample the kernel";
  sandbox.output("stipple record -- awkward 0.05");
  EXPECT_THAT(sandbox.output("stipple export --to folded"),
              ::testing::ContainsRegex(";main;via_syscall;[^;]*read;[^ ]*;vfs_read_\\[k\\]"));
}

TEST_F(Stacks, AStackThatFitsTheWindowHasEveryFrame) {
  const auto profile = record("stipple record -- deep 100 0.5");
  EXPECT_TRUE(always_under(profile, "main;root_a" + levels(100), "leaf_a"));
  EXPECT_TRUE(always_under(profile, "main;root_b" + levels(100), "leaf_b"));
}

TEST_F(Stacks, ThousandsOfSmallFramesAreAllKept) {
  build(R"(
    NOINLINE void leaf(void) { BURN(0.1); }
    NOINLINE void descend(int depth) { depth > 1 ? descend(depth - 1) : leaf(); KEEP_FRAME(); }
    int main(void) { descend(3000); KEEP_FRAME(); return 0; })");
  EXPECT_TRUE(always_under(record("stipple record -- ./app"), "main" + levels(3000), "leaf"));
}

TEST_F(Stacks, ADeeperStackIsMarkedAndCountedAndNeverGuessed) {
  const auto profile = record("stipple record -- deep 600 0.3");
  const auto in_leaf = [](std::string_view stack) { return has("leaf_a")(stack) || has("leaf_b")(stack); };
  EXPECT_GT(count(profile, in_leaf), 100);
  EXPECT_EQ(count(profile, [&](auto stack) { return in_leaf(stack) && !stack.starts_with(";[truncated];descend;"); }),
            0);
  EXPECT_EQ(count(profile, has("[truncated]")), profile.profile.quality.total(Shortfall::kCut));
  EXPECT_GE(profile.profile.quality[Counter::kCutWindow], count(profile, in_leaf));
}

TEST_F(Stacks, UntouchedPagesCutOnlyTheFirstSamples) {
  // The first last until the recorder has had its turn, which takes a while on a busy machine.
  EXPECT_GE(percent(record("stipple record -e cpu-clock -- sparse 2"), has("main;holds_buffer;spin")), 80);
}

TEST_F(Stacks, ALibraryLoadedWhereAnotherWasHasItsOwnNames) {
  for (const char* name : {"first", "second"}) {
    sandbox.write("library.c", fmt::format("#include \"burn.h\"\nNOINLINE void {}(void) {{ BURN(0.1); }}", name));
    sandbox.output(fmt::format("gcc -O2 -shared -fPIC -I $SOURCE/examples/workloads library.c -o {}.so", name));
  }
  build(R"(
    #include <dlfcn.h>
    #include <stdio.h>
    #define USE(name) NOINLINE void use_##name(void) { \
      void* library = dlopen("./" #name ".so", RTLD_NOW); void (*run)(void) = dlsym(library, #name); \
      printf("%p\n", run); run(); dlclose(library); KEEP_FRAME(); }
    USE(first) USE(second)
    int main(void) { use_first(); use_second(); KEEP_FRAME(); return 0; })");
  const auto profile = record("stipple record -- ./app > addresses");
  ASSERT_EQ(sandbox.output("uniq addresses | wc -l"), "1\n");
  EXPECT_TRUE(always_under(profile, "main;use_first", "first"));
  EXPECT_TRUE(always_under(profile, "main;use_second", "second"));
}

TEST_F(Stacks, AnExceptionOnItsWayMakesUpNoCaller) {
  if (sandbox.output("uname -m") != "x86_64\n") GTEST_SKIP() << "the last steps are known on x86-64 alone";
  build(R"(struct Guard { NOINLINE ~Guard() { KEEP_FRAME(); } };
    extern "C" NOINLINE void thrower(int i) { if (i >= 0) throw 1; }
    extern "C" NOINLINE void middle(int i) { Guard guard; thrower(i); }
    extern "C" NOINLINE void catcher(int i) { try { middle(i); } catch (int) {} }
    int main() { for (int i = 0; i < 300000; i++) catcher(i); })",
        "g++ -x c++ -O2 -fno-reorder-blocks-and-partition");
  const auto profile = record("stipple record -e cpu-clock -F 5000 -- ./app");
  const uint64_t raising = count(profile, has("_Unwind_RaiseException"));
  EXPECT_GT(count(profile, has("main;catcher;middle;thrower;__cxa_throw;_Unwind_RaiseException")), raising / 2);
  EXPECT_EQ(count(profile, has("middle;_Unwind_RaiseException")), 0);
  EXPECT_EQ(count(profile, has("catcher;_Unwind_Resume")), 0);
}

TEST_F(Stacks, AThrowerThatIsJumpedToKeepsItsCallers) {
  build(R"(#include <unwind.h>
    struct _Unwind_Exception foreign;
    NOINLINE int jump(void) { return _Unwind_RaiseException(&foreign); }
    NOINLINE void search(void) { for (int i = 0; i < 300000; i++) jump(); KEEP_FRAME(); }
    int main(void) { search(); return 0; })");
  const auto profile = record("stipple record -e cpu-clock -- ./app");
  EXPECT_GT(count(profile, has("search;_Unwind_RaiseException")),
            count(profile, has("_Unwind_RaiseException")) * 3 / 4);
}

TEST_F(Stacks, ASignalStackNearTheThreadsIsAnotherStack) {
  build(R"(#include <signal.h>
    NOINLINE void handler(int number) { (void)number; BURN(0.3); }
    NOINLINE void interrupted(char* below) {
      stack_t stack = {below, 0, 1 << 16};
      struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
      for (int i = 0; i < 1 << 16; i++) below[i] = 0;
      sigaltstack(&stack, 0); sigaction(SIGUSR1, &action, 0); raise(SIGUSR1); KEEP_FRAME();
    }
    NOINLINE void grow(void) { volatile char room[1 << 19]; for (int i = sizeof room; i-- > 0;) room[i] = 0; }
    int main(void) { grow(); interrupted((char*)__builtin_frame_address(0) - (1 << 18)); })");
  const auto profile = record("stipple record -e cpu-clock -- ./app");
  EXPECT_GT(count(profile, has("handler")), 100);
  EXPECT_GE(profile.profile.quality[Counter::kCutOtherStack], count(profile, has("handler")));
}

TEST_F(Stacks, ExecStartsANewAddressSpace) {
  build(R"(
    #include <unistd.h>
    NOINLINE void before(void) { BURN(0.1); }
    int main(void) { before(); return execlp("shares", "shares", "0.3", NULL); })");
  const auto profile = record("stipple record -- ./app");
  EXPECT_TRUE(always_under(profile, "main", "before"));
  EXPECT_TRUE(always_under(profile, "main", "half"));
  EXPECT_THAT(sandbox.output("stipple export --to folded | grep half | cut -d';' -f1 | uniq"), "shares\n");
}

class Builds : public Recording, public ::testing::WithParamInterface<std::pair<const char*, const char*>> {};

TEST_P(Builds, HaveWholeStacks) {
  if (sandbox.run(fmt::format("echo 'int main(){{}}' | {} -x c - -o probe && ./probe", GetParam().second)).status !=
      0) {
    GTEST_SKIP() << "this machine cannot build or run with " << GetParam().second;
  }
  build(kChain, GetParam().second);
  EXPECT_TRUE(always_under(record("stipple record -- ./app"), "main;outer;inner", "leaf"));
}

INSTANTIATE_TEST_SUITE_P(
    Stacks, Builds,
    ::testing::Values(std::pair("pie", "gcc -O2 -pie -fPIE"), std::pair("fixed_address", "gcc -O2 -no-pie -fno-PIE"),
                      std::pair("static", "gcc -O2 -static"), std::pair("static_pie", "gcc -O2 -static-pie"),
                      std::pair("lld", "clang -O2 -fuse-ld=lld -Wno-unknown-attributes"),
                      std::pair("mold", "gcc -O2 -fuse-ld=mold"), std::pair("bits32", "gcc -O2 -m32"),
                      std::pair("debug_frame", "gcc -O2 -g -fno-asynchronous-unwind-tables"),
                      std::pair("frame_pointers", "gcc -O0 -fno-asynchronous-unwind-tables")),
    [](const auto& build) { return build.param.first; });

TEST_F(Stacks, LeadThroughTheVdsoOfA32BitProgram) {
  build(R"(
    #include <time.h>
    int main(void) { struct timespec time; while (clock() < 400000) clock_gettime(CLOCK_MONOTONIC, &time); })",
        "gcc -O2 -m32");
  const auto profile = record("stipple record -- ./app");
  EXPECT_GE(percent(profile, has("main")), 90);
  EXPECT_EQ(profile.profile.quality[Counter::kUnnamedNoBinary], 0);
}

TEST_F(Stacks, AStrippedFunctionIsOneRowAtItsStart) {
  build(kChain);
  const std::string start = sandbox.output("printf '%#x' 0x$(nm app | awk '/ leaf$/ { print $1 }'); strip app");
  const auto profile = record("stipple record -- ./app");
  const StackTest in_leaf = has("app+" + start);
  EXPECT_GE(percent(profile, in_leaf), 60);
  EXPECT_EQ(count(profile, [&](auto stack) { return in_leaf(stack) && has("[truncated]")(stack); }), 0);
  EXPECT_GE(profile.profile.quality[Counter::kUnnamedNoSymbol], count(profile, in_leaf));
}

TEST_F(Stacks, NamesComeFromASeparateDebugFile) {
  build(kChain, "gcc -O2 -g");
  sandbox.output("objcopy --only-keep-debug app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app");
  EXPECT_TRUE(always_under(record("stipple record -- ./app"), "main;outer;inner", "leaf"));
}

TEST_F(Stacks, CppNamesAreDemangledAndOutliveTheBinary) {
  build(R"(
    namespace space { template <class T> NOINLINE void work(T) { BURN(0.1); } }
    int main() { space::work(1); KEEP_FRAME(); })",
        "g++ -O2 -x c++");
  const std::string before = sandbox.output("stipple record -- ./app; stipple report");
  EXPECT_THAT(before, HasSubstr("space::work<int>(int)"));
  EXPECT_EQ(sandbox.output("rm app; stipple report"), before);
}

TEST_F(Stacks, NoStackBytesReachTheFile) {
  build(R"(
    #include <string.h>
    NOINLINE void hold(volatile char* secret) { BURN(0.1); }
    int main(void) { char noise[4096]; for (int i = 0; i < 4096; ++i) noise[i] = (i * 2654435761u * i) >> 13; hold(noise); })");
  const auto profile = record("stipple record -e cpu-clock:u -- ./app");
  for (const Sample& sample : profile.samples) EXPECT_TRUE(sample.payload.empty());
  EXPECT_GT(profile.sample_count(), 50);
  EXPECT_LT(sandbox.read("profile.stipple").size(), 4096);
}

}  // namespace
}  // namespace stipple::test
