// Records real programs in containers that `unshare` makes.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "capture/perf_event.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

// ./build NAME DIR [FLAGS] makes DIR/app, whose NAME_outer() calls NAME_work() in DIR/libwork.so, which spends argv[1]
// seconds in the static NAME_inner(). The program touches argv[2], if there is one, as it starts.
constexpr std::string_view kBuildScript = R"sh(set -e
name=$1 dir=$2; shift 2; mkdir -p $dir
cc="gcc -O2 -w -fomit-frame-pointer -I $SOURCE/examples/workloads -include burn.h"
$cc "$@" -shared -fPIC -o $dir/libwork.so -x c - <<END
static NOINLINE void ${name}_inner(double seconds) { BURN(seconds); }
void ${name}_work(double seconds) { ${name}_inner(seconds); KEEP_FRAME(); }
END
$cc "$@" -o $dir/app -x c - -L $dir -lwork -Wl,-rpath,/mnt <<END
#include <stdio.h>
#include <stdlib.h>
void ${name}_work(double);
NOINLINE void ${name}_outer(double seconds) { ${name}_work(seconds); KEEP_FRAME(); }
int main(int count, char** words) { if (count > 2) fopen(words[2], "w"); ${name}_outer(atof(words[1])); return 0; }
END
)sh";

// ./contain DIR SCRIPT runs SCRIPT in new user, mount and PID namespaces, with a copy of DIR in a /mnt that goes when
// they do.
constexpr std::string_view kContainScript = R"sh(
exec unshare -Urmpf --kill-child --mount-proc bash -ec "mount -t tmpfs none /mnt; cp -r $1/. /mnt; $2"
)sh";

class Contained : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
    sandbox.write("build", kBuildScript);
    sandbox.write("contain", kContainScript);
    sandbox.write("await", "for i in $(seq 3000); do [ -e $1 ] && exit; sleep 0.02; done; exit 1\n");
    sandbox.output("chmod 755 .. build contain await; chmod 777 .; ./build red red");
    if (const Outcome outcome = sandbox.run(as_user() + " ./contain red true"); outcome.status != 0) {
      GTEST_SKIP() << "an ordinary user cannot make namespaces here: " << outcome.err;
    }
  }

  static std::string as_user() {
    return geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups env -u XDG_CACHE_HOME HOME=/nowhere"
                          : "";
  }

  // Runs `script`, which must succeed, and reads the profile.stipple that it leaves.
  LoadedProfile record(std::string_view script) const {
    sandbox.output(script);
    return LoadedProfile::read(sandbox.path("profile.stipple"));
  }
  LoadedProfile record_as_user(std::string_view script) const {
    return record(fmt::format("cp $(command -v stipple) .; {} PATH=$PWD:/usr/bin:/usr/sbin:/bin bash -ec {}",
                              geteuid() == 0 ? as_user() : "env", shell_quoted(script)));
  }

  Sandbox sandbox;
};

// Succeeds if many samples have `frames` on their stack, and every stack with the last of them is whole and has all.
inline ::testing::AssertionResult has_whole(const LoadedProfile& profile, const std::string& frames) {
  constexpr uint64_t kMany = 50;
  const std::string last = frames.substr(frames.rfind(';'));
  uint64_t whole = 0;
  for (const auto& [stack, samples] : profile.by_stack()) {
    if (stack.find(last) == std::string::npos) continue;
    if (!stack.starts_with("_start;") || stack.find(frames) == std::string::npos) {
      return ::testing::AssertionFailure() << samples << " samples have the stack " << stack;
    }
    whole += samples;
  }
  if (whole >= kMany) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "too few in " << ::testing::PrintToString(profile.by_stack());
}

inline std::string frames_of(std::string_view name) { return fmt::format("main;{0}_outer;{0}_work;{0}_inner", name); }

}  // namespace stipple::test
