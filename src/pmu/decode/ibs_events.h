// OProfile's derived IBS events: each is a condition on a sample, such as IBS_OP_DATA_CACHE_MISS.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pmu/decode/ibs.h"

namespace stipple {

struct IbsEvent {
  uint16_t code = 0;
  std::string_view name;
  // What a sample adds to the event: 1 or 0, or else its cycles. Only the one for the event's kind is set.
  uint32_t (*of_fetch)(const IbsFetch&) = nullptr;
  uint32_t (*of_op)(const IbsOp&) = nullptr;
  uint32_t (*of_access)(const IbsAccess&) = nullptr;
  bool adds_cycles = false;

  IbsRegisters::Kind kind() const { return of_fetch != nullptr ? IbsRegisters::Kind::kFetch : IbsRegisters::Kind::kOp; }
  // 0 if the sample does not meet the condition, or if its processor cannot tell.
  uint32_t amount(const IbsRegisters& registers) const;
};

std::span<const IbsEvent> all_ibs_events();

}  // namespace stipple
