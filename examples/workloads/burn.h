// Spends a set amount of the calling thread's CPU time inside the calling function.
#pragma once
#include <time.h>

#define NOINLINE __attribute__((noinline, noipa))
// Placed after a call, keeps the compiler from turning that call into a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define BURN(seconds)                                      \
  do {                                                     \
    const double until_ = thread_seconds() + (seconds);    \
    do {                                                   \
      for (volatile int i_ = 0; i_ < 50000; i_ = i_ + 1) { \
      }                                                    \
    } while (thread_seconds() < until_);                   \
  } while (0)
