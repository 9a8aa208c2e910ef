// What the commands that show hardware details share.
#pragma once

#include "cli/profile_input.h"
#include "ui/hardware_report.h"

namespace stipple {

struct RowFlags {
  static constexpr uint64_t kDefaultRows = 10;

  uint64_t limit = 0;
  bool all = false;
  bool json = false;

  void declare(Flags& flags);
  // `input` has been read.
  HardwarePage page(const ProfileInput& input, Output& output) const;
};

// An option whose value is a size in bytes that is a power of two, up to `most`.
void declare_size(Flags& flags, const std::string& name, uint64_t& variable, uint64_t most, const std::string& help);

// Throws the error for a report that found nothing to show. `what` is what the samples lack.
[[noreturn]] void fail_for_lack_of(const ProfileInput& input, std::string_view what, std::string_view remedy);

}  // namespace stipple
