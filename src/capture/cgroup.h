// Cgroups in the hierarchy that perf events use: version 1's perf_event controller if it is mounted, else version 2.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace stipple {

struct CgroupHierarchy {
  std::string mount_point;
  std::string own_directory;  // This process's cgroup.

  // From the texts of /proc/self/mountinfo and /proc/self/cgroup.
  static std::optional<CgroupHierarchy> parse(std::string_view mounts, std::string_view memberships);
  static std::optional<CgroupHierarchy> find();
};

// The directory of a cgroup that is given by its path in the hierarchy or in the file system. Throws if there is none.
std::string find_cgroup(const std::string& name);
Descriptor open_cgroup(const std::string& directory);
// Its processes and those of the cgroups below it.
std::vector<int32_t> processes_in_cgroup(const std::string& directory);

// Names the cgroups that samples only number, by their paths below the mount point, as find_cgroup() takes them.
// A JobCgroup counts as its parent, where its command would have run.
class CgroupFinder {
 public:
  CgroupFinder();

  // `tid` is a thread that was in it; with an `id` of 0, it is wherever that is now. `recorded` is the path that the
  // kernel gave as it made the cgroup, if any. Empty if it cannot be found.
  std::string path_of(uint64_t id, int32_t tid, std::string_view recorded);

 private:
  std::string directory_of(uint64_t id, int32_t tid, bool may_search);

  std::string mounts_;
  std::optional<CgroupHierarchy> hierarchy_;
  std::map<uint64_t, std::string> directories_;  // As the last search found them.
};

// A cgroup for one command. An event that is inherited starts each process on a full period, and so never samples a
// short one; events on a cgroup run on from one process to the next.
//
// It lies below this process's own cgroup and enables no controller, so every limit stays in force.
class JobCgroup {
 public:
  // Null if it cannot be made. It also removes those that killed recorders left behind, once they are empty.
  static std::unique_ptr<JobCgroup> create();

  JobCgroup(std::string directory, std::string path);
  JobCgroup(const JobCgroup&) = delete;
  JobCgroup& operator=(const JobCgroup&) = delete;
  // Moves any process that is still in it back to where it would have been, and removes it. One that has a
  // cgroup in use below it stays, for a later recorder to remove.
  ~JobCgroup();

  bool add(int32_t pid);
  int descriptor() const { return descriptor_.get(); }
  uint64_t id() const { return id_; }
  // What CgroupFinder would say of it.
  const std::string& path() const { return path_; }

 private:
  std::string directory_;
  std::string path_;
  uint64_t id_;
  Descriptor descriptor_;  // Holds the lock that tells other recorders that it is in use.
};

}  // namespace stipple
