// What the data-source word of a record means on each core.
#include "pmu/decode/bits.h"
#include "pmu/decode/pebs.h"

namespace stipple {
namespace {

using enum DataSource::LevelFlag;
using enum DataSource::LevelNumber;
using enum DataSource::SnoopFlag;
using enum DataSource::TlbFlag;

constexpr uint8_t kNotAvailable = DataSource::kNotAvailable;
constexpr uint8_t kSnoopForwarded = 0;  // Stands for the flag in snoop_extra, which comes without any other.
constexpr bool kRemote = true;

constexpr DataSource load(int flags, uint8_t number, int snoop = kSnoopNone, bool remote = false) {
  return {.operation = DataSource::kLoad,
          .level_flags = static_cast<uint16_t>(flags),
          .level_number = number,
          .snoop_flags = static_cast<uint8_t>(snoop),
          .snoop_extra = snoop == kSnoopForwarded ? uint8_t{DataSource::kForwarded} : uint8_t{0},
          .remote = remote};
}

constexpr DataSource in_l3(int snoop) { return load(kL3 | kHit, kNumberL3, snoop); }

using SourceTable = std::array<DataSource, 16>;

constexpr SourceTable kSandyBridge{load(kMiss, kNumberL3, kNotAvailable),
                                   load(kL1 | kHit, kNumberL1),
                                   load(kFillBuffer | kHit, kNumberFillBuffer),
                                   load(kL2 | kHit, kNumberL2),
                                   in_l3(kSnoopNone),
                                   in_l3(kSnoopMiss),
                                   in_l3(kSnoopHit),
                                   in_l3(kSnoopModified),
                                   load(kRemoteCache1 | kHit, kNumberL3, kSnoopHit, kRemote),
                                   load(kRemoteCache1 | kHit, kNumberL3, kSnoopModified, kRemote),
                                   load(kLocalRam | kHit, kNumberRam, kSnoopHit),
                                   load(kRemoteRam1 | kHit, kNumberL3, kSnoopHit, kRemote),
                                   load(kLocalRam | kHit, kNumberRam, kSnoopNone | kSnoopMiss),
                                   load(kRemoteRam1 | kHit, kNumberRam, kSnoopNone | kSnoopMiss, kRemote),
                                   load(kIo | kHit, kNumberNotAvailable),
                                   load(kUncached | kHit, kNumberNotAvailable)};

// Sandy Bridge's table with some rows replaced.
constexpr SourceTable differing(std::initializer_list<std::pair<size_t, DataSource>> rows) {
  SourceTable table = kSandyBridge;
  for (const auto& [index, source] : rows) table[index] = source;
  return table;
}

constexpr SourceTable skylake(uint8_t behind_l3) {
  return differing({{8, load(kHit, behind_l3, kSnoopHit)},
                    {9, load(kHit, behind_l3, kSnoopHit, kRemote)},
                    {0xB, load(kHit, kNumberRam, kSnoopNone, kRemote)},
                    {0xC, load(kHit, kNumberAnyCache, kSnoopForwarded, kRemote)},
                    {0xD, load(kHit, kNumberAnyCache, kSnoopModified, kRemote)}});
}

constexpr SourceTable kNehalem = differing({{5, in_l3(kSnoopHit)}, {6, in_l3(kSnoopModified)}});
constexpr SourceTable kSkylakeClient = skylake(kNumberL4);
constexpr SourceTable kSkylakeServer = skylake(kNumberPersistent);
constexpr SourceTable kGracemont =
    differing({{5, in_l3(kSnoopHit)}, {6, in_l3(kSnoopModified)}, {8, in_l3(kSnoopForwarded)}});
constexpr SourceTable kCrestmont = differing({{7, in_l3(kSnoopForwarded)},
                                              {8, in_l3(kSnoopModified)},
                                              {0xA, load(kLocalRam | kHit, kNumberRam)},
                                              {0xB, load(kHit, kNumberRam, kSnoopNone, kRemote)},
                                              {0xC, load(kHit, kNumberRam, kSnoopForwarded, kRemote)},
                                              {0xD, load(kHit, kNumberRam, kSnoopModified, kRemote)}});

DataSource lion_cove_source(uint32_t index) {
  // clang-format off
  switch (index) {
    case 0: return kSandyBridge[0];
    case 1: case 2: return load(kL1 | kHit, kNumberL1);
    case 3: return load(kFillBuffer | kHit, kNumberFillBuffer);
    case 5: return load(kL2 | kHit, kNumberL2);
    case 6: return load(kHit, kNumberL2MissBuffer);
    case 8: return in_l3(kSnoopNone);
    case 0xC: return in_l3(kSnoopForwarded);
    case 0xD: return in_l3(kSnoopModified);
    case 0xF: return load(kL3 | kMiss, kNumberL3, kSnoopModified);
    case 0x10: return load(kHit, kNumberMemorySideCache);
    case 0x11: return load(kLocalRam | kHit, kNumberRam);
    default: return load(0, kNumberNotAvailable, kNotAvailable);
  }
  // clang-format on
}

// Where a core's word has its flags, as masks that are 0 for a flag that it lacks.
struct Layout {
  const SourceTable* table;
  uint16_t tlb_miss;
  uint16_t locked;
  uint16_t blocked_by_data = 0;
  uint16_t blocked_by_address = 0;
};

Layout layout_of(const PebsSetup& setup) {
  const SourceTable* skylake_table = setup.server ? &kSkylakeServer : &kSkylakeClient;
  // clang-format off
  switch (setup.core) {
    case PebsCore::kNehalem: return {&kNehalem, 0, 0};
    case PebsCore::kWestmere: return {&kNehalem, 1 << 4, 1 << 5};
    case PebsCore::kSandyBridge: return {&kSandyBridge, 1 << 4, 1 << 5};
    case PebsCore::kSkylake: return {skylake_table, 1 << 4, 1 << 5};
    case PebsCore::kGoldenCove:
      if (setup.kind == PebsKind::kStoreLatency) return {skylake_table, 1 << 4, 1 << 5};
      return {skylake_table, 1 << 4, 1 << 5, 1 << 6, 1 << 7};
    case PebsCore::kGracemont: return {&kGracemont, 1 << 5, 1 << 4, 1 << 6};
    case PebsCore::kCrestmont: return {&kCrestmont, 1 << 6, 1 << 5, 1 << 7};
    case PebsCore::kLionCove: break;
  }
  // clang-format on
  return {nullptr, 1 << 10, 1 << 11, 1 << 12, 1 << 13};
}

DataSource latency_source(uint64_t word, const PebsSetup& setup) {
  const Layout layout = layout_of(setup);
  DataSource source = layout.table != nullptr ? (*layout.table)[bits(word, 0, 3)] : lion_cove_source(bits(word, 0, 7));
  if (setup.kind == PebsKind::kStoreLatency) source.operation = DataSource::kStore;
  if (layout.tlb_miss == 0) return source;
  source.tlb_flags = (word & layout.tlb_miss) != 0 ? kTlbL2 | kTlbMiss : kTlbL1 | kTlbL2 | kTlbHit;
  source.lock = (word & layout.locked) != 0 ? DataSource::kLocked : 0;
  if ((word & layout.blocked_by_data) != 0) source.blocked |= DataSource::kBlockedByData;
  if ((word & layout.blocked_by_address) != 0) source.blocked |= DataSource::kBlockedByAddress;
  if (source.blocked == 0) source.blocked = kNotAvailable;
  return source;
}

}  // namespace

DataSource pebs_data_source(uint64_t word, const PebsSetup& setup) {
  const uint16_t l1 = bit(word, 0) ? kL1 | kHit : kL1 | kMiss;
  switch (setup.kind) {
    case PebsKind::kLoadLatency:
    case PebsKind::kStoreLatency:
      return latency_source(word, setup);
    case PebsKind::kPreciseStore:
      return {.operation = DataSource::kStore,
              .level_flags = l1,
              .level_number = kNumberUnset,
              .lock = bit(word, 5) ? DataSource::kLocked : uint8_t{0},
              .tlb_flags = static_cast<uint8_t>(kTlbL2 | (bit(word, 4) ? kTlbMiss : kTlbHit))};
    case PebsKind::kDataLoad:
      return {.operation = DataSource::kLoad};
    case PebsKind::kDataStore:
      return {.operation = DataSource::kStore, .level_flags = l1};
    case PebsKind::kPlain:
      break;
  }
  return {};
}

}  // namespace stipple
