#include "base/guarded_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace stipple {

std::optional<std::string> read_regular_file(const std::string& path, uint64_t limit) {
  const Descriptor file = open_regular_file(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || static_cast<uint64_t>(status.st_size) > limit) return std::nullopt;
  std::string text(status.st_size, '\0');
  size_t filled = 0;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), text.data() + filled, text.size() - filled))) {
    if (size < 0) return std::nullopt;
    filled += size;
  }
  text.resize(filled);
  return text;
}

bool create_private_folders(const std::string& path) {
  std::filesystem::path above;
  for (const std::filesystem::path& name : std::filesystem::path(path)) {
    above /= name;
    if (mkdir(above.c_str(), 0700) != 0 && errno != EEXIST) return false;
  }
  return true;
}

void refuse_planted_output(const std::string& path) {
  struct stat status {};
  // The links to descriptors are the system's, though a user namespace shows them as nobody's.
  if (names_descriptor(path) || lstat(path.c_str(), &status) != 0) return;
  if ((S_ISLNK(status.st_mode) || S_ISFIFO(status.st_mode)) && status.st_uid != geteuid() && status.st_uid != 0) {
    throw Error("will not write through {}, which is another user's {}; remove it or choose another name", path,
                S_ISLNK(status.st_mode) ? "link" : "pipe");
  }
}

}  // namespace stipple
