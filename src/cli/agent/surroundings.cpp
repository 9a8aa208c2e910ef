#include "cli/agent/surroundings.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "capture/procfs.h"

namespace stipple::agent {
namespace {

uint64_t inode_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

uint64_t cgroup_inode(const std::string& name) try { return inode_of(find_cgroup(name)); } catch (const Error&) {
  return 0;
}

}  // namespace

Surroundings Surroundings::of(const Target& target) {
  Surroundings present{.cgroup = target.cgroup.empty() ? 0 : cgroup_inode(target.cgroup)};
  for (const int cpu : online_cpus()) {
    present.cpus[cpu] = inode_of(fmt::format("/sys/devices/system/cpu/cpu{}/topology", cpu));
  }
  return present;
}

std::string Surroundings::explain_change(const Surroundings& before) const {
  return cgroup != before.cgroup
             ? "The cgroup was removed. If it was made anew, up to a second of it may be missing."
             : "A CPU went offline or came online; up to a second of its time may be missing, or shown as idle.";
}

void Surroundings::leave_out_offline(std::vector<int>& chosen) const {
  const auto is_offline = [&](int cpu) { return !cpus.contains(cpu); };
  if (!std::ranges::all_of(chosen, is_offline)) std::erase_if(chosen, is_offline);
}

}  // namespace stipple::agent
