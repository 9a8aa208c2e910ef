#include "base/missing_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

namespace stipple {
namespace {

thread_local volatile sig_atomic_t page_was_replaced = 0;

void replace_page(int number, siginfo_t* info, void* /*context*/) {
  const uintptr_t size = getpagesize();
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(info->si_addr) & ~(size - 1));
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (info->si_code == BUS_ADRERR && mmap(page, size, PROT_READ | PROT_WRITE, kFlags, -1, 0) == page) {
    page_was_replaced = 1;
    return;
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void survive_missing_pages() {
  struct sigaction action {};
  action.sa_sigaction = replace_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

bool end_went_missing(Bytes bytes) {
  page_was_replaced = 0;
  [[maybe_unused]] const uint8_t last = *static_cast<const volatile uint8_t*>(&bytes.back());
  return page_was_replaced != 0;
}

}  // namespace stipple
