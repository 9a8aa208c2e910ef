#include "capture/process_family.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

struct Birth {
  int32_t parent;
  uint64_t time;
};

// Nothing for a process that has ended.
std::optional<Birth> birth_of(int32_t pid) {
  enum Field : uint8_t { kState = 0, kParent = 1, kThreads = 17, kStartTime = 19 };
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kStartTime || (fields[kState] == "Z" && fields[kThreads] == "1")) return std::nullopt;
  return Birth{parse_number<int32_t>(fields[kParent]).value_or(0),
               parse_number<uint64_t>(fields[kStartTime]).value_or(0) * (kSecond / sysconf(_SC_CLK_TCK))};
}

bool may_inspect(int32_t pid) {
  std::error_code error;
  std::ignore = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), error);
  return error != std::errc::permission_denied;
}

}  // namespace

ProcessFamily::ProcessFamily(std::span<const int32_t> roots) {
  for (const int32_t id : roots) {
    const auto pid = process_of(id);
    if (!pid || !birth_of(*pid)) fail_to_find("process", id);
    roots_.push_back(*pid);
    adopt(*pid, now());
  }
}

void ProcessFamily::adopt(int32_t pid, uint64_t time) {
  const uint64_t monotonic = now();
  seen_[pid] = std::max(seen_[pid], time + (now(CLOCK_BOOTTIME) - monotonic));
}

std::vector<int32_t> ProcessFamily::members() {
  std::vector<std::pair<int32_t, uint64_t>> found;
  std::multimap<int32_t, std::pair<int32_t, uint64_t>> others;  // By their parents.
  for (const int32_t pid : list_processes()) {
    const auto birth = birth_of(pid);
    if (!birth || pid == getpid()) continue;
    if (seen_.contains(pid) && birth->time <= seen_[pid]) {
      found.emplace_back(pid, birth->time);
    } else {
      others.insert({birth->parent, {pid, birth->time}});
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = others.extract(found[i].first)) found.push_back(child.mapped());
  }
  seen_ = {found.begin(), found.end()};
  std::vector<int32_t> pids;
  closed_.clear();
  for (const auto& [pid, time] : found) {
    (std::ranges::count(roots_, pid) > 0 || may_inspect(pid) ? pids : closed_).push_back(pid);
  }
  return pids;
}

}  // namespace stipple
