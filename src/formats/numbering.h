#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

namespace stipple {

// Numbers distinct keys from 0 in the order in which they first come: one table of an exported file.
template <class Key>
class Numbering {
 public:
  uint32_t operator()(const Key& key) {
    const auto [entry, is_new] = numbers_.try_emplace(key, size());
    if (is_new) keys_.push_back(key);
    return entry->second;
  }

  uint32_t size() const { return static_cast<uint32_t>(keys_.size()); }
  const std::vector<Key>& keys() const { return keys_; }

 private:
  absl::flat_hash_map<Key, uint32_t> numbers_;
  std::vector<Key> keys_;
};

}  // namespace stipple
