// The program whose code and data the generated recordings refer to. Run, it touches each page of `table` once.
#include <stddef.h>

enum { kPage = 4096, kPages = 200 };

_Alignas(64) volatile long counters[8];
_Alignas(64) volatile long total[8];
_Alignas(kPage) volatile char table[kPages * kPage];

void count(int i) { ++counters[i]; }

void add(long amount) { total[0] += amount; }

void fill(void) {
  for (size_t i = 0; i < kPages; ++i) table[i * kPage] = 1;
}

int main(void) {
  fill();
  return 0;
}
