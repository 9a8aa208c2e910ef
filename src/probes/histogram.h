// The buckets of quantize(), lquantize() and llquantize(), and how they are drawn.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace stipple::probes {

class Histogram {
 public:
  // Each throws if its arguments make no histogram.
  static Histogram powers_of_two();
  static Histogram linear(int64_t low, int64_t high, int64_t step);
  static Histogram log_linear(int64_t factor, int64_t low_magnitude, int64_t high_magnitude, int64_t steps);

  size_t size() const { return starts_.size(); }
  size_t bucket_of(int64_t value) const;
  // The sum of each bucket's value times its count, by which histograms are sorted.
  long double weight(std::span<const int64_t> counts) const;
  void draw(std::string& out, std::span<const int64_t> counts, int64_t divisor) const;

  bool operator==(const Histogram&) const = default;

 private:
  int64_t value_of(size_t bucket) const;
  std::string label_of(size_t bucket) const;

  std::vector<int64_t> starts_;  // The lowest value of each bucket.
  bool by_magnitude_ = false;    // Otherwise the outer buckets take all that is below and above the others.
};

}  // namespace stipple::probes
