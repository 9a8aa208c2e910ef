#include "record/signals.h"

#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>

#include "base/error.h"

namespace stipple {
namespace {

std::atomic<bool> keyboard_interrupt = false;

bool is_ignored(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Signals::Signals(bool take_over) : take_over_(take_over) {
  if (!take_over) {
    descriptor_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!descriptor_) throw Error("cannot start the recording: {}", describe_errno());
    return;
  }
  // A closed pipe or a size limit is then a failed write, which is reported, and the job goes on.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t taken;
  sigemptyset(&taken);
  for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD}) sigaddset(&taken, number);
  // Under nohup a hang-up ends nothing.
  if (!is_ignored(SIGHUP)) sigaddset(&taken, SIGHUP);
  descriptor_ = Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) throw Error("cannot watch for signals: {}", describe_errno());
  pthread_sigmask(SIG_BLOCK, &taken, &previous_);
}

Signals::~Signals() {
  // A second Ctrl-C that is still pending must not end this process before it has reported.
  while (next()) {
  }
  if (take_over_) pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

void Signals::wake() const { take_over_ ? kill(getpid(), SIGCHLD) : eventfd_write(descriptor_.get(), 1); }

std::optional<Signals::Received> Signals::next() {
  signalfd_siginfo info{};
  while (read(descriptor_.get(), &info, sizeof info) == sizeof info) {
    const Received received{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP};
    if (received.number == SIGINT && received.from_terminal) {
      // Ctrl-C is not meant for a script's background jobs.
      if (is_ignored(SIGINT)) continue;
      keyboard_interrupt = true;
    }
    return received;
  }
  return std::nullopt;
}

bool got_keyboard_interrupt() { return keyboard_interrupt; }

void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

}  // namespace stipple
