#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>

namespace stipple {

// Remembers what a piece of text stands for, so that each distinct one is parsed and copied once.
template <class Value>
class TextCache {
 public:
  const Value* find(std::string_view text) const {
    const auto found = values_.find(absl::string_view(text.data(), text.size()));
    return found != values_.end() ? &found->second : nullptr;
  }

  template <class Make>
  Value get(std::string_view text, Make make) {
    const Value* known = find(text);
    return known != nullptr ? *known : values_.emplace(std::string(text), make()).first->second;
  }

 private:
  absl::flat_hash_map<std::string, Value> values_;
};

}  // namespace stipple
