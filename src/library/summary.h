#pragma once

#include <stipple/stipple.h>

#include "analysis/totals.h"
#include "ui/verdict_text.h"

namespace stipple {

inline api::Summary summarise(std::string_view format, const Profile& profile, const Totals& totals) {
  constexpr size_t kWidth = 100;
  const Verdict verdict = judge(profile.quality, totals.samples());
  return {std::string(format), totals.samples(), profile.quality.total(Shortfall::kLost),
          std::string(grade_name(verdict.grade)), verdict_text(verdict, kWidth)};
}

}  // namespace stipple
