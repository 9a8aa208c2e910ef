// What a source knows before addresses are resolved. Sources deliver these in time order, and every view in them is
// valid only during the call that delivers it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/address.h"
#include "base/bytes.h"
#include "model/profile.h"
#include "model/sample.h"

namespace stipple {

// Code was mapped. It replaces whatever was at those addresses.
struct MapEvent {
  int32_t pid = kUnknownId;
  bool kernel = false;  // It belongs to the kernel's address space, and `pid` means nothing.
  RuntimeAddress start;
  uint64_t length = 0;
  FileOffset offset;
  std::string_view path;
  // What tells this file from another at the same path. Each is empty or 0 where the source does not say.
  Bytes build_id;
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  // For a kernel that may have been moved as it booted: a symbol, whose run-time address `offset` then holds.
  std::string_view anchor;
  // For kernel code in no file, such as a BPF program: the one function that fills the mapping.
  std::string_view function;
  uint64_t device = 0;  // That of `inode`.
  uint64_t time = 0;    // 0 if unknown.
};

// Code was unmapped. In the kernel, each mapping that starts in the range goes as a whole.
struct UnmapEvent {
  int32_t pid = kUnknownId;
  bool kernel = false;
  RuntimeAddress start;
  uint64_t length = 0;
};

// A thread or, if `pid` differs from `parent_pid`, a process began.
struct ForkEvent {
  uint64_t time = 0;
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  int32_t parent_pid = kUnknownId;
  int32_t parent_tid = kUnknownId;
  bool inherits_maps = true;  // False for a task that was already running, whose own maps follow.
};

struct NameEvent {
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  std::string_view name;
  bool exec = false;  // The name comes from exec, which also empties the address space.
};

struct ExitEvent {
  uint64_t time = 0;
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
};

// The registers and the top of the stack of the sampled thread's user side.
struct UserState {
  uint8_t word_size = 0;                // 4 or 8; 0 if the thread had no user side.
  uint64_t register_mask = 0;           // Which of perf's register numbers `registers` holds.
  std::span<const uint64_t> registers;  // Lowest number first.
  Bytes stack;                          // From the stack pointer up.
  bool stack_filled_window = false;     // The copy ended for want of room, not at a missing page.
};

struct RawSample {
  uint64_t time = 0;
  uint64_t period = 1;
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  uint32_t cpu = kUnknownCpu;
  EventId event{};
  RuntimeAddress ip;
  // For a precise event, which names an earlier instruction: where the interrupt came and the stack was taken; or 0.
  RuntimeAddress interrupt;
  bool in_kernel = false;
  // Stacks that the producer walked, innermost first: an instruction's address, then return addresses.
  std::span<const uint64_t> kernel_chain;
  std::span<const uint64_t> user_chain;
  bool kernel_chain_cut = false;
  bool user_chain_cut = false;
  bool elsewhere = false;           // In a guest or the hypervisor, of whose code no map event tells.
  const UserState* user = nullptr;  // Set if the user side is ours to unwind.
  Bytes payload;
  uint64_t cgroup = 0;  // The kernel's id of the thread's cgroup; 0 if the source does not say.
};

class RawSink {
 public:
  virtual ~RawSink() = default;
  virtual void on_map(const MapEvent& event) = 0;
  // Linux reports this only for code in the kernel.
  virtual void on_unmap(const UnmapEvent& /*event*/) {}
  virtual void on_fork(const ForkEvent& event) = 0;
  virtual void on_name(const NameEvent& event) = 0;
  virtual void on_exit(const ExitEvent& event) = 0;
  virtual void on_cgroup(uint64_t /*id*/, std::string_view /*path*/) {}
  // Something was lost or throttled, `count` times.
  virtual void on_loss(Counter counter, uint64_t count) = 0;
  virtual void on_sample(const RawSample& sample) = 0;
};

}  // namespace stipple
