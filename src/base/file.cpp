#include "base/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>

#include "base/standard_streams.h"
#include "base/text.h"

namespace stipple {
namespace {

// The kernel's own file systems have regular files that never end, or that reach a device when they are read.
constexpr auto kKernelFileSystems =
    std::to_array<uint32_t>({PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC, SECURITYFS_MAGIC,
                             SELINUX_MAGIC, EFIVARFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, BPF_FS_MAGIC});

std::atomic<uint64_t> shortages = 0;

Descriptor open_to_read(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC));
  if (!file && errno == EMFILE) ++shortages;
  return file;
}

bool holds_plain_data(const Descriptor& file) {
  struct stat status {};
  struct statfs system {};
  if (!file || fstat(file.get(), &status) != 0 || fstatfs(file.get(), &system) != 0) return false;
  errno = EINVAL;  // As the kernel says of a file of the wrong kind.
  return S_ISREG(status.st_mode) && std::ranges::count(kKernelFileSystems, static_cast<uint32_t>(system.f_type)) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
  // Callers report errno after their descriptors have gone out of scope.
  const int saved = errno;
  if (number_ >= 0) close(number_);
  errno = saved;
}

// The way through /proc/self is closed once the main thread has ended.
std::string Descriptor::path() const { return "/proc/thread-self/fd/" + std::to_string(number_); }

MappedMemory::MappedMemory(size_t size, int protection, int flags, int descriptor) {
  void* start = mmap(nullptr, size, protection, flags, descriptor, 0);
  if (start != MAP_FAILED) memory_ = {static_cast<uint8_t*>(start), size};
}

MappedMemory::~MappedMemory() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

bool names_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/") ||
         path.starts_with("/proc/thread-self/fd/");
}

Descriptor open_regular_file(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
  // This opens nothing yet, and the name cannot be made to lead elsewhere between the check and the opening.
  const Descriptor place = open_to_read(path, O_PATH);
  if (!holds_plain_data(place)) return Descriptor();
  Descriptor file = open_to_read(place.path(), kFlags);
  if (file || errno != ENOENT) return file;
  // This process is in no /proc, so only the name is left.
  file = open_to_read(path, kFlags);
  return holds_plain_data(file) ? std::move(file) : Descriptor();
}

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file = open_to_read(path, O_RDONLY);
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 8192> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (size < 0) return std::nullopt;
    text.append(buffer.data(), size);
  }
  return text;
}

uint64_t descriptor_shortages() { return shortages; }

std::optional<int64_t> read_number(const std::string& path) {
  return parse_number<int64_t>(trim(read_file(path).value_or("")));
}

bool write_control_file(const std::string& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), as_bytes(text));
}

bool write_all(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (size < 0 && !wait_until_ready(descriptor, POLLOUT)) return false;
    if (size > 0) bytes = bytes.subspan(size);
  }
  return true;
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace stipple
