#include "recorded.h"

#include <fmt/core.h>

#include "capture/cgroup.h"
#include "capture/perf_event.h"

namespace stipple::test {

StackTest has(std::string_view frames) {
  return [part = fmt::format(";{};", frames)](std::string_view stack) { return stack.find(part) != stack.npos; };
}

void Recording::SetUp() {
  if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
    GTEST_SKIP() << support.explain_refusal();
  }
}

LoadedProfile Recording::record(std::string_view script) const {
  sandbox.output(script);
  return LoadedProfile::read(sandbox.path("profile.stipple"));
}

void Recording::build(std::string_view source, std::string_view compiler) const {
  sandbox.write("app.c", fmt::format("#define _GNU_SOURCE\n#include \"burn.h\"\n{}", source));
  sandbox.output(fmt::format("{} -w -I $SOURCE/examples/workloads app.c -o app", compiler));
}

std::string Recording::as_ordinary_user() const {
  sandbox.output("cp $(command -v stipple shares) .; chmod 755 ..; chmod 777 .");
  return geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups env -u XDG_CACHE_HOME HOME=/nowhere" : "";
}

uint64_t count(const LoadedProfile& profile, const StackTest& test) {
  uint64_t total = 0;
  for (const auto& [stack, samples] : profile.by_stack()) total += test(";" + stack + ";") ? samples : 0;
  return total;
}

double percent(const LoadedProfile& profile, const StackTest& test) {
  return 100.0 * static_cast<double>(count(profile, test)) / static_cast<double>(profile.sample_count());
}

::testing::AssertionResult always_under(const LoadedProfile& profile, std::string_view callers,
                                        std::string_view function) {
  constexpr uint64_t kMany = 20;
  const StackTest right = has(fmt::format("{};{}", callers, function));
  for (const auto& [text, samples] : profile.by_stack()) {
    const std::string stack = ";" + text + ";";
    if (has(function)(stack) && (!right(stack) || has("[truncated]")(stack))) {
      return ::testing::AssertionFailure() << samples << " samples have the stack " << text;
    }
  }
  if (count(profile, right) >= kMany) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "too few in " << ::testing::PrintToString(profile.by_stack());
}

bool may_sample_kernel() { return geteuid() == 0 && KernelSupport::probe().may_sample_cpus; }
bool may_make_cgroups() { return may_sample_kernel() && JobCgroup::create() != nullptr; }

}  // namespace stipple::test
