// The field numbers of profile.proto. Every text in it is an index into the profile's table of strings.
#pragma once

#include <cstdint>
#include <string_view>

namespace stipple::pprof {

enum class ProfileField : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kDropFrames,
  kKeepFrames,
  kTime,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType,
};
enum class TypeField : uint32_t { kName = 1, kUnit };
enum class SampleField : uint32_t { kLocation = 1, kValue, kLabel };
enum class LabelField : uint32_t { kKey = 1, kText, kNumber };
enum class MappingField : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kOffset,
  kPath,
  kBuildId,
  kHasFunctions,
  kHasFiles,
  kHasLines,
  kHasInlinedFrames,
};
enum class LocationField : uint32_t { kId = 1, kMapping, kAddress, kLine };
enum class LineField : uint32_t { kFunction = 1, kLine };
enum class FunctionField : uint32_t { kId = 1, kName, kSystemName, kSource };

// The format has no threads, so they travel as labels.
constexpr std::string_view kProcessIdLabel = "pid";
constexpr std::string_view kThreadIdLabel = "tid";
constexpr std::string_view kProcessLabel = "process";
constexpr std::string_view kThreadLabel = "thread";

// The unit of a number of occurrences.
constexpr std::string_view kCountUnit = "count";

}  // namespace stipple::pprof
