#include "analysis/abort_view.h"

#include <algorithm>
#include <array>

#include "analysis/data_access.h"
#include "pmu/decode/bits.h"

namespace stipple {
namespace {

// The bits of PERF_SAMPLE_TRANSACTION.
enum Flag : uint8_t { kElision, kTransaction, kSynchronous, kAsynchronous, kRetry, kConflict, kWrites, kReads };

AbortCause cause_of(uint64_t flags) {
  if (bits(flags, 32, 63) != 0) return AbortCause::kExplicit;
  if (bit(flags, kConflict)) return AbortCause::kConflict;
  if (bit(flags, kWrites)) return AbortCause::kWriteCapacity;
  if (bit(flags, kReads)) return AbortCause::kReadCapacity;
  if (bit(flags, kSynchronous)) return AbortCause::kInstruction;
  return bit(flags, kAsynchronous) ? AbortCause::kExternal : AbortCause::kUnknown;
}

void add_to(AbortRow& sum, const AbortRow& row) {
  sum.weight += row.weight;
  sum.elisions += row.elisions;
  sum.retryable += row.retryable;
  sum.timed += row.timed;
  sum.cycles += row.cycles;
}

}  // namespace

std::string_view name_of(AbortCause cause) {
  constexpr std::array<std::string_view, 7> kNames{"explicit",    "conflict", "write capacity", "read capacity",
                                                   "instruction", "external", "unknown"};
  return kNames[static_cast<size_t>(cause)];
}

void AbortView::add(const Sample& sample) {
  details_.decode(sample.payload);
  const uint64_t flags = details_.transaction.value_or(0);
  if (flags == 0) return;
  AbortRow key{.cause = cause_of(flags), .code = bits(flags, 32, 63)};
  if (const auto frame = sampled_frame(profile_, sample)) key.function = profile_[*frame].function;
  // Where the hardware measured a load, the weight is that load's latency instead.
  const DataSource source = details_.data_source ? DataSource::unpack(*details_.data_source) : DataSource();
  const bool measured_load = source.access() == Access::kLoad && source.level() != Level::kUnknown;
  const uint64_t cycles = measured_load ? 0 : details_.weight.value_or(0);
  add_to(rows_.try_emplace({sample.event, key.cause, key.code, key.function}, key).first->second,
         {.weight = Weight::of(sample),
          .elisions = bit(flags, kElision) * sample.count,
          .retryable = bit(flags, kRetry) * sample.count,
          .timed = cycles != 0 ? sample.count : 0,
          .cycles = cycles * sample.count});
}

std::vector<AbortSection> AbortView::finish() const {
  std::vector<AbortSection> sections;
  for (const auto& [key, row] : rows_) {
    const EventId event = std::get<EventId>(key);
    if (sections.empty() || sections.back().event != event) sections.push_back({event});
    AbortSection& section = sections.back();
    std::vector<AbortRow>& causes = section.by_cause;
    if (causes.empty() || causes.back().cause != row.cause || causes.back().code != row.code) {
      causes.push_back({row.cause, row.code});
    }
    add_to(causes.back(), row);
    add_to(section.all, row);
    section.by_function.push_back(row);
  }
  for (AbortSection& section : sections) {
    for (std::vector<AbortRow>* rows : {&section.by_cause, &section.by_function}) {
      std::ranges::stable_sort(*rows, std::greater(), [](const AbortRow& row) { return row.weight.period; });
    }
  }
  return sections;
}

}  // namespace stipple
