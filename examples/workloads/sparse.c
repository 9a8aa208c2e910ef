// usage: sparse [SECONDS]. A caller holds a 32 KiB buffer that it barely uses, as real programs do.
// The kernel's copy of the stack ends at the first page that was never touched.
// Truth: every sample of spin() is under holds_buffer() and main().
#include <stdlib.h>

#include "burn.h"

NOINLINE void spin(double seconds) { BURN(seconds); }

NOINLINE void holds_buffer(double seconds) {
  volatile char buffer[32768];
  buffer[0] = 1;
  spin(seconds);
  buffer[1] = buffer[0];
}

int main(int argc, char** argv) {
  holds_buffer(argc > 1 ? atof(argv[1]) : 2.0);
  return 0;
}
