#include "capture/thread_stopper.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "base/error.h"
#include "base/thread.h"
#include "capture/command.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

using namespace std::chrono_literals;

// A stop or an ending, which stays to be seen again. A signal whose stop was taken would be lost if this process died.
siginfo_t peek(idtype_t kind, int32_t id) {
  siginfo_t event{};
  waitid(kind, id, &event, WEXITED | WNOHANG | WNOWAIT | __WALL);
  return event;
}

bool is_ending(const siginfo_t& event) { return event.si_pid != 0 && event.si_code != CLD_TRAPPED; }

// A traced thread is not gone, and its parent is not told, until its tracer has done this.
void reap(int32_t tid) { waitpid(tid, nullptr, WNOHANG | __WALL); }

bool has_other_tracer(int32_t tid) {
  const auto tracer = static_cast<int32_t>(status_number(tid, "TracerPid:").value_or(0));
  return tracer != 0 && tracer != gettid();
}

// Returns the errno of the step that fails, or 0.
int try_on_child() {
  const Command child({"true"});
  siginfo_t event{};
  if (ptrace(PTRACE_SEIZE, child.pid(), 0L, 0L) != 0 || ptrace(PTRACE_INTERRUPT, child.pid(), 0L, 0L) != 0 ||
      TEMP_FAILURE_RETRY(waitid(P_PID, child.pid(), &event, WEXITED | WNOWAIT)) != 0) {
    return errno;
  }
  const StoppedThread thread(child.pid(), 0);
  if (thread.registers().word_size == 0) return ENOTSUP;
  std::array<uint8_t, 1> byte{};
  return thread.read_memory(thread.registers().stack_pointer, byte) == byte.size() ? 0 : errno;
}

}  // namespace

std::string ThreadStopper::refusal() {
  if (!is_proc_ours()) return "/proc is missing or is another PID namespace's; mount this one's";
  if (!read_file("/proc/thread-self/schedstat") || !read_file("/proc/thread-self/children")) {
    return "/proc does not show the times and children of threads; that needs CONFIG_SCHED_INFO and "
           "CONFIG_PROC_CHILDREN";
  }
  const int error = try_on_child();
  if (error == 0) return "";
  if (error == ENOTSUP) return "threads can be read only on x86-64 and arm64";
  const int64_t scope = read_number("/proc/sys/kernel/yama/ptrace_scope").value_or(0);
  if (scope > 2) return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot";
  if (scope == 2 && geteuid() != 0) {
    return "kernel.yama.ptrace_scope is 2, which forbids ptrace to ordinary users; run as root, or "
           "'sudo sysctl kernel.yama.ptrace_scope=1'";
  }
  return fmt::format(
      "ptrace is refused ({}), as under a debugger, a seccomp filter or a security module; for Docker, add "
      "'--cap-add SYS_PTRACE'",
      describe_errno(error));
}

ThreadStopper::ThreadStopper(int32_t command)
    : command_(command), reaper_(start_thread([this] { reap_until_closed(); })) {
  prctl(PR_SET_CHILD_SUBREAPER, 1L);
}

ThreadStopper::~ThreadStopper() {
  prctl(PR_SET_CHILD_SUBREAPER, 0L);
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  closing_.notify_all();
  reaper_.join();
}

// An exec waits until the other threads of its process are gone, and a request waits for an exec. So the thread that
// requests cannot be the only one that reaps.
void ThreadStopper::reap_until_closed() {
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, 100ms, [&] { return closed_; })) {
    std::erase_if(traced_, [&](int32_t tid) {
      if (tid == command_ || !is_ending(peek(P_PID, tid))) return false;
      reap(tid);
      return true;
    });
  }
}

bool ThreadStopper::request(int32_t tid) {
  // An exec waits for the tracer of its threads, which may be stopping for Stipple, and a request waits for an exec.
  if (has_traced() && has_other_tracer(tid)) {
    errno = EPERM;
    return false;
  }
  // If the first fails and the second does not, an earlier request is still open.
  const int error = ptrace(PTRACE_SEIZE, tid, 0L, long{PTRACE_O_TRACESYSGOOD}) == 0 ? ESRCH : errno;
  // It stops at the end of its read, which another request would cut short again.
  if (error == EPERM && reading_.contains(tid)) return true;
  reading_.erase(tid);
  if (ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) != 0) {
    errno = error;
    return false;
  }
  set_traced(tid, true);
  return true;
}

void ThreadStopper::serve(const std::function<void(StoppedThread&)>& visit) {
  for (siginfo_t event = peek(P_ALL, 0); event.si_pid != 0; event = peek(P_ALL, 0)) {
    reading_.erase(event.si_pid);
    if (is_ending(event)) {
      set_traced(event.si_pid, false);
      if (event.si_pid == command_) return;
      reap(event.si_pid);
      continue;
    }
    set_traced(event.si_pid, true);
    StoppedThread thread(event.si_pid, event.si_status);
    if (thread.repeat_cut_read()) {
      reading_.insert(event.si_pid);
      continue;
    }
    if (visit) visit(thread);
    thread.release();
    // One that was killed in its stop, as by an exec, is traced until it is reaped.
    if (thread.is_detached()) set_traced(event.si_pid, false);
  }
}

bool ThreadStopper::has_traced() {
  const std::lock_guard lock(mutex_);
  return !traced_.empty();
}

void ThreadStopper::set_traced(int32_t tid, bool traced) {
  const std::lock_guard lock(mutex_);
  if (traced) {
    traced_.insert(tid);
  } else {
    traced_.erase(tid);
  }
}

void ThreadStopper::settle() {
  constexpr int kMostRounds = 50;
  for (int round = 0; round < kMostRounds; ++round) {
    serve();
    if (!has_traced()) return;
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace stipple
