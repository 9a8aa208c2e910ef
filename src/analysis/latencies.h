#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace stipple {

// Counts each latency that was seen, so percentiles are exact. Hardware reports 16 bits, which bounds the size.
class Latencies {
 public:
  struct Bucket {
    uint64_t from = 0;
    uint64_t to = 0;  // Included.
    uint64_t samples = 0;
  };

  // `cycles` is not 0.
  void add(uint64_t cycles, uint64_t samples);

  uint64_t samples() const { return samples_; }
  uint64_t total() const { return total_; }
  // The smallest latency that at least `percent` of the samples do not exceed; 0 if there are none.
  uint64_t percentile(unsigned percent) const;
  // By powers of two, from the first bucket that has samples to the last.
  std::vector<Bucket> histogram() const;

 private:
  std::map<uint64_t, uint64_t> counts_;
  uint64_t samples_ = 0;
  uint64_t total_ = 0;
};

}  // namespace stipple
