#include "base/clock.h"

#include <cerrno>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace stipple {
namespace {

// What this process's time namespace adds to the monotonic clock, modulo 2^64.
uint64_t read_monotonic_offset() {
  const std::string offsets = read_file("/proc/self/timens_offsets").value_or("");
  std::string_view line = offsets;
  take_word(line);
  const int64_t seconds = parse_number<int64_t>(take_word(line)).value_or(0);
  const uint64_t offset = seconds * kSecond + parse_number<uint64_t>(take_word(line)).value_or(0);
  // The file is about the namespace that children get.
  std::error_code ignored;
  const bool is_ours =
      offset != 0 && std::filesystem::equivalent("/proc/self/ns/time", "/proc/self/ns/time_for_children", ignored);
  return is_ours ? offset : 0;
}

}  // namespace

uint64_t now(clockid_t clock) {
  static const uint64_t offset = [] {
    const int saved = errno;
    const uint64_t found = read_monotonic_offset();
    errno = saved;
    return found;
  }();
  timespec time{};
  clock_gettime(clock, &time);
  return to_nanoseconds(time) - (clock == CLOCK_MONOTONIC ? offset : 0);
}

}  // namespace stipple
