// Owners of descriptors and mappings, and whole-file helpers for /proc and /sys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace stipple {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // A name by which this process can open the file again, even if it has no other.
  std::string path() const;

 private:
  int number_;
};

class MappedMemory {
 public:
  MappedMemory() = default;
  // Maps as mmap(2) does. On failure the result is empty and errno says why.
  MappedMemory(size_t size, int protection, int flags, int descriptor);
  MappedMemory(MappedMemory&& other) noexcept : memory_(std::exchange(other.memory_, {})) {}
  MappedMemory& operator=(MappedMemory&& other) noexcept {
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~MappedMemory();

  std::span<uint8_t> bytes() const { return memory_; }
  explicit operator bool() const { return !memory_.empty(); }

 private:
  std::span<uint8_t> memory_;
};

// Whether `path` is one of the system's names for a descriptor of this process, such as /dev/stdout.
bool names_descriptor(std::string_view path);

// Opens `path` for reading only if it is a regular file, so that a path from elsewhere cannot name a pipe or device.
Descriptor open_regular_file(const std::string& path);

// The contents of a file, or nothing, with errno set, if it cannot be read.
std::optional<std::string> read_file(const std::string& path);
// How often these two have failed for want of a descriptor. Most callers can only go on as if the file were not there.
uint64_t descriptor_shortages();
// The number in a one-line file such as a sysctl.
std::optional<int64_t> read_number(const std::string& path);
// Writes to an existing control file. On failure errno says why.
bool write_control_file(const std::string& path, std::string_view text);
// Writes all of `bytes`. On failure errno says why.
bool write_all(int descriptor, Bytes bytes);
// The names in a directory; none if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);

}  // namespace stipple
