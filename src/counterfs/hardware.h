// A machine as OProfile's drivers saw it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "pmu/machine.h"

namespace stipple::counterfs {

struct Hardware {
  enum class Driver : uint8_t {
    kTimer,  // There is no hardware sampling.
    kIntel,
    kAmd,
    kRawEvents,  // An event is a raw configuration, as on Arm.
    kS390,
  };

  Driver driver = Driver::kTimer;
  std::string cpu_type = "timer";
  size_t counters = 0;
  bool has_ibs = false;
  bool ibs_counts_ops = false;
  IntervalLimits interval;

  // `sysinfo` is the text of an s390's /proc/sysinfo.
  static Hardware of(const Machine& machine, std::string_view sysinfo);
};

}  // namespace stipple::counterfs
