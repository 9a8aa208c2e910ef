#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace stipple {

// Narrows a search of a large sorted table to a few entries. Every step of a binary search would be a cache miss.
class AddressSlices {
 public:
  AddressSlices() = default;

  // start_of(i) is the address of each of `count` entries. One that is out of order is merely not found.
  template <class StartOf>
  AddressSlices(uint32_t count, StartOf start_of) {
    if (count == 0) return;
    lowest_ = start_of(0);
    const uint64_t reach = start_of(count - 1) - lowest_;
    bits_ = std::min(static_cast<int>(std::bit_width(reach / (count / 2 + 1))), 63);
    firsts_.assign((reach >> bits_) + 2, 0);
    for (uint32_t i = 0; i < count; ++i) ++firsts_[slice_of(start_of(i)) + 1];
    for (size_t i = 1; i < firsts_.size(); ++i) firsts_[i] += firsts_[i - 1];
  }

  // How many entries start at or before `address`.
  template <class StartOf>
  uint32_t count_up_to(uint64_t address, StartOf start_of) const {
    if (address < lowest_) return 0;
    uint32_t low = firsts_[slice_of(address)];
    for (uint32_t high = firsts_[slice_of(address) + 1]; low < high;) {
      const uint32_t middle = low + (high - low) / 2;
      start_of(middle) <= address ? low = middle + 1 : high = middle;
    }
    return low;
  }

 private:
  size_t slice_of(uint64_t address) const {
    return std::min<uint64_t>((address - lowest_) >> bits_, firsts_.size() - 2);
  }

  uint64_t lowest_ = 0;
  int bits_ = 0;
  std::vector<uint32_t> firsts_{0, 0};  // For each equal slice of the addresses, its first entry.
};

}  // namespace stipple
