// A sample file's path says what it holds: APP/{dep}/IMAGE/[{cg}/CALLEE/]EVENT.COUNT.UNITMASK.TGID.TID.CPU
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/sample.h"

namespace stipple::oprofile {

struct ImageName {
  std::string name;  // A path, a kernel module, or the kind of an anonymous region.
  // Of an anonymous region only.
  std::optional<uint64_t> start;
  std::string symbol_file;  // Where the names of its generated code would be, from the session's directory.
  std::string region;       // Its process and addresses, as opreport shows them.
};

// What the files of one program's samples have in common.
struct Context {
  std::string program;
  std::string event;
  uint64_t period = 0;
  uint64_t unit_mask = 0;
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  uint32_t cpu = kUnknownCpu;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparison with 0 inside <=> for a pointer.
  auto operator<=>(const Context&) const = default;
};

struct SamplePath {
  Context context;
  ImageName image;                  // Where the samples are; in a call-graph file, the callers.
  std::optional<ImageName> callee;  // Set for a call-graph file.

  // `path` starts in the session's directory. Nothing if it is not that of a sample file.
  static std::optional<SamplePath> parse(std::string_view path);
};

}  // namespace stipple::oprofile
