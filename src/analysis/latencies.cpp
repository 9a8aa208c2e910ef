#include "analysis/latencies.h"

#include <bit>

namespace stipple {

void Latencies::add(uint64_t cycles, uint64_t samples) {
  counts_[cycles] += samples;
  samples_ += samples;
  total_ += cycles * samples;
}

uint64_t Latencies::percentile(unsigned percent) const {
  uint64_t seen = 0;
  for (const auto& [cycles, samples] : counts_) {
    seen += samples;
    if (seen * 100 >= samples_ * percent) return cycles;
  }
  return 0;
}

std::vector<Latencies::Bucket> Latencies::histogram() const {
  std::vector<Bucket> buckets;
  for (const auto& [cycles, samples] : counts_) {
    while (buckets.empty() || buckets.back().to < cycles) {
      const uint64_t from = buckets.empty() ? std::bit_floor(cycles) : buckets.back().to + 1;
      buckets.push_back({from, from + (from - 1)});
    }
    buckets.back().samples += samples;
  }
  return buckets;
}

}  // namespace stipple
