// Work whose profile is known beforehand, for the self-test. Each runs until its thread has used `time` of CPU time.
#pragma once

#include <cstdint>
#include <span>

namespace stipple {

// One function takes three quarters of the time, and another the rest.
void work_three_to_one(uint64_t time);
// Loads and stores all over `memory`, in an order that no prefetcher guesses.
void work_on_memory(uint64_t time, std::span<uint8_t> memory);
// Starts transactions and aborts them, on a processor that has TSX.
void work_on_aborts(uint64_t time);

}  // namespace stipple
