// The three kinds of line that `perf script` prints for a sample. Which fields they have depends on -F and on perf's
// version, and nothing in the text says which, so each field is told by its shape.
#pragma once

#include <optional>
#include <string_view>

#include "model/sample.h"

namespace stipple {

// "COMM PID/TID [CPU] TIME: PERIOD EVENT: REST"
struct ScriptHeading {
  std::string_view task;  // All from the name to the thread id.
  std::string_view name;
  int32_t pid = kUnknownId;
  std::optional<int32_t> tid;
  uint32_t cpu = kUnknownCpu;
  std::optional<uint64_t> time;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view
      rest;  // With the blanks before it. The only frame if there is no call chain, or a tracepoint's text.

  // No other kind of text has all these fields in this order.
  bool is_unmistakable() const { return tid && time && !event.empty(); }
};
// In a file without thread ids, a number behind a name is part of it.
std::optional<ScriptHeading> parse_script_heading(std::string_view text, bool has_ids = true);
// The part of a heading's rest that is a frame, or nothing.
std::string_view frame_in_heading(const ScriptHeading& heading);

// Whether a line below a call chain holds only what perf prints after it, such as registers. `indent` is its own.
bool is_sample_trailer(std::string_view text, size_t indent);

// "ADDRESS SYMBOL+0xOFFSET (MODULE)"
struct ScriptFrame {
  uint64_t address = 0;
  std::string_view symbol;
  std::optional<uint64_t> symbol_offset;
  std::string_view module;
  bool inlined = false;

  bool is_whole() const { return inlined || !module.empty(); }
};
std::optional<ScriptFrame> parse_script_frame(std::string_view text);

// "FILE:LINE", below its frame.
struct ScriptSource {
  std::string_view file;  // Empty if perf does not know it.
  uint32_t line = 0;
  bool inlined = false;
};
std::optional<ScriptSource> parse_script_source(std::string_view text);

}  // namespace stipple
