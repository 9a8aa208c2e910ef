#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "capture/perf_event.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::string_view kFindBuild = R"sh(
  build=$(dirname "$(command -v stipple)")
  setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
)sh";

// The copy is moved, so that no path of the build or of the prefix can be what makes it work.
constexpr std::string_view kBuildExample = R"sh(
  for part in program library; do cmake --install "$build" --component $part --prefix "$PWD/first" >/dev/null; done
  mv first usr
  cp -r usr/share/doc/stipple/examples/library example
  [[ ! -f main.cpp ]] || cp main.cpp example/hottest.cpp
  cmake -S example -B example/build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/usr" \
    -DCMAKE_CXX_COMPILER="$(setting CMAKE_CXX_COMPILER)" -DCMAKE_CXX_FLAGS="$(setting CMAKE_CXX_FLAGS) -Wall -Wextra -Werror"
  cmake --build example/build
)sh";

class Installed : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
  }
  void prepare(std::string_view script) const { sandbox.output(fmt::format("{}{}", kFindBuild, script)); }

  Sandbox sandbox;
};

TEST_F(Installed, ThePackageProfilesOutsideTheCheckout) {
  if (!sandbox.has_program("dpkg-shlibdeps")) GTEST_SKIP() << "this needs Debian's dpkg-dev";
  prepare(R"sh(cpack --config "$build/CPackConfig.cmake" -B "$PWD"; dpkg-deb -x stipple_*.deb root)sh");
  const std::string depends = sandbox.output("dpkg-deb -f stipple_*.deb Depends");
  EXPECT_THAT(depends, HasSubstr("libc6"));
  const std::string linked = sandbox.output("readelf -d root/usr/bin/stipple");
  EXPECT_EQ(depends.find("libdw1") != depends.npos, linked.find("libdw.so") != linked.npos) << depends;
  EXPECT_THAT(sandbox.output("dpkg-deb -c libstipple-dev_*.deb"),
              AllOf(HasSubstr("/libstipple.a"), HasSubstr("/stipple-config.cmake"), HasSubstr("/stipple/stipple.h")));
  sandbox.output(R"sh(cd root/usr/share
    gzip -t man/man1/stipple.1.gz
    test -s bash-completion/completions/stipple -a -s zsh/vendor-completions/_stipple \
      -a -s fish/vendor_completions.d/stipple.fish -a -s doc/stipple/docs/installing.md \
      -a -x doc/stipple/examples/probes/idle.d \
      -a -s ../lib/systemd/system/stipple-agent.service)sh");
  const std::string dead_links = sandbox.output(R"sh(cd root/usr/share/doc/stipple
    grep -roP --include='*.md' '\]\(\K[^):#]+(?=[)#])' . | while IFS=: read -r page link; do
      [[ -e $(dirname "$page")/$link ]] || echo "$page: $link"
    done)sh");
  EXPECT_EQ(dead_links, "");

  const std::string report = sandbox.output(R"sh(
    gcc -O2 root/usr/share/doc/stipple/examples/workloads/shares.c -o shares
    installed() { env -i PATH="$PWD/root/usr/bin" HOME="$PWD" stipple "$@"; }
    installed record -- ./shares 0.5
    installed export --to html -o page.html; grep -q '</html>' page.html
    installed report --limit 3)sh");
  EXPECT_THAT(report, ContainsRegex("shares +half\n.*shares +third\n.*shares +fifth\n"));
}

TEST_F(Installed, TheExampleRecordsItselfAndReadsAnyProfile) {
  prepare(kBuildExample);
  EXPECT_THAT(sandbox.output("example/build/hottest"), ContainsRegex("^[0-9]{3} count_for\\(double\\)\n.*Verdict: "));
  sandbox.write("stacks.folded", "main;parse 30\nmain;print 12\n");
  EXPECT_THAT(sandbox.output("example/build/hottest stacks.folded"), StartsWith("30 parse\n12 print\nVerdict: "));
  sandbox.output(
      "mkdir folder; for name in a b; do stipple export --to stipple -o folder/$name.stipple stacks.folded; done");
  EXPECT_THAT(sandbox.output("example/build/hottest folder"), StartsWith("60 parse\n24 print\nVerdict: "));
  EXPECT_THAT(sandbox.run("example/build/hottest missing").err, HasSubstr("No such file"));

  const std::string others = sandbox.output(
      "nm -gC --defined-only $(find usr -name libstipple.a) | awk 'NF > 2 && $3 !~ /^stipple::api::/' | head");
  EXPECT_EQ(others, "");
}

TEST_F(Installed, ARecordingLeavesItsProgramAsItWas) {
  sandbox.write("main.cpp", R"cpp(
#include <stipple/stipple.h>
#include <sys/resource.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>
    using namespace stipple::api;
    volatile sig_atomic_t caught[NSIG];
    long descriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }
    void nap() { usleep(200000); }
    int main() {
      for (const int number : {SIGINT, SIGCHLD, SIGPIPE}) signal(number, [](int got) { caught[got] = caught[got] + 1; });
      rlimit limit{};
      getrlimit(RLIMIT_NOFILE, &limit);
      limit.rlim_cur = 200;
      setrlimit(RLIMIT_NOFILE, &limit);
      const long before = descriptors();
      { Recording abandoned("first.stipple"); }
      Recording recording("second.stipple", {499, "", true});
      for (const int number : {SIGINT, SIGPIPE}) kill(getpid(), number);
      std::thread(nap).join();
      unlink("second.stipple");
      const Summary summary = recording.stop();
      getrlimit(RLIMIT_NOFILE, &limit);
      std::cout << caught[SIGINT] << caught[SIGPIPE] << caught[SIGCHLD] << ' ' << limit.rlim_cur << ' '
                << descriptors() - before << '\n';

      uint64_t napped = 0;
      const Summary read = read_profile("second.stipple", [&](const Sample& sample) {
        if (sample.event == "waiting" && sample.thread == "stipple") std::cout << "the recorder's own wait\n";
        for (const Frame& frame : sample.stack) napped += frame.function == "nap()" ? sample.period : 0;
      });
      std::cout << (read.samples == summary.samples) << (napped > 190000000) << ' '
                << read_profile("first.stipple", {}).format << '\n';
      try {
        recording.stop();
      } catch (const std::runtime_error& error) {
        std::cout << error.what() << '\n';
      }
      for (const char* path : {"/dev/full", "nowhere/file"}) {
        try {
          Recording(path).stop();
        } catch (const std::runtime_error&) {
          std::cout << "refused\n";
        }
      }
    })cpp");
  prepare(kBuildExample);
  EXPECT_EQ(sandbox.output("example/build/hottest"),
            "110 200 0\n11 stipple\nthis recording has already been stopped\nrefused\nrefused\n");
}

TEST_F(Installed, TheLibraryNamesTheLimitThatStopsIt) {
  sandbox.write("main.cpp", R"cpp(
#include <stipple/stipple.h>
#include <sys/resource.h>
#include <iostream>
    int main(int, char** words) try {
      const rlimit descriptors{std::stoul(words[1]), std::stoul(words[1])};
      setrlimit(RLIMIT_NOFILE, &descriptors);
      stipple::api::Recording("self.stipple").stop();
    } catch (const std::runtime_error& error) {
      std::cout << error.what() << '\n';
    })cpp");
  prepare(kBuildExample);
  const std::string errors = sandbox.output("for n in $(seq 4 12); do example/build/hottest $n; done");
  for (const std::string_view line : split(trim(errors), '\n')) {
    EXPECT_THAT(std::string(line), HasSubstr("any open files"));
    EXPECT_THAT(std::string(line), testing::Not(HasSubstr("sysfs")));
  }
  EXPECT_THAT(sandbox.output("prlimit --stack=64000000 --data=32000000 example/build/hottest 500"),
              testing::StartsWith("cannot start a thread"));
}

}  // namespace
}  // namespace stipple::test
