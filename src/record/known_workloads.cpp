#include "record/known_workloads.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/clock.h"

namespace stipple {
namespace {

// A round is long beside the reading of the clock, and short beside the whole.
constexpr uint64_t kRound = 200'000;

template <class Round>
void repeat_for(uint64_t time, Round round) {
  const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + time;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) round();
}

// Each step waits for the one before, so that its cost does not depend on how the loop is aligned.
template <uint64_t kSteps>
[[gnu::noinline]] void multiply() {
  uint64_t value = 3;
  for (uint64_t step = 0; step < kSteps; ++step) {
    value = value * value + 1;
    asm volatile("" : "+r"(value));
  }
}

}  // namespace

void work_three_to_one(uint64_t time) {
  repeat_for(time, [] {
    multiply<3 * kRound>();
    multiply<kRound>();
  });
}

void work_on_memory(uint64_t time, std::span<uint8_t> memory) {
  uint64_t random = 1;
  repeat_for(time, [&] {
    for (uint64_t step = 0; step < kRound / 100; ++step) {
      random = random * 6364136223846793005 + 1442695040888963407;
      volatile uint8_t& byte = memory[(random >> 32) % memory.size()];
      byte = byte + 1;
    }
  });
}

void work_on_aborts([[maybe_unused]] uint64_t time) {
#if defined(__x86_64__)
  unsigned unused = 0;
  unsigned features = 0;
  if (__get_cpuid_count(7, 0, &unused, &features, &unused, &unused) == 0 || (features & bit_RTM) == 0) return;
  repeat_for(time, [] {
    for (uint64_t step = 0; step < kRound / 100; ++step) asm volatile("xbegin 1f; xabort $1; 1:" ::: "eax", "memory");
  });
#endif
}

}  // namespace stipple
