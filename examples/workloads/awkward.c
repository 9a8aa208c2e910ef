// usage: awkward [SECONDS_EACH]. The places where unwinders break, one after another.
// Truth: every sample has main() or thread_main() on its stack, and each via_*()
// function holds an equal share.
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static double each = 0.3;
#define REPEAT for (const double end = thread_seconds() + each; thread_seconds() < end;)

NOINLINE void spin(void) { BURN(each); }

NOINLINE void via_vdso(void) {
  struct timespec now;
  REPEAT for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

NOINLINE void via_libc_leaf(void) {
  static char block[1 << 20];
  REPEAT {
    memset(block, 1, sizeof block);
    __asm__ volatile("" ::"r"(block) : "memory");
  }
}

NOINLINE void via_plt(void) {
  const char* volatile empty = "";
  REPEAT for (int i = 0; i < 100000; i++) {
    volatile size_t length = strlen(empty);
    (void)length;
  }
}

NOINLINE void via_syscall(void) {
  static char block[1 << 18];
  const int zero = open("/dev/zero", O_RDONLY);
  REPEAT if (read(zero, block, sizeof block) < 0) abort();
  close(zero);
}

NOINLINE void via_page_fault(void) {
  enum { kBytes = 1 << 22 };
  REPEAT {
    char* fresh = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(fresh, 1, kBytes);
    munmap(fresh, kBytes);
  }
}

static void on_signal(int number) {
  (void)number;
  spin();
  KEEP_FRAME();
}

NOINLINE void via_signal(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  KEEP_FRAME();
}

// A frame whose size is only known at run time.
NOINLINE void via_alloca(size_t bytes) {
  volatile char* untouched = alloca(bytes);
  untouched[bytes - 1] = 1;
  spin();
  KEEP_FRAME();
}

NOINLINE void via_thread(void) {
  spin();
  KEEP_FRAME();
}

static void* thread_main(void* unused) {
  via_thread();
  KEEP_FRAME();
  return unused;
}

// The call to it is its caller's last instruction: the return address is in the next function.
NOINLINE __attribute__((noreturn)) void never_returns(void) {
  spin();
  _exit(0);
}

NOINLINE void via_fork_and_noreturn(void) { never_returns(); }

int main(int argc, char** argv) {
  if (argc > 1) each = atof(argv[1]);
  via_vdso();
  via_libc_leaf();
  via_plt();
  via_syscall();
  via_page_fault();
  via_signal();
  via_alloca(3000);
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) via_fork_and_noreturn();
  wait(NULL);
  return 0;
}
