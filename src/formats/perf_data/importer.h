#pragma once

#include <string>
#include <vector>

#include "capture/record_decoder.h"
#include "formats/perf_data/deferred_chains.h"
#include "formats/perf_data/file_header.h"
#include "formats/perf_data/marker_modules.h"
#include "formats/perf_data/record_stream.h"
#include "formats/perf_data/recorded_machine.h"
#include "formats/perf_data/time_order.h"
#include "formats/perf_data/traces.h"

namespace stipple::perf_data {

// Reads one recording.
class Importer {
 public:
  // `input` is the file with the header. Throws FormatError.
  Importer(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink);

  // Adds a file of a directory that holds only records.
  void add_stream(Input& input);
  void offer_kernel_symbols(std::string kallsyms) { machine_.kernel().offer_list(std::move(kallsyms)); }

  // Throws FormatError if damage left no sample.
  void run();

 private:
  struct Stream {
    RecordStream records;
    uint64_t latest_time = 0;
  };

  bool has_rounds();
  // Returns false at the stream's end.
  bool read_next(uint32_t number, TimeOrder& queue);
  void read_tool_record(const Record& record, uint32_t stream, TimeOrder& queue);
  void settle();
  void deliver(const TimedItem& item);
  void decode(const TimedItem& item);
  void note_damage(uint32_t stream, uint64_t offset, std::string cause);
  void note_bad_record(uint32_t stream, uint64_t offset, bool is_sample, std::string_view cause);
  void finish();

  Profile& profile_;
  FileHeader header_;
  Description description_;
  EventTable events_;
  MarkerModules markers_;
  RecordedMachine machine_;
  RecordDecoder decoder_;
  DeferredChains deferred_;
  Traces traces_;
  std::vector<Stream> streams_;

  bool defers_chains_ = false;
  bool has_counts_ = false;
  uint64_t lost_by_count_ = 0;
  uint64_t bad_records_ = 0;
  std::string first_damage_;
};

}  // namespace stipple::perf_data
