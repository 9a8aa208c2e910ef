#include "formats/perf_data/traces.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

namespace stipple::perf_data {
namespace {

constexpr uint32_t kCpumfKind = 5;
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"hardware", "Intel PT", "Intel BTS", "CoreSight ETM", "Arm SPE", "s390", "HiSilicon PTT"});

}  // namespace

void Traces::read_info(ByteReader body) {
  kind_ = body.u32();
  if (kind_ == kCpumfKind) machine_.keep_processes();
}

void Traces::read_trace(const Record& record, std::endian order, Input& input, TimedItem item, TimeOrder& queue) {
  constexpr size_t kCpuOffset = 40;
  uint64_t left = record.attachment_size;
  if (kind_ == kCpumfKind) {
    item.trace_cpu = ByteReader(record.bytes, order).at(kCpuOffset).u32();
    for (item.offset = record.attachment_offset; left >= kCpumfBlockSize; item.offset += kCpumfBlockSize) {
      left -= kCpumfBlockSize;
      input.seek(item.offset);
      item.bytes = input.read(kCpumfBlockSize);
      block_.decode(item.bytes, cpumf_machine_type(description_.cpuid));
      item.time = latest_time_ = block_.time().value_or(latest_time_);
      queue.add(item);
    }
  }
  skipped_bytes_ += left;
}

void Traces::deliver(const TimedItem& block, EventId event) {
  block_.decode(block.bytes, cpumf_machine_type(description_.cpuid));
  uint64_t invalid = 0;
  for (const CpumfEntry& entry : block_.entries) {
    if (!entry.is_sample()) {
      ++(entry.invalid ? invalid : idle_entries_);
      continue;
    }
    machine_.on_sample({.time = block.time,
                        .pid = machine_.process_of(entry.tid()),
                        .tid = entry.tid(),
                        .cpu = block.trace_cpu,
                        .event = event,
                        .ip = RuntimeAddress(entry.address),
                        .in_kernel = !entry.user,
                        .elsewhere = entry.in_guest()});
  }
  machine_.on_loss(Counter::kLostByHardware, block_.overflow + invalid);
  machine_.on_loss(Counter::kLostUndecodable, block_.unknown_entries);
}

bool Traces::has_samples() const { return kind_ == kCpumfKind; }

void Traces::report(Quality& quality) const {
  if (skipped_bytes_ > 0) {
    quality.note(fmt::format("{} of {} trace was skipped; 'perf inject --itrace' turns it into samples.",
                             format_size(skipped_bytes_), kKindNames[kind_ < kKindNames.size() ? kind_ : 0]));
  }
  if (idle_entries_ > 0) {
    quality.note(fmt::format("The hardware found a CPU waiting {}; Linux makes no samples of that, nor does Stipple.",
                             count_of(idle_entries_, "time")));
  }
}

}  // namespace stipple::perf_data
