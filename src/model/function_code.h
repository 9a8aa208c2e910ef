// One function's instructions and source text, as they pass from the layers that open files to those that do not.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "model/source_line.h"

namespace stipple {

struct Instruction {
  // The last two stand for bytes that the disassembler does not know, and for a sampled place whose code is not here.
  enum class Kind : uint8_t { kPlain, kJump, kCall, kUndecoded, kAbsent };

  Kind kind = Kind::kPlain;
  FileOffset offset;    // On the scale of Frame::offset.
  LinkAddress address;  // Means nothing if the code is absent.
  uint32_t size = 1;
  std::string text;
  std::optional<LinkAddress> target;  // Of a direct jump or call.
  std::string target_name;            // If it leaves the function.
  SourceLine line;
};

struct FunctionCode {
  std::vector<Instruction> instructions;  // By offset. Every sampled offset but 0, which is no address, lies in one.
  SourceLine entry;                       // The line of the first instruction.
  std::vector<std::string> notes;         // Why code or lines are missing.
  uint64_t built = 0;  // A date, in nanoseconds since 1970, by which the code had been compiled; 0 if unknown.
  std::map<std::string, std::string> checksums;  // The MD5 of each source file for which the compiler gave one.
};

struct SourceText {
  enum class State : uint8_t {
    kUnchanged,  // As far as anything shows.
    kNewer,      // Written after the code was compiled, and there is no checksum to judge it by.
    kChanged,
    kMissing,
  };

  State state = State::kMissing;
  std::string path;  // Where it was found, which need not be where it was compiled.
  std::vector<std::string> lines;
};

}  // namespace stipple
