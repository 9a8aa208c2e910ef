#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace stipple::probes {

// What -x and "#pragma D option" set.
struct Options {
  bool quiet = false;
  bool default_arguments = false;
  bool allow_unmatched = false;
  bool sort_by_key = false;
  bool sort_reversed = false;
  uint64_t sort_aggregation = 0;  // Which of several that are printed together decides the order.
  uint64_t sort_key = 0;          // Which key is compared first.
  uint64_t kernel_frames = UINT32_MAX;
  uint64_t user_frames = UINT32_MAX;
  uint64_t stack_indent = 14;
  uint64_t string_size = 256;
  uint64_t aggregation_bytes = 256 << 20;
  uint64_t variable_bytes = 64 << 20;
  std::optional<int> cpu;

  // Takes NAME or NAME=VALUE. Throws UsageError.
  void set(std::string_view setting);
};

}  // namespace stipple::probes
