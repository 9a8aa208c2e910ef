// What `stipple decode` shows. docs/decoding.md lists the fields, which are only ever added to.
#pragma once

#include "base/output.h"
#include "pmu/decode/cpumf.h"
#include "pmu/decode/ibs.h"
#include "pmu/decode/pebs.h"

namespace stipple {

// Prints each record as it comes: as indented text, or as one line of JSON. An absent field is left out.
class RecordPrinter {
 public:
  RecordPrinter(bool json, Output& output) : json_(json), output_(output) {}

  // `offset` is where the record starts in its file.
  void print(uint64_t offset, const PebsRecord& record);
  void print(uint64_t offset, const IbsRegisters& registers, IbsGaps gaps = {});
  void print(uint64_t offset, const CpumfBlock& block);
  void print(uint64_t offset, const CpumfCounterSet& set);

 private:
  bool json_;
  Output& output_;
};

}  // namespace stipple
