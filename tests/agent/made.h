#pragma once

#include <string>

#include "base/clock.h"
#include "model/labels.h"
#include "support/profiles.h"

namespace stipple::test {

// 2023-11-14 22:13:20 UTC.
constexpr uint64_t kFirstDate = 1'700'000'000 * kSecond;

// A recording that begins `seconds` after kFirstDate and lasts for one. add_samples puts its samples a millisecond
// apart.
inline LoadedProfile recording_at(uint64_t seconds, Facts facts = {}) {
  LoadedProfile made;
  made.profile.origin = {kSecond, 2 * kSecond, kFirstDate + seconds * kSecond, std::move(facts)};
  return made;
}

}  // namespace stipple::test
