#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "binary/jit_log.h"
#include "resolve/hotspot.h"
#include "resolve/jit_functions.h"
#include "resolve/process_files.h"

namespace stipple {

// What one running process says about its generated code: through HotSpot's records, a jitdump and a perf map, in that
// order. It follows the time of the samples.
class JitNames {
 public:
  // A JVM frees code only long after it last ran, so an answer about it holds for this long.
  static constexpr uint64_t kHotspotAnswerLife = 1'000'000'000;

  // `parent` names the code that the process inherited, and may be null.
  JitNames(int32_t pid, uint64_t earliest_start, Quality& quality, std::shared_ptr<JitNames> parent);

  void use_jitdump(const std::string& path);
  void use_hotspot(const ElfFile& library, uint64_t bias) { library_ = {&library, bias}; }

  // How often each has happened so far.
  struct Changes {
    uint64_t replaced = 0;  // A function that a stack has held may have gone.
    uint64_t added = 0;     // Code that had no name may have one, or be other code.
  };
  // Catches up with a sample that was taken at `time`.
  Changes advance(uint64_t time);

  // Null if the code has no name. Valid until the next call.
  JitFunction* find(RuntimeAddress address);
  // Null unless this is a JVM that can be read.
  Hotspot* hotspot();
  // As they were when `function` was named, if the jitdump has them, and otherwise as they are now.
  std::vector<uint8_t> instructions(const JitFunction& function);
  const Descriptor& memory() const { return files_.memory(); }

 private:
  JitFunction* find_in_hotspot(RuntimeAddress address);
  void add(JitFunctions& functions, const JitEntry& entry);

  Quality& quality_;
  ProcessFiles files_;
  std::shared_ptr<JitNames> parent_;
  Changes changes_;
  uint64_t time_ = 0;
  uint64_t read_until_ = 0;  // Whatever was written before then has been seen.

  std::optional<std::pair<const ElfFile*, uint64_t>> library_;  // Until it is first needed.
  std::optional<Hotspot> hotspot_;
  JitFunctions blobs_;
  std::string jitdump_path_;
  std::optional<JitdumpReader> jitdump_;
  JitFunctions dumped_;
  Descriptor map_file_;
  PerfMapReader map_;
  JitFunctions mapped_;
};

}  // namespace stipple
