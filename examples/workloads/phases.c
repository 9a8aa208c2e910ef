// usage: phases [MILLISECONDS [SECONDS]]. Alternates between 300 KiB of stack and next to none, in phases of about
// this length. Truth: at_depth() 50%, below exactly 600 frames of descend(), and on_top() 50%, right under main().
#include <stdlib.h>

#include "burn.h"

NOINLINE void at_depth(double seconds) { BURN(seconds); }
NOINLINE void on_top(double seconds) { BURN(seconds); }

NOINLINE void descend(int depth, double seconds) {
  volatile char pad[480];
  pad[0] = (char)depth;
  if (depth > 1)
    descend(depth - 1, seconds);
  else
    at_depth(seconds);
  pad[1] = pad[0];
}

int main(int argc, char** argv) {
  const double phase = (argc > 1 ? atof(argv[1]) : 5.0) / 1000;
  const double seconds = argc > 2 ? atof(argv[2]) : 2.0;
  // The lengths vary, so that no timer falls into step with them.
  for (int round = 0; thread_seconds() < seconds; round++) {
    const double length = phase * (0.5 + (round * 37 % 101) / 100.0);
    descend(600, length);
    on_top(length);
  }
  return 0;
}
