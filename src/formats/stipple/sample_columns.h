// The columns of a block of samples, written and read side by side. Each block starts afresh but for the highest stack.
#pragma once

#include <array>

#include "formats/stipple/blocks.h"
#include "model/sample.h"

namespace stipple {

// Expects each sample to follow the last one on its CPU at the same distance as that one did, as a timer's samples do.
class TimePredictor {
 public:
  // Each takes the time, or its distance from the prediction, and returns the other.
  int64_t encode(uint32_t cpu, uint64_t time);
  uint64_t decode(uint32_t cpu, int64_t error);

 private:
  struct Lane {
    uint64_t last = 0;
    uint64_t step = 0;
  };

  uint64_t predict(uint32_t cpu) const;
  void learn(uint32_t cpu, uint64_t time);

  std::array<Lane, 256> lanes_{};
  uint64_t last_ = 0;
};

class SampleEncoder {
 public:
  void add(const Sample& sample);
  bool full() const;
  // Writes the samples added since the last call, if any.
  void write(BlockWriter& blocks);

 private:
  std::array<ByteWriter, 8> columns_;
  uint64_t rows_ = 0;
  uint32_t highest_stack_ = 0;
  Sample previous_;
  TimePredictor times_;
};

class SampleDecoder {
 public:
  // Throws FormatError at a sample with an id that is not in `profile`.
  void read(Columns columns, const Profile& profile, SampleSink& sink);

 private:
  uint64_t highest_stack_ = 0;
};

}  // namespace stipple
