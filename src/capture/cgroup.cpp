#include "capture/cgroup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr std::string_view kJobPrefix = "stipple-job-";
constexpr int kCreationAttempts = 8;
constexpr int kRemovalAttempts = 100;

bool lists_perf_event(std::string_view list) { return std::ranges::count(split(list, ','), "perf_event") > 0; }

// `directory` and all cgroups below it, children first.
std::vector<std::string> cgroups_under(const std::string& directory) {
  std::vector<std::string> found{directory};
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->is_directory(error)) found.push_back(entry->path());
  }
  std::reverse(found.begin(), found.end());
  return found;
}

void add_members(const std::string& directory, std::vector<int32_t>& pids) {
  const std::string list = read_file(directory + "/cgroup.procs").value_or("");
  for (const std::string_view line : split(list, '\n')) {
    // Processes of other PID namespaces show as 0.
    if (const int32_t pid = parse_number<int32_t>(line).value_or(0); pid > 0) pids.push_back(pid);
  }
}

bool remove_cgroup(const std::string& directory) {
  if (rmdir(directory.c_str()) == 0) return true;
  for (const std::string& cgroup : cgroups_under(directory)) rmdir(cgroup.c_str());
  return access(directory.c_str(), F_OK) != 0;
}

void remove_abandoned_jobs(const std::string& parent) {
  for (const std::string& name : list_directory(parent)) {
    if (!name.starts_with(kJobPrefix)) continue;
    const std::string directory = fmt::format("{}/{}", parent, name);
    const Descriptor job = open_cgroup(directory);
    if (job && flock(job.get(), LOCK_EX | LOCK_NB) == 0) remove_cgroup(directory);
  }
}

// A cgroup's id is the inode of its directory.
uint64_t cgroup_id(const std::string& directory) {
  struct stat status {};
  return stat(directory.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string without_jobs(std::string_view path) {
  std::string kept;
  for (const std::string_view name : split(path, '/')) {
    if (!name.starts_with(kJobPrefix)) kept.append("/").append(name);
  }
  return kept.empty() ? "/" : kept;
}

}  // namespace

std::optional<CgroupHierarchy> CgroupHierarchy::parse(std::string_view mounts, std::string_view memberships) {
  std::optional<std::string_view> own;
  bool version_one = false;
  for (const std::string_view line : split(memberships, '\n')) {
    const std::string_view rest = line.substr(line.find(':') + 1);
    const std::string_view controllers = rest.substr(0, rest.find(':'));
    if (version_one || (!controllers.empty() && !lists_perf_event(controllers))) continue;
    version_one = !controllers.empty();
    own = rest.substr(rest.find(':') + 1);
  }
  for (const std::string_view line : split(mounts, '\n')) {
    // The fourth field is the part of the hierarchy that is mounted; the last three are type, source and options.
    const auto fields = split(line, ' ');
    if (!own || fields.size() < 10 || fields.end()[-3] != (version_one ? "cgroup" : "cgroup2")) continue;
    if (version_one && !lists_perf_event(fields.back())) continue;
    const std::string_view root = fields[3] == "/" ? "" : fields[3];
    const std::string_view below = own->substr(std::min(root.size(), own->size()));
    if (!own->starts_with(root) || (!below.empty() && below[0] != '/') || below.starts_with("/..")) continue;
    return CgroupHierarchy{std::string(fields[4]), fmt::format("{}{}", fields[4], below == "/" ? "" : below)};
  }
  return std::nullopt;
}

std::optional<CgroupHierarchy> CgroupHierarchy::find() {
  return parse(read_file("/proc/self/mountinfo").value_or(""), read_file("/proc/self/cgroup").value_or(""));
}

std::string find_cgroup(const std::string& name) {
  const auto hierarchy = CgroupHierarchy::find();
  if (!hierarchy) throw Error("no cgroup hierarchy with perf events is mounted");
  std::string directory = name.starts_with(hierarchy->mount_point) ? name : hierarchy->mount_point + "/" + name;
  if (access((directory + "/cgroup.procs").c_str(), F_OK) != 0) {
    throw Error("there is no cgroup '{}' under {}", name, hierarchy->mount_point);
  }
  return directory;
}

Descriptor open_cgroup(const std::string& directory) {
  return Descriptor(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

std::vector<int32_t> processes_in_cgroup(const std::string& directory) {
  std::vector<int32_t> pids;
  for (const std::string& cgroup : cgroups_under(directory)) add_members(cgroup, pids);
  return pids;
}

CgroupFinder::CgroupFinder()
    : mounts_(read_file("/proc/self/mountinfo").value_or("")),
      hierarchy_(CgroupHierarchy::parse(mounts_, read_file("/proc/self/cgroup").value_or(""))) {}

std::string CgroupFinder::path_of(uint64_t id, int32_t tid, std::string_view recorded) {
  constexpr uint64_t kRoot = 1;
  // The kernel's paths start at the machine's root, and a container's mount starts lower.
  if (hierarchy_) {
    const std::string directory =
        directory_of(id, tid, recorded.empty() || cgroup_id(hierarchy_->mount_point) != kRoot);
    if (!directory.empty()) return without_jobs(directory.substr(hierarchy_->mount_point.size()));
  }
  return recorded.empty() ? "" : without_jobs(recorded);
}

std::string CgroupFinder::directory_of(uint64_t id, int32_t tid, bool may_search) {
  const auto own = CgroupHierarchy::parse(mounts_, read_file(fmt::format("/proc/{}/cgroup", tid)).value_or(""));
  const bool is_below = own && own->mount_point == hierarchy_->mount_point;
  if (is_below && (id == 0 || cgroup_id(own->own_directory) == id)) return own->own_directory;
  if (id == 0 || !may_search) return "";
  // A command that has ended was most likely near, and a machine may have thousands of cgroups.
  for (const std::string& top : {hierarchy_->own_directory, hierarchy_->mount_point}) {
    if (directories_.contains(id)) break;
    if (cgroup_id(top) == id) return top;
    directories_.clear();
    for (const std::string& directory : cgroups_under(top)) directories_[cgroup_id(directory)] = directory;
  }
  return directories_.contains(id) ? directories_[id] : "";
}

std::unique_ptr<JobCgroup> JobCgroup::create() {
  const auto hierarchy = CgroupHierarchy::find();
  if (!hierarchy) return nullptr;
  remove_abandoned_jobs(hierarchy->own_directory);
  // Until it is locked, another recorder may take it for an abandoned one. A lock on the parent would prevent that, but
  // anyone may hold such a lock for ever.
  for (int attempt = 0; attempt < kCreationAttempts; ++attempt) {
    std::string directory = fmt::format("{}/{}XXXXXX", hierarchy->own_directory, kJobPrefix);
    if (mkdtemp(directory.data()) == nullptr) break;
    auto job = std::make_unique<JobCgroup>(directory, without_jobs(directory.substr(hierarchy->mount_point.size())));
    job->descriptor_ = open_cgroup(directory);
    // A job that drops its privileges must still be able to read about its cgroup.
    if (flock(job->descriptor(), LOCK_SH | LOCK_NB) == 0 && chmod(directory.c_str(), 0755) == 0) return job;
  }
  return nullptr;
}

JobCgroup::JobCgroup(std::string directory, std::string path)
    : directory_(std::move(directory)), path_(std::move(path)), id_(cgroup_id(directory_)) {}

bool JobCgroup::add(int32_t pid) { return write_control_file(directory_ + "/cgroup.procs", std::to_string(pid)); }

JobCgroup::~JobCgroup() {
  const std::string parent = directory_.substr(0, directory_.rfind('/')) + "/cgroup.procs";
  // Processes may fork while they are being moved, and one that is exiting holds on for a moment.
  for (int attempt = 0; attempt < kRemovalAttempts && !remove_cgroup(directory_); ++attempt) {
    std::vector<int32_t> members;
    add_members(directory_, members);
    if (members.empty() && !processes_in_cgroup(directory_).empty()) return;
    for (const int32_t pid : members) write_control_file(parent, std::to_string(pid));
    if (attempt > 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace stipple
