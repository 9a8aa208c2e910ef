#pragma once

#include <array>
#include <bit>
#include <csignal>
#include <cstdint>
#include <span>

#include "capture/ring.h"

namespace stipple {

// A thread's registers, in the form in which a sample has them.
struct ThreadRegisters {
  uint8_t word_size = 0;  // 0 if they could not be read.
  std::array<uint64_t, std::popcount(kUserRegisters)> values{};
  uint64_t pc = 0;
  uint64_t stack_pointer = 0;
  uint64_t thread_pointer = 0;  // Where the C library keeps its record of the thread; 0 if it has none.
};

// A thread in a ptrace stop. It runs on, untraced, when it is released or this goes.
class StoppedThread {
 public:
  // `status` is the stop's, from waitid(). A signal that the thread was about to take still reaches it.
  StoppedThread(int32_t tid, int status);
  StoppedThread(const StoppedThread&) = delete;
  StoppedThread& operator=(const StoppedThread&) = delete;
  ~StoppedThread() { release(); }

  int32_t tid() const { return tid_; }
  const ThreadRegisters& registers() const { return registers_; }
  // Whether the stop found it at work, and did not wake it in a system call.
  bool was_working() const { return registers_.word_size != 0 && !was_waiting_; }
  // Whether it returns from a read or write with a short count, of which the stop may be the cause. Only on x86-64.
  bool cut_transfer() const { return cut_transfer_; }
  // A stop also cuts a long read of zeros or random bytes short, and `dd` would pass the gap on. If it has, this makes
  // the thread read them again and stop once more when it has them all, and returns true. Only on x86-64.
  bool repeat_cut_read();
  bool has_repeated_read() const { return status_ == kAtSystemCall; }
  // Returns how many bytes it could read.
  size_t read_memory(uint64_t address, std::span<uint8_t> out) const;
  // False if it was killed meanwhile. What was read may then be another program's.
  bool release();
  bool is_detached() const { return detached_; }

 private:
  // Under PTRACE_O_TRACESYSGOOD. It is no signal's number, so none is sent if this process dies at such a stop.
  static constexpr int kAtSystemCall = SIGTRAP | 0x80;

  void read_registers();

  int32_t tid_;
  int status_;
  ThreadRegisters registers_;
  bool was_waiting_ = false;
  bool cut_transfer_ = false;
  bool must_read_again_ = false;
  bool released_ = false;
  bool detached_ = false;
};

}  // namespace stipple
