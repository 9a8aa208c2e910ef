// The numbers of FreeBSD's hwpmc log. A log is a bare run of records, the first of which is kInitialize. Each starts
// with a 32-bit word: the magic byte, the type, and in the low half the length.
#pragma once

#include <cstdint>

namespace stipple::pmclog {

constexpr uint32_t kMagic = 0xee;
constexpr size_t kOldHeaderSize = 12;  // The word, then seconds and nanoseconds.
constexpr size_t kHeaderSize = 16;     // The word, a spare one, then the cycle counter.

// As numbered with the 16-byte header. With the old one, the first three are one lower.
enum class Type : uint8_t {
  kUnknown = 0,
  kClose = 1,
  kDrop = 2,
  kInitialize = 3,
  kPcSample = 4,  // Only with the old header.
  kAllocate = 5,
  kAttach = 6,
  kDetach = 7,
  kSwitchCount = 8,
  kExec = 9,
  kExitCount = 10,
  kFork = 11,
  kExit = 12,
  kUserData = 13,
  kMapIn = 14,
  kMapOut = 15,
  kCallChain = 16,
  kAllocateNamed = 17,
  kThreadCreate = 18,  // This and the next two only with the 16-byte header.
  kThreadExit = 19,
  kProcessCreate = 20,
};

constexpr uint32_t kLastOldVersion = 3;
constexpr uint32_t kFirstNewVersion = 9;
constexpr uint32_t kLatestVersion = 10;

constexpr int32_t kKernelPid = -1;
constexpr size_t kCpuIdSize = 64;
constexpr size_t kEventNameSize = 64;
constexpr size_t kTaskNameSize = 20;
constexpr size_t kMaxChainDepth = 512;

// The flags of an allocation.
constexpr uint32_t kWithCallChain = 0x80;
constexpr uint32_t kWithUserCallChain = 0x100;
constexpr uint32_t kEventIsPmuIndex = 0x200;  // From version 10 on.

// The flags of a call chain, below the CPU's number.
constexpr uint32_t kUserMode = 1;
constexpr uint32_t kMultipart = 2;

constexpr uint32_t kFirstPmcEvent = 0x1000;
constexpr uint32_t kFirstSoftwareEvent = 0x20000;
constexpr uint32_t kLastPmcEvent = 0x20fff;

}  // namespace stipple::pmclog
