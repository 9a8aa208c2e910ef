#pragma once

#include <optional>

#include "base/bytes.h"
#include "capture/record_layout.h"

namespace stipple {

// A thread went on or off a CPU.
struct SwitchRecord {
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  uint64_t time = 0;
  bool leaves = false;
  bool preempted = false;  // It left though it could have run on.

  // Takes any live record.
  static std::optional<SwitchRecord> read(Bytes record) {
    ByteReader body(record, std::endian::native);
    const RecordHeader header = RecordHeader::read(body);
    if (header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_SWITCH_CPU_WIDE) return std::nullopt;
    if (header.type == PERF_RECORD_SWITCH_CPU_WIDE) body.skip(8);  // The thread on the other side.
    return SwitchRecord{body.i32(), body.i32(), body.u64(), (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
                        (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0};
  }
};

}  // namespace stipple
