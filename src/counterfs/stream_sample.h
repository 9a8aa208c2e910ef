// A sample in the terms of OProfile's event stream, and its way from the recorder's process to the file system's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/details.h"

namespace stipple::counterfs {

struct Place {
  uint64_t address = 0;  // An offset in the cookie's file; absolute without one. In a caller, a return address.
  uint64_t cookie = 0;   // The invalid one for an address in no mapping.
  bool in_kernel = false;
};

struct StreamSample {
  uint32_t cpu = 0;
  int32_t pid = 0;
  int32_t tid = 0;
  uint64_t program = 0;  // A cookie.
  uint64_t counter = 0;
  std::vector<Place> places;  // Innermost first, and never empty.
  bool cut = false;           // Outer callers are missing.
  std::optional<IbsRegisters> ibs;

  void encode(ByteWriter& out) const;
  void decode(ByteReader in);
};

// What a running recording tells the file system.
class Listener {
 public:
  virtual ~Listener() = default;
  // Comes before the first sample that has the cookie.
  virtual void on_cookie(uint64_t cookie, std::string_view path) = 0;
  virtual void on_sample(const StreamSample& sample) = 0;
  // The number of samples that the kernel has lost so far.
  virtual void on_lost(uint64_t total) = 0;
  virtual void on_end() = 0;
};

}  // namespace stipple::counterfs
