#include "counterfs/hardware.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace stipple::counterfs {
namespace {

// The kernel does not tell how many counters there are. Each kind of processor has at least these.
constexpr size_t kIntelCounters = 4;
constexpr size_t kOtherCounters = 6;

struct S390Model {
  std::array<std::string_view, 2> types;
  std::string_view name;
};
constexpr auto kS390Models = std::to_array<S390Model>({
    {{"2097", "2098"}, "z10"},
    {{"2817", "2818"}, "z196"},
    {{"2827", "2828"}, "zEC12"},
    {{"2964", "2965"}, "z13"},
    {{"3906", "3907"}, "z14"},
    {{"8561", "8562"}, "z15"},
    {{"3931", "3932"}, "z16"},
    {{"9175", "9176"}, "z17"},
});

// Those that OProfile has event tables for, under the kernel's name for them.
constexpr auto kIntelModels =
    std::to_array<std::string_view>({"westmere", "sandybridge", "ivybridge", "haswell", "broadwell", "skylake"});

Hardware s390(const Machine& machine, std::string_view sysinfo) {
  const auto interval = machine.interval_limits();
  for (std::string_view line : split(sysinfo, '\n')) {
    if (!interval || machine.pmu("cpum_sf") == nullptr || take_word(line) != "Type:") continue;
    for (const auto& [types, name] : kS390Models) {
      if (std::ranges::count(types, trim(line)) == 0) continue;
      return {Hardware::Driver::kS390, "s390/" + std::string(name), 1, false, false, *interval};
    }
  }
  return {};
}

}  // namespace

Hardware Hardware::of(const Machine& machine, std::string_view sysinfo) {
  if (machine.pmu("cpum_sf") != nullptr || machine.pmu("cpum_cf") != nullptr) return s390(machine, sysinfo);
  const auto cores = machine.cores();
  if (cores.empty()) return {};
  if (const auto model = cores.front()->capability("pmu_name")) {
    return {Driver::kIntel, "i386/" + (std::ranges::count(kIntelModels, *model) > 0 ? *model : "arch_perfmon"),
            kIntelCounters};
  }
  if (!cores.front()->has_term("umask")) return {Driver::kRawEvents, "arm/armv8-pmuv3", kOtherCounters};
  const Pmu* ops = machine.pmu("ibs_op");
  return {Driver::kAmd, "x86-64/generic", kOtherCounters, ops != nullptr && machine.pmu("ibs_fetch") != nullptr,
          ops != nullptr && ops->has_term("cnt_ctl")};
}

}  // namespace stipple::counterfs
