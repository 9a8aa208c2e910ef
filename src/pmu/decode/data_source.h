// perf's word for where an access was served, which the decoders of all vendors write and the reports read.
#pragma once

#include <cstdint>
#include <string_view>

namespace stipple {

enum class Access : uint8_t { kUnknown, kLoad, kStore, kPrefetch, kExecute };

// Nearest first. A miss is an access of which only that much is known.
enum class Level : uint8_t {
  kL0,
  kL1,
  kFillBuffer,
  kL1Miss,
  kL2,
  kL2MissBuffer,
  kL2Miss,
  kL3,
  kL3Miss,
  kL4,
  kCache,
  kMemorySideCache,
  kRam,
  kPersistent,
  kCxl,
  kRemoteCache,
  kRemoteRam,
  kRemotePersistent,
  kRemoteCxl,
  kIo,
  kUncached,
  kUnknown,
};

enum class TlbResult : uint8_t { kL1Hit, kHit, kL2Hit, kL1Miss, kMiss, kWalk, kFault, kUnknown };
enum class Snoop : uint8_t { kNone, kMiss, kHit, kForwarded, kPeer, kModified, kUnknown };

// These are also the names in JSON.
std::string_view name_of(Access access);
std::string_view name_of(Level level);
std::string_view name_of(TlbResult result);
std::string_view name_of(Snoop snoop);

// The fields of perf_mem_data_src. By default nothing is known.
struct DataSource {
  static constexpr uint8_t kNotAvailable = 1;  // In each field of flags but `snoop_extra`.
  enum Operation : uint8_t { kLoad = 2, kStore = 4, kPrefetch = 8, kExecute = 0x10 };
  enum LevelFlag : uint16_t {
    kHit = 2,
    kMiss = 4,
    kL1 = 8,
    kFillBuffer = 0x10,
    kL2 = 0x20,
    kL3 = 0x40,
    kLocalRam = 0x80,
    kRemoteRam1 = 0x100,
    kRemoteRam2 = 0x200,
    kRemoteCache1 = 0x400,
    kRemoteCache2 = 0x800,
    kIo = 0x1000,
    kUncached = 0x2000,
  };
  enum LevelNumber : uint8_t {
    kNumberUnset,
    kNumberL1,
    kNumberL2,
    kNumberL3,
    kNumberL4,
    kNumberL2MissBuffer,
    kNumberMemorySideCache,
    kNumberL0,
    kNumberUncached,
    kNumberCxl,
    kNumberIo,
    kNumberAnyCache,
    kNumberFillBuffer,
    kNumberRam,
    kNumberPersistent,
    kNumberNotAvailable,
  };
  enum SnoopFlag : uint8_t { kSnoopNone = 2, kSnoopHit = 4, kSnoopMiss = 8, kSnoopModified = 0x10 };
  enum SnoopExtra : uint8_t { kForwarded = 1, kPeer = 2 };
  enum TlbFlag : uint8_t { kTlbHit = 2, kTlbMiss = 4, kTlbL1 = 8, kTlbL2 = 0x10, kTlbWalker = 0x20, kTlbFault = 0x40 };
  enum Hops : uint8_t { kSameNode = 1, kSameSocket = 2 };
  static constexpr uint8_t kLocked = 2;
  enum Blocked : uint8_t { kBlockedByData = 2, kBlockedByAddress = 4 };

  uint8_t operation = kNotAvailable;
  uint16_t level_flags = kNotAvailable;
  uint8_t level_number = kNumberNotAvailable;
  uint8_t snoop_flags = kNotAvailable;
  uint8_t snoop_extra = 0;
  bool remote = false;
  uint8_t hops = 0;
  uint8_t lock = kNotAvailable;
  uint8_t tlb_flags = kNotAvailable;
  uint8_t blocked = 0;

  static DataSource unpack(uint64_t word);
  uint64_t pack() const;

  Access access() const;
  Level level() const;
  TlbResult tlb() const;
  Snoop snoop() const;
  bool locked() const { return (lock & kLocked) != 0; }
};

}  // namespace stipple
