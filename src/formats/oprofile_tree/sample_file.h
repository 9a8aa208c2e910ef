// A sample file is a header and a hash table from a key to a count. The key is a place in an image or, in a call-graph
// file, the low 32 bits of two places: the caller's above the callee's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "base/input.h"

namespace stipple::oprofile {

class SampleFile {
 public:
  struct Node {
    uint64_t key;
    uint32_t count;
  };

  static bool recognises(Bytes head) { return as_text(head).starts_with("DAE\n"); }
  // Throws if the file cannot be read or its header makes no sense.
  explicit SampleFile(const std::string& path);

  bool is_kernel() const { return is_kernel_; }
  bool callee_is_kernel() const { return callee_is_kernel_; }
  // Of the image, in seconds since 1970.
  uint64_t modified() const { return modified_; }
  // In MHz; 0 if unknown.
  double cpu_speed() const { return cpu_speed_; }
  // How far it has been read.
  uint64_t position() const { return std::min(input_.position(), input_.size()); }

  // Nothing at the end. Throws FormatError if the file ends early.
  std::optional<Node> next();

 private:
  Input input_;
  std::endian order_ = std::endian::little;
  bool is_kernel_ = false;
  bool callee_is_kernel_ = false;
  uint64_t modified_ = 0;
  double cpu_speed_ = 0;
  uint32_t nodes_left_ = 0;
};

}  // namespace stipple::oprofile
