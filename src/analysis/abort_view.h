// Adds up the aborts of hardware transactions by their cause, and by their cause and function.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "model/details.h"
#include "model/sample.h"

namespace stipple {

// The hardware may set several flags. An abort is booked to the first of these that applies.
enum class AbortCause : uint8_t {
  kExplicit,
  kConflict,
  kWriteCapacity,
  kReadCapacity,
  kInstruction,
  kExternal,
  kUnknown
};
std::string_view name_of(AbortCause cause);

struct AbortRow {
  AbortCause cause = AbortCause::kUnknown;
  uint32_t code = 0;                   // What an explicit abort passed.
  std::optional<FunctionId> function;  // Only in rows by function.
  Weight weight;
  uint64_t elisions = 0;   // Samples of elided locks, not of explicit transactions.
  uint64_t retryable = 0;  // Samples for which the hardware thinks that a retry may work.
  uint64_t timed = 0;      // Samples that give the transaction's length.
  uint64_t cycles = 0;     // The sum of those lengths.
};

// Each list has the commonest first.
struct AbortSection {
  EventId event{};
  AbortRow all;
  std::vector<AbortRow> by_cause;
  std::vector<AbortRow> by_function;
};

class AbortView final : public SampleSink {
 public:
  explicit AbortView(const Profile& profile) : profile_(profile) {}

  void add(const Sample& sample) override;
  // One for each event that has aborts.
  std::vector<AbortSection> finish() const;

 private:
  const Profile& profile_;
  Details details_;
  std::map<std::tuple<EventId, AbortCause, uint32_t, std::optional<FunctionId>>, AbortRow> rows_;
};

}  // namespace stipple
