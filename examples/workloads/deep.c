// usage: deep [DEPTH [SECONDS]]. Each level takes about 0.5 KiB of stack.
// Truth: leaf_a() only ever runs under root_a(), leaf_b() under root_b(), each below
// exactly DEPTH frames of descend(). The two paths look alike from the inside, so an
// unwinder that guesses the outer frames gets them wrong.
#include <stdlib.h>

#include "burn.h"

NOINLINE void leaf_a(void) { BURN(0.013); }
NOINLINE void leaf_b(void) { BURN(0.013); }

NOINLINE void descend(int depth, void (*leaf)(void)) {
  volatile char pad[480];
  pad[0] = (char)depth;
  if (depth > 1)
    descend(depth - 1, leaf);
  else
    leaf();
  pad[1] = pad[0];
}

NOINLINE void root_a(int depth) {
  descend(depth, leaf_a);
  KEEP_FRAME();
}

NOINLINE void root_b(int depth) {
  descend(depth, leaf_b);
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  const int depth = argc > 1 ? atoi(argv[1]) : 100;
  const double seconds = argc > 2 ? atof(argv[2]) : 2.0;
  while (thread_seconds() < seconds) {
    root_a(depth);
    root_b(depth);
  }
  return 0;
}
