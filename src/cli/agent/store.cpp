#include "cli/agent/store.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"

namespace stipple::agent {

Store::Store(std::string folder, Retention retention) : folder_(std::move(folder)), retention_(retention) {
  if (mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) {
    throw Error("cannot create {}: {}", folder_, describe_errno());
  }
  lock_ = Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw Error("cannot open the folder {}: {}", folder_, describe_errno());
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another agent is writing to {}; give this one a folder of its own with -o", folder_);
  }
}

std::string Store::path_for(uint64_t date) const {
  return fmt::format("{}/{:%Y%m%dT%H%M%S}.{:03}Z.stipple", folder_, fmt::gmtime(static_cast<time_t>(date / kSecond)),
                     date % kSecond / kMillisecond);
}

std::vector<std::string> Store::files() const {
  std::vector<std::string> paths;
  for (const std::string& name : list_directory(folder_)) {
    if (fnmatch("[0-9]???????T??????.???Z.stipple", name.c_str(), 0) == 0) paths.push_back(folder_ + "/" + name);
  }
  std::ranges::sort(paths);
  return paths;
}

void Store::prune(const std::string& open_file) const {
  // A file is only seen to be full after it has passed its limit.
  uint64_t used = 2 * retention_.largest_file();
  const uint64_t present = now(CLOCK_REALTIME);
  std::vector<std::string> paths = files();
  // Files with a date that is yet to come were written before the clock was set back, and so before the others.
  std::ranges::rotate(paths, std::ranges::upper_bound(paths, path_for(present + kSecond)));
  std::ranges::reverse(paths);
  for (const std::string& path : paths) {
    struct stat status {};
    if (path == open_file || lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    used += status.st_size;
    const uint64_t written = to_nanoseconds(status.st_mtim);
    if (used <= retention_.bytes && written + retention_.age >= present) continue;
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw Error("cannot delete {}: {}", path, describe_errno());
  }
}

}  // namespace stipple::agent
