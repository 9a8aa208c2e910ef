#pragma once

#include <fmt/core.h>

#include <string>
#include <unordered_map>

#include "resolve/host.h"

namespace stipple {

// The paths of the cgroups that samples give by id. The host is asked about each only once.
class CgroupNames {
 public:
  explicit CgroupNames(Host& host) : host_(host) {}

  void record(uint64_t id, std::string_view path) { names_[id] = {std::string(path)}; }

  // `tid` was in it. An `id` of 0 leaves it to the host to say where that thread is.
  std::string path_of(uint64_t id, int32_t tid) {
    if (id == 0) return host_.cgroup_path(id, tid, "");
    Name& name = names_[id];
    if (!name.settled) name = {host_.cgroup_path(id, tid, name.path), true};
    return name.path.empty() ? fmt::format("[cgroup {}]", id) : name.path;
  }

 private:
  struct Name {
    std::string path;
    bool settled = false;
  };

  Host& host_;
  std::unordered_map<uint64_t, Name> names_;
};

}  // namespace stipple
