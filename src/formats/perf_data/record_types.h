#pragma once

#include <cstdint>

namespace stipple::perf_data {

// The records that <linux/perf_event.h> lacks: the newest of the kernel's, and those that tools write.
enum RecordType : uint32_t {
  kDeferredChain = 22,

  kFirstToolRecord = 64,
  kAttribute = 64,
  kEventType = 65,
  kTracingData = 66,
  kBuildId = 67,
  kFinishedRound = 68,
  kTraceInfo = 70,
  kTrace = 71,
  kStat = 76,
  kEventUpdate = 78,
  kFeature = 80,
  kCompressed = 81,
  kCompressed2 = 83,
  kToolRecordLimit = 128,  // With room for later releases.

  kFirstSimpleperfRecord = 32768,
  kKernelSymbols = 32769,
  kSymbolFile = 32770,
  kSymbol = 32771,
  kSplit = 32772,
  kSplitEnd = 32773,
  kEventIds = 32774,
  kSimpleperfRecordLimit = 32832,
};

}  // namespace stipple::perf_data
