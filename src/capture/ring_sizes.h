// How large the rings and the stack window are. Each sample takes a whole window of ring, however shallow its stack.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stipple {

// The most that a record's 16-bit size allows.
constexpr uint32_t kFullWindow = 65528;

struct RingSizes {
  size_t ring = 0;         // Bytes for each CPU.
  uint32_t window = 0;     // Bytes of stack in a sample.
  uint32_t watermark = 0;  // How full a ring is when the kernel wakes its reader.

  // The sizes to ask for at `rate` samples a second on each of `cpus`.
  static RingSizes wanted(uint64_t rate, size_t cpus);
  // The sizes with a ring of `ring` bytes.
  static RingSizes within(size_t ring, uint64_t rate);
};

}  // namespace stipple
