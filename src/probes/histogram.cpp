#include "probes/histogram.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace stipple::probes {
namespace {

constexpr int64_t kMostLevels = 65535;
constexpr size_t kBarWidth = 40;

std::string bar(long double count, long double total, bool any_positive, bool any_negative) {
  const size_t width = any_positive && any_negative ? kBarWidth / 2 : kBarWidth;
  const size_t length = total == 0 ? 0 : std::lroundl(std::abs(count) * static_cast<long double>(width) / total);
  const std::string left = fmt::format("{:>{}}", std::string(count < 0 ? length : 0, '@'), width);
  const std::string right = fmt::format("{:<{}}", std::string(count > 0 ? length : 0, '@'), width);
  return (any_negative ? left : "") + "|" + (any_positive || !any_negative ? right : "");
}

}  // namespace

Histogram Histogram::powers_of_two() {
  Histogram histogram;
  histogram.by_magnitude_ = true;
  histogram.starts_ = {INT64_MIN};
  for (int power = 62; power >= 0; --power) histogram.starts_.push_back(1 - (int64_t{1} << power));
  for (int power = 0; power <= 62; ++power) histogram.starts_.push_back(int64_t{1} << power);
  return histogram;
}

Histogram Histogram::linear(int64_t low, int64_t high, int64_t step) {
  int64_t range = 0;
  if (low >= high || low == INT64_MIN || __builtin_sub_overflow(high, low, &range)) {
    throw Error("the lower bound must be below the upper, by less than 2^63");
  }
  if (step <= 0 || range / step < 1 || range / step > kMostLevels) {
    throw Error("the step must divide the range into 1 to {} levels", kMostLevels);
  }
  Histogram histogram;
  histogram.starts_ = {INT64_MIN};
  for (int64_t level = 0; level <= range / step; ++level) histogram.starts_.push_back(low + level * step);
  return histogram;
}

Histogram Histogram::log_linear(int64_t factor, int64_t low_magnitude, int64_t high_magnitude, int64_t steps) {
  if (factor < 2 || steps < factor || steps > kMostLevels || steps % factor != 0) {
    throw Error("the factor must be at least 2, and the steps a multiple of it, up to {}", kMostLevels);
  }
  if (low_magnitude < 0 || low_magnitude > high_magnitude) throw Error("the magnitudes must rise, from 0 or more");
  Histogram histogram;
  histogram.starts_ = {INT64_MIN};
  int64_t power = 1;
  for (int64_t magnitude = 0; magnitude <= high_magnitude; ++magnitude) {
    int64_t next = 0;
    if (__builtin_mul_overflow(power, factor, &next)) throw Error("the highest magnitude does not fit in 64 bits");
    if (next > steps && next % steps != 0) throw Error("the steps must divide each power of the factor above them");
    const int64_t step = next / std::min(next, steps);
    for (int64_t start = power; magnitude >= low_magnitude && start < next; start += step) {
      histogram.starts_.push_back(start);
    }
    if (std::ssize(histogram.starts_) > kMostLevels + 1) throw Error("the limit is {} levels", kMostLevels);
    power = next;
  }
  histogram.starts_.push_back(power);
  return histogram;
}

size_t Histogram::bucket_of(int64_t value) const {
  return std::ranges::upper_bound(starts_, value) - starts_.begin() - 1;
}

// A bucket is known by its value nearest to zero if it goes by magnitude, and the lowest bucket by its highest.
int64_t Histogram::value_of(size_t bucket) const {
  return bucket == 0 || (by_magnitude_ && starts_[bucket] < 0) ? starts_[bucket + 1] - 1 : starts_[bucket];
}

std::string Histogram::label_of(size_t bucket) const {
  if (!by_magnitude_ && bucket == 0) return fmt::format("< {}", starts_[1]);
  return fmt::format("{}{}", !by_magnitude_ && bucket + 1 == size() ? ">= " : "", value_of(bucket));
}

long double Histogram::weight(std::span<const int64_t> counts) const {
  long double sum = 0;
  for (size_t i = 0; i < counts.size(); ++i) sum += static_cast<long double>(value_of(i)) * counts[i];
  return sum;
}

void Histogram::draw(std::string& out, std::span<const int64_t> counts, int64_t divisor) const {
  size_t first = size();
  size_t last = 0;
  long double total = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    first = std::min(first, i);
    last = i;
    total += std::abs(static_cast<long double>(counts[i]));
  }
  if (total == 0) first = last = by_magnitude_ ? bucket_of(0) : 1;
  const bool any_positive = std::ranges::any_of(counts, [](int64_t count) { return count > 0; });
  const bool any_negative = std::ranges::any_of(counts, [](int64_t count) { return count < 0; });
  out += fmt::format("\n{:>16} {:>41} {:<9}\n", "value", "------------- Distribution -------------", "count");
  for (size_t i = first == 0 ? 0 : first - 1; i <= last + 1 && i < size(); ++i) {
    const int64_t count = counts.empty() ? 0 : counts[i];
    out +=
        fmt::format("{:>16} {} {:<9}\n", label_of(i), bar(count, total, any_positive, any_negative), count / divisor);
  }
}

}  // namespace stipple::probes
