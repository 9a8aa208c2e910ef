#include "capture/process_memory.h"

#include <sys/uio.h>

#include <array>

namespace stipple {

ssize_t read_process_memory(int32_t tid, uint64_t address, std::span<uint8_t> out) {
  const iovec local{out.data(), out.size()};
  const iovec remote{reinterpret_cast<void*>(address), out.size()};
  return process_vm_readv(tid, &local, 1, &remote, 1, 0);
}

void touch_stack_pages(int32_t tid, uint64_t start) {
  constexpr uint64_t kPageSize = 4096;
  std::array<char, 17> bytes{};
  std::array<iovec, bytes.size()> pages{};
  for (size_t i = 0; i < pages.size(); ++i) pages[i] = {reinterpret_cast<void*>(start + i * kPageSize), 1};
  const iovec local{bytes.data(), bytes.size()};
  process_vm_readv(tid, &local, 1, pages.data(), pages.size(), 0);
}

}  // namespace stipple
