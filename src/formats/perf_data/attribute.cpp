#include "formats/perf_data/attribute.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "pmu/decode/bits.h"

namespace stipple::perf_data {
namespace {

constexpr auto kHardwareNames = std::to_array<std::string_view>(
    {"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles",
     "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"});
constexpr auto kSoftwareNames = std::to_array<std::string_view>(
    {"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults",
     "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches"});
constexpr auto kCacheNames =
    std::to_array<std::string_view>({"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"});
constexpr auto kCacheOperations = std::to_array<std::string_view>(
    {"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses"});

std::string plain_name(uint32_t type, uint64_t config, std::string_view pmu) {
  // On a hybrid CPU the upper half names the kind of core.
  const uint32_t low = bits(config, 0, 31);
  if (type == PERF_TYPE_HARDWARE && low < kHardwareNames.size()) return std::string(kHardwareNames[low]);
  if (type == PERF_TYPE_SOFTWARE && config < kSoftwareNames.size()) return std::string(kSoftwareNames[config]);
  if (type == PERF_TYPE_HW_CACHE && bits(low, 0, 7) < kCacheNames.size() && bits(low, 8, 15) < 3 && low >> 16 < 2) {
    return fmt::format("{}-{}", kCacheNames[bits(low, 0, 7)], kCacheOperations[2 * bits(low, 8, 15) + (low >> 16)]);
  }
  if (type == PERF_TYPE_TRACEPOINT) return fmt::format("tracepoint:{}", config);
  if (type == PERF_TYPE_RAW) return fmt::format("r{:x}", config);
  return fmt::format("{}/config={:#x}/", pmu.empty() ? fmt::format("pmu{}", type) : std::string(pmu), config);
}

}  // namespace

Attribute Attribute::read(ByteReader reader) {
  Attribute attribute{.type = reader.u32(), .size = reader.u32()};
  if (attribute.size == 0) attribute.size = PERF_ATTR_SIZE_VER0;
  const size_t size = std::min<size_t>(attribute.size, reader.remaining() + 8);
  if (size < PERF_ATTR_SIZE_VER0) throw FormatError("an event's attribute has only {} bytes", size);
  ByteReader fields = reader.part(size - 8);
  const auto word = [&] { return fields.remaining() >= 8 ? fields.u64() : 0; };

  RecordLayout& layout = attribute.layout;
  attribute.config = word();
  const uint64_t rate = word();
  layout.sample_type = word();
  layout.read_format = word();
  const uint64_t flags = word();
  // A big-endian compiler lays bit fields out from the top of the word.
  const auto flag = [&](unsigned position, unsigned width = 1) {
    const unsigned low = reader.order() == std::endian::big ? 64 - position - width : position;
    return bits(flags, low, low + width - 1);
  };
  layout.inherited = flag(1) != 0;
  attribute.excludes_user = flag(4) != 0;
  attribute.excludes_kernel = flag(5) != 0;
  (flag(10) != 0 ? attribute.frequency : layout.period) = std::max<uint64_t>(rate, 1);
  attribute.precision = static_cast<uint8_t>(flag(15, 2));
  layout.sample_id_all = flag(18) != 0;
  attribute.defers_chains = flag(38) != 0;
  for (int unused = 0; unused < 3; ++unused) word();  // The wake-up, config1 and config2.
  layout.branch_sample_type = word();
  layout.user_registers = word();
  word();  // The stack's size and the clock.
  layout.interrupt_registers = word();
  if (fields.remaining() >= 8) layout.longest_callchain = fields.part(8).at(4).u16();
  if (layout.longest_callchain == 0) layout.longest_callchain = PERF_MAX_STACK_DEPTH;
  return attribute;
}

std::string Attribute::generic_name(std::string_view pmu) const {
  const std::string name = plain_name(type, config, pmu);
  const std::string modifiers = (excludes_user == excludes_kernel ? ""
                                 : excludes_user                  ? "k"
                                                                  : "u") +
                                std::string(precision, 'p');
  return name + (modifiers.empty() || name.ends_with('/') ? "" : ":") + modifiers;
}

}  // namespace stipple::perf_data
