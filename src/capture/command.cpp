#include "capture/command.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "base/error.h"

namespace stipple {
namespace {

constexpr int kNeverRan = 1;

uint64_t to_nanoseconds(const timeval& time) { return time.tv_sec * kSecond + time.tv_usec * uint64_t{1000}; }

[[noreturn]] void run_when_released(int channel, char* const* arguments) {
  char release = 0;
  if (TEMP_FAILURE_RETRY(read(channel, &release, 1)) == 1) {
    execvp(arguments[0], arguments);
    const int error = errno;
    send(channel, &error, sizeof error, MSG_NOSIGNAL);
  }
  _exit(kNeverRan);
}

}  // namespace

Command::Command(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {
  std::vector<char*> pointers;
  pointers.reserve(arguments_.size() + 1);
  for (std::string& argument : arguments_) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot start {}: {}", program(), describe_errno());
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor child_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw Error("cannot start {}: {}", program(), describe_errno());
  if (pid_ == 0) {
    close(channel_.get());
    run_when_released(child_end.get(), pointers.data());
  }
  // If SIGCHLD were ignored, the kernel would discard the exit status.
  std::signal(SIGCHLD, SIG_DFL);
}

Command::~Command() {
  if (released_ || ending_) return;
  shutdown(channel_.get(), SHUT_RDWR);
  waitpid(pid_, nullptr, 0);
}

void Command::release() {
  released_ = true;
  ::send(channel_.get(), "", 1, MSG_NOSIGNAL);
}

void Command::confirm_start() const {
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(channel_.get(), &error, sizeof error)) <= 0) return;
  if (error != ENOENT) throw Error("cannot run {}: {}", program(), describe_errno(error));
  if (program().find('/') == std::string::npos) throw Error("cannot run {}: command not found", program());
  throw Error("cannot run {}: {}", program(),
              access(program().c_str(), F_OK) == 0 ? "its interpreter or loader is missing" : "no such file");
}

const std::optional<Command::Ending>& Command::ending() {
  int status = 0;
  rusage usage{};
  // The stops of a traced command would be reported here too, and are not this one's to take.
  siginfo_t event{};
  if (ending_ || waitid(P_PID, pid_, &event, WEXITED | WNOHANG | WNOWAIT) != 0 || event.si_pid == 0 ||
      event.si_code == CLD_TRAPPED) {
    return ending_;
  }
  if (wait4(pid_, &status, WNOHANG, &usage) == pid_) {
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending_ = {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, to_nanoseconds(usage.ru_utime),
               to_nanoseconds(usage.ru_stime)};
  }
  return ending_;
}

void Command::send(int signal) const {
  if (!ending_) kill(pid_, signal);
}

void Command::resume_if_stopped() const {
  siginfo_t event{};
  if (waitid(P_PID, pid_, &event, WSTOPPED | WNOHANG | WNOWAIT) == 0 && event.si_code == CLD_STOPPED) send(SIGCONT);
}

void Command::terminate() const {
  send(SIGTERM);
  resume_if_stopped();
}

std::string Command::Ending::remark() const {
  if (signal == 0 || signal == SIGINT || signal == SIGPIPE) return "";
  return fmt::format("The command was killed by signal {} ({}).", signal, strsignal(signal));
}

}  // namespace stipple
