#include "pmu/decode/data_source.h"

#include <array>

#include "pmu/decode/bits.h"

namespace stipple {
namespace {

using Source = DataSource;

Level level_by_number(uint8_t number) {
  using enum Level;
  constexpr std::array kLevels{kUnknown,  kL1,  kL2, kL3,    kL4,         kL2MissBuffer, kMemorySideCache, kL0,
                               kUncached, kCxl, kIo, kCache, kFillBuffer, kRam,          kPersistent,      kUnknown};
  return kLevels[number % kLevels.size()];
}

// Where several are set, the access went at least as far as the last.
Level level_by_flags(uint16_t flags) {
  if ((flags & Source::kUncached) != 0) return Level::kUncached;
  if ((flags & Source::kIo) != 0) return Level::kIo;
  if ((flags & Source::kLocalRam) != 0) return Level::kRam;
  // Before Zen 4, IBS says "L3 or another cache of this node" with both of these.
  if ((flags & Source::kL3) != 0) return (flags & Source::kRemoteCache1) != 0 ? Level::kCache : Level::kL3;
  if ((flags & (Source::kRemoteCache1 | Source::kRemoteCache2)) != 0) return Level::kRemoteCache;
  if ((flags & Source::kL2) != 0) return Level::kL2;
  if ((flags & Source::kFillBuffer) != 0) return Level::kFillBuffer;
  return (flags & Source::kL1) != 0 ? Level::kL1 : Level::kUnknown;
}

Level as_remote(Level level) {
  using enum Level;
  if (level == kRam) return kRemoteRam;
  if (level == kPersistent) return kRemotePersistent;
  if (level == kCxl) return kRemoteCxl;
  return level < kRam ? kRemoteCache : level;
}

Level as_miss(Level level) {
  using enum Level;
  return level == kL1 ? kL1Miss : level == kL2 ? kL2Miss : level == kL3 ? kL3Miss : kUnknown;
}

}  // namespace

std::string_view name_of(Access access) {
  constexpr std::array<std::string_view, 5> kNames{"unknown", "load", "store", "prefetch", "execute"};
  return kNames[static_cast<size_t>(access)];
}

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, static_cast<size_t>(Level::kUnknown) + 1> kNames{
      // clang-format off
      "L0", "L1", "fill buffer", "L1 miss", "L2", "L2 miss buffer", "L2 miss", "L3", "L3 miss", "L4", "local cache",
      "memory-side cache", "RAM", "persistent memory", "CXL", "remote cache", "remote RAM", "remote persistent memory",
      "remote CXL", "I/O", "uncached", "unknown"};
  // clang-format on
  return kNames[static_cast<size_t>(level)];
}

std::string_view name_of(TlbResult result) {
  constexpr std::array<std::string_view, 8> kNames{"L1 hit",  "L1 or L2 hit", "L2 hit", "L1 miss",
                                                   "L2 miss", "page walk",    "fault",  "unknown"};
  return kNames[static_cast<size_t>(result)];
}

std::string_view name_of(Snoop snoop) {
  constexpr std::array<std::string_view, 7> kNames{"none", "miss", "hit", "forwarded", "peer", "modified", "unknown"};
  return kNames[static_cast<size_t>(snoop)];
}

DataSource DataSource::unpack(uint64_t word) {
  const auto field = [&](unsigned low, unsigned high) { return static_cast<uint8_t>(bits(word, low, high)); };
  return {.operation = field(0, 4),
          .level_flags = static_cast<uint16_t>(bits(word, 5, 18)),
          .level_number = field(33, 36),
          .snoop_flags = field(19, 23),
          .snoop_extra = field(38, 39),
          .remote = bit(word, 37),
          .hops = field(43, 45),
          .lock = field(24, 25),
          .tlb_flags = field(26, 32),
          .blocked = field(40, 42)};
}

uint64_t DataSource::pack() const {
  const auto at = [](uint64_t field, unsigned shift) { return field << shift; };
  return operation | at(level_flags, 5) | at(snoop_flags, 19) | at(lock, 24) | at(tlb_flags, 26) |
         at(level_number, 33) | at(remote, 37) | at(snoop_extra, 38) | at(blocked, 40) | at(hops, 43);
}

Access DataSource::access() const {
  if ((operation & kLoad) != 0) return Access::kLoad;
  if ((operation & kStore) != 0) return Access::kStore;
  if ((operation & kPrefetch) != 0) return Access::kPrefetch;
  return (operation & kExecute) != 0 ? Access::kExecute : Access::kUnknown;
}

Level DataSource::level() const {
  // These come first, because Linux gives Sandy Bridge's remote DRAM the number of L3.
  if ((level_flags & (kRemoteRam1 | kRemoteRam2)) != 0) return Level::kRemoteRam;
  Level level = level_by_number(level_number);
  if (level == Level::kUnknown) level = level_by_flags(level_flags);
  if ((level_flags & (kHit | kMiss)) == kMiss) return as_miss(level);
  return remote ? as_remote(level) : level;
}

TlbResult DataSource::tlb() const {
  if ((tlb_flags & kTlbFault) != 0) return TlbResult::kFault;
  if ((tlb_flags & kTlbWalker) != 0) return TlbResult::kWalk;
  const int levels = tlb_flags & (kTlbL1 | kTlbL2);
  if ((tlb_flags & kTlbMiss) != 0) return levels == kTlbL1 ? TlbResult::kL1Miss : TlbResult::kMiss;
  if ((tlb_flags & kTlbHit) == 0) return TlbResult::kUnknown;
  return levels == kTlbL1 ? TlbResult::kL1Hit : levels == kTlbL2 ? TlbResult::kL2Hit : TlbResult::kHit;
}

Snoop DataSource::snoop() const {
  if ((snoop_flags & kSnoopModified) != 0) return Snoop::kModified;
  if ((snoop_extra & kPeer) != 0) return Snoop::kPeer;
  if ((snoop_extra & kForwarded) != 0) return Snoop::kForwarded;
  if ((snoop_flags & kSnoopHit) != 0) return Snoop::kHit;
  if ((snoop_flags & kSnoopMiss) != 0) return Snoop::kMiss;
  return (snoop_flags & kSnoopNone) != 0 ? Snoop::kNone : Snoop::kUnknown;
}

}  // namespace stipple
