// usage: calls [SECONDS]. Functions so short that most samples fall in a prologue, an epilogue or a stub.
// Truth: main() calls forever(), which calls outer(). That calls big_frame(), growing_frame() and by_tail_call(), and
// of these the first two call middle(), which calls leaf(). by_tail_call() jumps to getppid().
#include <alloca.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

NOINLINE int leaf(int number) {
  volatile int copy = number;
  return copy + 1;
}

NOINLINE int middle(int number) { return number < 0 ? 0 : leaf(number) + leaf(number + 1); }

NOINLINE int big_frame(int number) {
  volatile char buffer[5000];
  buffer[0] = buffer[2500] = buffer[4999] = 1;
  return middle(number) + buffer[0];
}

NOINLINE int growing_frame(int number) {
  volatile char* buffer = alloca((size_t)number + 1);
  buffer[0] = 1;
  return middle(number) + buffer[0];
}

NOINLINE int by_tail_call(void) { return getppid(); }

NOINLINE int outer(int number) { return big_frame(number) + growing_frame(number) + (number ? 0 : by_tail_call()); }

NOINLINE __attribute__((noreturn)) void forever(double seconds) {
  while (thread_seconds() < seconds) {
    for (int i = 0; i < 5000; i++) {
      volatile int result = outer(i % 64);
      (void)result;
    }
  }
  exit(0);
}

int main(int argc, char** argv) { forever(argc > 1 ? atof(argv[1]) : 2.0); }
