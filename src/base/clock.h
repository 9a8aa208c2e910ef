#pragma once

#include <cstdint>
#include <ctime>

namespace stipple {

// Times and durations are nanoseconds throughout.
constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1'000'000'000;

inline uint64_t to_nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }

// The monotonic clock is the kernel's own, which stamps samples, even in a time namespace.
uint64_t now(clockid_t clock = CLOCK_MONOTONIC);

constexpr double to_seconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / kSecond; }

}  // namespace stipple
