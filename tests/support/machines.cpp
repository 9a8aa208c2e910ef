#include "support/machines.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace stipple::test {
namespace {

// Each word is PATH=CONTENTS, and a later one replaces an earlier.
const std::string kIntelCore = R"(
  format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 format/inv=config:23
  format/cmask=config:24-31 format/offcore_rsp=config1:0-63 format/ldlat=config1:0-15
  events/cpu-cycles=event=0x3c events/instructions=event=0xc0 events/cache-misses=event=0x2e,umask=0x41
  events/mem-loads=event=0xcd,umask=0x1,ldlat=3 events/mem-stores=event=0xcd,umask=0x2
  type=4 caps/max_precise=3 caps/branches=32 )";
const std::string kGoldenCove =
    kIntelCore + "events/mem-loads-aux=event=0x03,umask=0x82 events/slots=event=0x00,umask=0x4 ";
const std::string kAmdCore = R"(
  format/event=config:0-7,32-35 format/umask=config:8-15 format/edge=config:18 format/cmask=config:24-31
  events/cpu-cycles=event=0x76 events/instructions=event=0xc0 type=4 caps/max_precise=0 )";
const std::string kArmCore = R"(
  format/event=config:0-15 format/long=config1:0 format/threshold=config1:5-16 caps/slots=0x00000004
  events/cpu_cycles=event=0x0011 events/inst_retired=event=0x0008 events/l1d_cache_refill=event=0x0003 )";
const std::string kCpumCf =
    "type=8 format/event=config:0-63 events/CPU_CYCLES=event=0x0000 events/L1I_DIR_WRITES=event=0x0002";

std::map<std::string, std::string> pmus_of(Model model) {
  switch (model) {
    case Model::kSapphireRapids:
      return {{"cpu", kGoldenCove + "caps/pmu_name=sapphire_rapids"},
              {"power",
               "type=9 cpumask=0,28 format/event=config:0-7 events/energy-pkg=event=0x02 "
               "events/energy-pkg.scale=2.3283064365386962890625e-10 events/energy-pkg.unit=Joules"}};
    case Model::kHaswell:
      return {{"cpu", kIntelCore + "caps/pmu_name=haswell events/mem-stores=event=0xd0,umask=0x82 "
                                   "format/in_tx=config:32 events/tx-abort=event=0xc9,umask=0x4"}};
    case Model::kAlderLake:
      return {{"cpu_core", kGoldenCove + "cpus=0-15 caps/pmu_name=alderlake_hybrid"},
              {"cpu_atom", kIntelCore + "type=10 cpus=16-23 caps/pmu_name=alderlake_hybrid "
                                        "events/mem-loads=event=0xd0,umask=0x5,ldlat=3 "
                                        "events/mem-stores=event=0xd0,umask=0x6"}};
    case Model::kZen3:
      return {{"cpu", kAmdCore},
              {"ibs_fetch", "type=10 format/rand_en=config:57"},
              {"ibs_op", "type=11 format/cnt_ctl=config:19"}};
    case Model::kZen5:
      return {{"cpu", kAmdCore + "caps/branches=16"},
              {"ibs_fetch", "type=10 format/rand_en=config:57 format/l3missonly=config:59 format/swfilt=config2:0"},
              {"ibs_op",
               "type=11 format/cnt_ctl=config:19 format/l3missonly=config:16 format/swfilt=config2:0 "
               "format/ldlat=config1:0-11 caps/ldlat=1 caps/zen4_ibs_extensions=1"}};
    case Model::kS390:
      return {{"cpum_cf", kCpumCf},
              {"cpum_sf",
               "type=4 format/event=config:0-63 events/SF_CYCLES_BASIC=event=0xb0000 "
               "events/SF_CYCLES_BASIC_DIAG=event=0xbd000"}};
    case Model::kS390Guest:
      return {{"cpum_cf", kCpumCf}};
    case Model::kArm:
      return {{"armv8_pmuv3_0", kArmCore + "type=8 cpus=0-3"}};
    case Model::kArmBigLittle:
      return {{"armv8_cortex_a53", kArmCore + "type=8 cpus=0-3"}, {"armv8_cortex_a72", kArmCore + "type=9 cpus=4-5"}};
    case Model::kNoPmu:
      break;
  }
  return {};
}

bool has(const perf_event_attr& attribute, uint64_t fields) { return (attribute.sample_type & fields) != 0; }
bool is_generic(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_HARDWARE || attribute.type == PERF_TYPE_HW_CACHE;
}
bool is_cycles(const perf_event_attr& attribute) {
  return attribute.type == PERF_TYPE_HARDWARE && (attribute.config & UINT32_MAX) == 0;
}

int answer_intel(const ScriptedKernel& kernel, const perf_event_attr& attribute, int cpu,
                 const std::vector<perf_event_attr>& group) {
  const uint64_t named = is_generic(attribute) ? attribute.config >> 32 : attribute.type;
  const bool on_atom = kernel.model == Model::kAlderLake && cpu >= 16;
  if ((named == 0 ? 4 : named) != (on_atom ? 10 : 4)) return ENOENT;
  if (attribute.type == PERF_TYPE_HARDWARE && (attribute.config & UINT32_MAX) == 7) return ENOENT;
  if (attribute.precise_ip > kernel.highest_precision) return EOPNOTSUPP;
  if (attribute.precise_ip > 0 && attribute.sample_period == 0) return EINVAL;
  if (group.size() >= 8) return EINVAL;
  if (kernel.model == Model::kHaswell) return 0;
  if (attribute.precise_ip == 3 && !attribute.freq && attribute.sample_period < 128) return EINVAL;
  if (on_atom || is_generic(attribute) || (attribute.config & 0xffff) != 0x1cd) return 0;
  const bool has_auxiliary = std::ranges::any_of(group, [](const auto& other) { return other.config == 0x8203; });
  if (has(attribute, PERF_SAMPLE_DATA_SRC) && !has_auxiliary) return ENODATA;
  return attribute.precise_ip == 3 ? EINVAL : 0;
}

int answer_amd(const ScriptedKernel& kernel, const perf_event_attr& attribute, int pid) {
  const bool zen5 = kernel.model == Model::kZen5;
  const bool is_ibs = attribute.type == 10 || attribute.type == 11;
  if (!is_ibs) {
    if (attribute.precise_ip == 0) return has(attribute, PERF_SAMPLE_BRANCH_STACK) && !zen5 ? EOPNOTSUPP : 0;
    if (attribute.precise_ip == 3) return EOPNOTSUPP;
    if (!is_cycles(attribute) && attribute.config != 0x76 && attribute.config != 0xc1) return ENOENT;
  }
  if (has(attribute, PERF_SAMPLE_BRANCH_STACK)) return EOPNOTSUPP;
  if (pid >= 0 && !kernel.ibs_follows_threads) return EINVAL;
  if (attribute.exclude_idle || attribute.exclude_host || attribute.exclude_guest) return EINVAL;
  const bool filters = attribute.exclude_user || attribute.exclude_kernel || attribute.exclude_hv;
  if (filters && (!zen5 || (attribute.config2 & 1) == 0)) return EINVAL;
  if ((attribute.sample_period != 0) == (is_ibs && (attribute.config & 0xffff) != 0)) return EINVAL;
  return !attribute.freq && attribute.sample_period < (attribute.type == 10 ? 0x10U : 0x90U) ? EINVAL : 0;
}

int answer_s390(const ScriptedKernel& kernel, const perf_event_attr& attribute) {
  if (attribute.sample_period == 0) {
    const bool is_usual = attribute.type == PERF_TYPE_HARDWARE && attribute.config <= 1;
    if (is_generic(attribute) && !is_usual) return ENOENT;
    return !is_usual && (attribute.exclude_kernel || attribute.exclude_hv) ? EOPNOTSUPP : 0;
  }
  const bool is_basic = is_cycles(attribute) || (attribute.type == 4 && attribute.config == 0xb0000);
  if (kernel.model == Model::kS390Guest || !is_basic) return ENOENT;
  if (has(attribute, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER |
                         PERF_SAMPLE_BRANCH_STACK)) {
    return EOPNOTSUPP;
  }
  return !attribute.freq && attribute.sample_period < 52080 ? EINVAL : 0;
}

}  // namespace

std::string write_sysfs(const Sandbox& sandbox, Model model, const std::string& directory) {
  std::map<std::string, std::string> pmus = pmus_of(model);
  pmus.insert({{"software", "type=1"}, {"tracepoint", "type=2"}, {"breakpoint", "type=5"}});
  for (auto& [name, files] : pmus) {
    std::ranges::replace(files, '\n', ' ');
    for (const std::string_view file : split(files, ' ')) {
      const size_t equals = file.find('=');
      sandbox.write(fmt::format("{}/{}/{}", directory, name, file.substr(0, equals)),
                    std::string(file.substr(equals + 1)) + "\n");
    }
  }
  if (model == Model::kS390) {
    sandbox.write(directory + "/service_levels",
                  "CPU-MF: Counter facility: version=3.5 authorization=002f\n"
                  "CPU-MF: Sampling facility: min_rate=18228 max_rate=170650536 cpu_speed=5208\n");
  }
  return sandbox.path(directory);
}

int ScriptedKernel::answer(const perf_event_attr& attribute, int pid, int cpu,
                           const std::vector<perf_event_attr>& group) const {
  if (has(attribute, PERF_SAMPLE_WEIGHT_STRUCT) && (!has_weight_struct || has(attribute, PERF_SAMPLE_WEIGHT))) {
    return EINVAL;
  }
  if (!privileged && (pid < 0 || !attribute.exclude_kernel || has(attribute, PERF_SAMPLE_PHYS_ADDR))) return EACCES;
  if (!privileged && has(attribute, PERF_SAMPLE_BRANCH_STACK) && !attribute.exclude_hv) return EACCES;
  if (locked_down && has(attribute, PERF_SAMPLE_REGS_INTR)) return EPERM;
  if (!group.empty() && attribute.pinned) return EINVAL;
  if (attribute.type == PERF_TYPE_SOFTWARE) return has(attribute, PERF_SAMPLE_BRANCH_STACK) ? EOPNOTSUPP : 0;
  if (!counters_work || model == Model::kNoPmu) return ENOENT;
  if (model == Model::kSapphireRapids && attribute.type == 9)
    return pid >= 0 || attribute.sample_period != 0 ? EINVAL : 0;
  if (model <= Model::kAlderLake) return answer_intel(*this, attribute, cpu, group);
  if (model <= Model::kZen5) return answer_amd(*this, attribute, pid);
  if (model <= Model::kS390Guest) return answer_s390(*this, attribute);
  return attribute.exclude_idle || has(attribute, PERF_SAMPLE_BRANCH_STACK) ? EOPNOTSUPP : 0;
}

FakeMachine::FakeMachine(Model model)
    : kernel{model}, sysfs(write_sysfs(sandbox, model)), machine(Machine::copied_to(sysfs)) {}

SamplingSite FakeMachine::site(bool whole_cpus) {
  const auto open_event = [this](const perf_event_attr& attribute, int pid, int cpu, int leader) {
    errno = kernel.answer(attribute, pid, cpu, leader < 0 ? std::vector<perf_event_attr>() : groups_[leader]);
    if (errno != 0) return Descriptor();
    Descriptor descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (leader < 0) groups_[descriptor.get()].clear();
    groups_[leader < 0 ? descriptor.get() : leader].push_back(attribute);
    return descriptor;
  };
  return {machine, {kernel.privileged, 100'000}, make_trial(whole_cpus, open_event), whole_cpus};
}

}  // namespace stipple::test
