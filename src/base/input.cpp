#include "base/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/standard_streams.h"

namespace stipple {
namespace {

constexpr uint64_t kWindowSize = 256 * 1024;

Descriptor copy_to_temporary_file(const Descriptor& source, const std::string& name) {
  Descriptor copy = create_temporary_file();
  std::vector<uint8_t> buffer(kWindowSize);
  while (const ssize_t size = TEMP_FAILURE_RETRY(::read(source.get(), buffer.data(), buffer.size()))) {
    if (size < 0 && wait_until_ready(source.get(), POLLIN)) continue;
    if (size < 0) throw Error("cannot read {}: {}", name, describe_errno());
    if (!write_all(copy.get(), Bytes(buffer).first(size))) {
      throw Error("cannot copy {} to the temporary directory: {}; set TMPDIR to another", name, describe_errno());
    }
  }
  return copy;
}

}  // namespace

Descriptor create_temporary_file() {
  std::error_code unusable;
  std::string path = std::filesystem::temp_directory_path(unusable) / "stipple-XXXXXX";
  if (unusable) throw Error("cannot use the temporary directory: {}; set TMPDIR to another", unusable.message());
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw Error("cannot create {}: {}; set TMPDIR to a writable directory", path, describe_errno());
  unlink(path.c_str());
  return file;
}

Input::Input(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) throw Error("cannot open {}: {}", name_, describe_errno());
  if (!S_ISREG(status.st_mode)) file_ = copy_to_temporary_file(file_, name_);
  size_ = stored_size_ = lseek(file_.get(), 0, SEEK_END);
}

Input Input::open(const std::string& path) {
  if (path == "-") return {Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), "standard input"};
  return {Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)), path};
}

Bytes Input::peek(uint64_t size) {
  if (at_end()) return {};
  size = std::min(size, size_ - position_);
  if (position_ < window_start_ || position_ + size > window_start_ + window_.size()) {
    window_start_ = position_;
    window_.resize(std::min(std::max(size, kWindowSize), size_ - position_));
    for (size_t filled = 0; filled < window_.size();) {
      const ssize_t got = pread(file_.get(), &window_[filled], window_.size() - filled, off_t(position_ + filled));
      if (got <= 0) throw Error("cannot read {}: {}", name_, got == 0 ? "it shrank meanwhile" : describe_errno());
      filled += got;
    }
  }
  return Bytes(window_).subspan(position_ - window_start_, size);
}

Bytes Input::read(uint64_t size) {
  const uint64_t left = size_ - std::min(position_, size_);
  if (size > left) throw FormatError("the file ends {} bytes into a part of {}", left, size);
  const Bytes bytes = peek(size);
  position_ += size;
  return bytes;
}

}  // namespace stipple
