// The variables and functions that the language provides.
#pragma once

#include <cstdint>
#include <string_view>

#include "probes/expression.h"

namespace stipple::probes {

enum class Builtin : uint8_t {
  // What was running.
  kKernelPc,
  kUserPc,
  kPid,
  kTid,
  kExecName,
  kThreadName,
  kThreadTime,
  kCaller,
  kUserCaller,
  kStackDepth,
  kUserStackDepth,
  // The same, but asked of the living process.
  kParentPid,
  kUid,
  kGid,
  kExecArguments,
  // The firing.
  kLateness,
  kZero,
  kCpu,
  kTimestamp,
  kWallTimestamp,
  kProbeId,
  kProbeProvider,
  kProbeName,
  kTarget,
};
constexpr bool describes_sample(Builtin builtin) { return builtin <= Builtin::kExecArguments; }
constexpr bool needs_process(Builtin builtin) { return builtin >= Builtin::kParentPid && describes_sample(builtin); }

enum class Call : uint8_t {
  // Aggregating functions.
  kCount,
  kSum,
  kMin,
  kMax,
  kAverage,
  kDeviation,
  kQuantize,
  kLinearQuantize,
  kLogLinearQuantize,
  // Actions.
  kPrintf,
  kPrinta,
  kTrace,
  kTruncate,
  kClear,
  kNormalize,
  kDenormalize,
  kExit,
  // Values that are also printed when they stand alone.
  kStack,
  kUserStack,
  kFunctionName,
  kModuleName,
  kAddressName,
  // Strings.
  kLength,
  kJoin,
  kSubstring,
  kFind,
  kIndex,
  kBaseName,
  kToText,
  kToUpper,
  kToLower,
};
constexpr bool aggregates(Call call) { return call <= Call::kLogLinearQuantize; }
constexpr bool prints_alone(Call call) { return call >= Call::kStack && call <= Call::kAddressName; }

struct BuiltinInfo {
  std::string_view name;
  Builtin builtin;
  Type type;
};

struct CallInfo {
  std::string_view name;
  Call call;
  // A letter for each: Integer, Constant integer, String, any Value, Aggregation. Small letters may be left out.
  std::string_view parameters;
  Type result;
};

// Each returns null for an unknown name.
const BuiltinInfo* find_builtin(std::string_view name);
const CallInfo* find_call(std::string_view name);
// Whether DTrace has a variable or function of this name that Stipple lacks.
bool is_only_in_dtrace(std::string_view name);

}  // namespace stipple::probes
