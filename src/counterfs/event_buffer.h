// Writes samples as OProfile's event stream, into a buffer of a fixed size, and keeps its statistics.
//
// What always holds: a sample goes in whole or not at all, each sample that does not is counted, and what is taken out
// starts with every switch, since a reader starts afresh at each read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "counterfs/stream_sample.h"
#include "formats/oprofile_stream/codes.h"

namespace stipple::counterfs {

struct Statistics {
  struct Cpu {
    uint64_t received = 0;
    uint64_t lost_overflow = 0;
    uint64_t invalid_address = 0;
    uint64_t backtrace_aborted = 0;
  };

  std::map<uint32_t, Cpu> cpus;
  uint64_t no_mapping = 0;
  uint64_t backtrace_no_mapping = 0;
  uint64_t words_refused = 0;
};

class EventBuffer {
 public:
  struct Shape {
    uint64_t backtrace_depth = 0;
    bool branch_targets = false;
  };

  explicit EventBuffer(size_t capacity) : capacity_(capacity) {}

  size_t capacity() const { return capacity_; }
  size_t size() const { return words_.size(); }
  void add(const StreamSample& sample, const Shape& shape, Statistics& statistics);
  std::vector<uint64_t> take();

 private:
  // What a reader knows from the switches so far.
  struct Context {
    std::optional<uint32_t> cpu;
    std::optional<bool> in_kernel;
    std::optional<std::pair<int32_t, uint64_t>> task;
    std::optional<uint64_t> cookie;
    bool in_trace = false;
  };

  void add_code(oprofile::Code code, std::initializer_list<uint64_t> operands = {});
  void switch_to(const StreamSample& sample, const Place& place);
  void add_chain(const StreamSample& sample, uint64_t depth, Statistics& statistics);
  void add_ibs(const StreamSample& sample, bool branch_target);

  size_t capacity_;
  std::vector<uint64_t> words_;
  Context context_;
};

}  // namespace stipple::counterfs
