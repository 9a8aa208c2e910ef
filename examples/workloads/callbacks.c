// Truth: hot() runs only under main(), under thread_main() on another thread, and under qsort() under sorting().
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

NOINLINE void hot(int count) {
  for (volatile int i = 0; i < count; ++i) {
  }
}

static int compare(const void* a, const void* b) {
  hot(20000);
  return *(const int*)a - *(const int*)b;
}

NOINLINE void sorting(void) {
  int numbers[64];
  for (int i = 0; i < 64; ++i) numbers[i] = i * 37 % 64;
  qsort(numbers, 64, sizeof *numbers, compare);
}

static void* thread_main(void* unused) {
  while (thread_seconds() < 0.15) hot(1000000);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
  while (thread_seconds() < 0.15) hot(1000000);
  while (thread_seconds() < 0.3) sorting();
  return 0;
}
