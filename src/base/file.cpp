#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/text.h"

namespace stipple {

Descriptor::~Descriptor() {
  // Callers report errno after their descriptors have gone out of scope.
  const int saved = errno;
  if (number_ >= 0) close(number_);
  errno = saved;
}

MappedMemory::MappedMemory(size_t size, int protection, int flags, int descriptor) {
  void* start = mmap(nullptr, size, protection, flags, descriptor, 0);
  if (start != MAP_FAILED) memory_ = {static_cast<uint8_t*>(start), size};
}

MappedMemory::~MappedMemory() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

Descriptor open_regular_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return Descriptor();
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return Descriptor();
  return file;
}

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 8192> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (size < 0) return std::nullopt;
    text.append(buffer.data(), size);
  }
  return text;
}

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
    if (size < 0) return false;
    bytes = bytes.subspan(size);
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
