#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"

namespace stipple {

// A file that is read through a window, so that memory does not grow with its size.
// A view that it returns is valid until the next call.
class Input {
 public:
  // `name` stands for the file in messages.
  Input(Descriptor file, std::string name);
  // For the expansion of a compressed `source`.
  Input(Descriptor file, const Input& source) : Input(std::move(file), source.name_) {
    stored_size_ = source.stored_size_;
  }
  // Opens `path`, or standard input for "-". A pipe is first copied to an unnamed temporary file.
  static Input open(const std::string& path);

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }
  // The size before any expansion.
  uint64_t stored_size() const { return stored_size_; }
  uint64_t position() const { return position_; }
  bool at_end() const { return position_ >= size_; }
  void seek(uint64_t position) { position_ = position; }

  // The next `size` bytes, or all that are left, without moving on.
  Bytes peek(uint64_t size);
  // Exactly the next `size` bytes. Throws FormatError if the file ends first.
  Bytes read(uint64_t size);

 private:
  Descriptor file_;
  std::string name_;
  uint64_t size_ = 0;
  uint64_t stored_size_ = 0;
  uint64_t position_ = 0;
  std::vector<uint8_t> window_;
  uint64_t window_start_ = 0;
};

// An unnamed file in the temporary directory.
Descriptor create_temporary_file();

}  // namespace stipple
