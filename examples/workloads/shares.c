// usage: shares [SECONDS]. Truth: half() 50%, third() 30%, fifth() 20% of the CPU time.
#include <stdlib.h>

#include "burn.h"

NOINLINE void half(double round) { BURN(round * 0.5); }
NOINLINE void third(double round) { BURN(round * 0.3); }
NOINLINE void fifth(double round) { BURN(round * 0.2); }

int main(int argc, char** argv) {
  const double round = (argc > 1 ? atof(argv[1]) : 2.0) / 10;
  for (int i = 0; i < 10; i++) {
    half(round);
    third(round);
    fifth(round);
  }
  return 0;
}
