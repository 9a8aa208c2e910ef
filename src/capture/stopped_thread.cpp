#include "capture/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "capture/process_memory.h"
#include "capture/short_transfer.h"

namespace stipple {

StoppedThread::StoppedThread(int32_t tid, int status) : tid_(tid), status_(status) { read_registers(); }

size_t StoppedThread::read_memory(uint64_t address, std::span<uint8_t> out) const {
  return std::max<ssize_t>(read_process_memory(tid_, address, out), 0);
}

bool StoppedThread::release() {
  // A signal may have come before the request took effect. A thread that job control stops meanwhile reports an event
  // like the requested one, and the kernel keeps it stopped after its release.
  const long signal = status_ >> 8 == PTRACE_EVENT_STOP || status_ == kAtSystemCall ? 0 : status_;
  if (std::exchange(released_, true)) return false;
  detached_ = ptrace(PTRACE_DETACH, tid_, 0L, signal) == 0;
  return detached_;
}

bool StoppedThread::repeat_cut_read() {
  released_ = must_read_again_ && ptrace(PTRACE_SYSCALL, tid_, 0L, 0L) == 0;
  return released_;
}

#if defined(__x86_64__)

void StoppedThread::read_registers() {
  constexpr uint64_t kCodeSegment32 = 0x23;
  // The kernel's own codes for a call that is to start again, from ERESTARTSYS to ERESTART_RESTARTBLOCK.
  constexpr int64_t kFirstRestartCode = 512;
  constexpr int64_t kRestartAlways = 513;
  constexpr int64_t kRestartUnlessHandled = 514;
  constexpr int64_t kLastRestartCode = 516;
  constexpr int64_t kClose32 = 6;

  user_regs_struct r{};
  if (ptrace(PTRACE_GETREGS, tid_, 0L, &r) != 0) return;
  const bool narrow = r.cs == kCodeSegment32;
  registers_ = {.word_size = static_cast<uint8_t>(narrow ? 4 : 8),
                .values = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.r8, r.r9, r.r10, r.r11,
                           r.r12, r.r13, r.r14, r.r15},
                .pc = r.rip,
                .stack_pointer = r.rsp};
  // The ABI has the record start with its own address. Go without cgo keeps something else there.
  std::array<uint8_t, 8> first{};
  if (read_memory(r.fs_base, first) == first.size() && ByteReader(first).u64() == r.fs_base) {
    registers_.thread_pointer = r.fs_base;
  }

  const Transfer transfer =
      narrow ? Transfer::kWhole : judge_transfer(tid_, r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10, r.r8}, r.rax);
  if (transfer == Transfer::kRepeatable && status_ == (SIGTRAP | PTRACE_EVENT_STOP << 8)) {
    r.rax = -kRestartAlways;
    must_read_again_ = ptrace(PTRACE_SETREGS, tid_, 0L, &r) == 0;
    return;
  }
  // While a thread is traced, even a signal that it ignores cuts a read. Repeating that one might never end.
  cut_transfer_ = transfer != Transfer::kWhole;
  // The repeated call reports its start as well as its end.
  must_read_again_ = status_ == kAtSystemCall && static_cast<int64_t>(r.rax) == -ENOSYS;

  const auto call = static_cast<int32_t>(r.orig_rax);
  const auto error = static_cast<int64_t>(-r.rax);
  was_waiting_ = call >= 0 && (error == EINTR || (error >= kFirstRestartCode && error <= kLastRestartCode));
  // epoll_wait and a few others fail after any stop, even in a program that has no signal handler and so expects no
  // EINTR. The kernel is told to start them again, as it does the rest. A failed close has closed all the same.
  if (was_waiting_ && error == EINTR && call != (narrow ? kClose32 : SYS_close)) {
    r.rax = -kRestartUnlessHandled;
    ptrace(PTRACE_SETREGS, tid_, 0L, &r);
  }
}

#elif defined(__aarch64__)

void StoppedThread::read_registers() {
  constexpr uint32_t kSystemCall = 0xd4000001;  // svc #0
  user_regs_struct r{};
  iovec general{&r, sizeof r};
  // A 32-bit program has fewer.
  if (ptrace(PTRACE_GETREGSET, tid_, long{NT_PRSTATUS}, &general) != 0 || general.iov_len != sizeof r) return;
  registers_ = {.word_size = 8, .pc = r.pc, .stack_pointer = r.sp};
  std::ranges::copy(r.regs, registers_.values.begin());
  registers_.values[kStackPointerIndex] = r.sp;
  registers_.values.back() = r.pc;
  iovec pointer{&registers_.thread_pointer, sizeof registers_.thread_pointer};
  ptrace(PTRACE_GETREGSET, tid_, long{NT_ARM_TLS}, &pointer);

  // The kernel has already stepped back to a call that is to start again.
  std::array<uint8_t, 8> code{};
  if (read_memory(r.pc - 4, code) != code.size()) return;
  ByteReader instructions(code);
  const bool failed = instructions.u32() == kSystemCall && static_cast<int64_t>(r.regs[0]) == -EINTR;
  was_waiting_ = failed || instructions.u32() == kSystemCall;
}

#else

void StoppedThread::read_registers() {}

#endif

}  // namespace stipple
