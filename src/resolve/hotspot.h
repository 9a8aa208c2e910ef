#pragma once

#include <optional>
#include <string>

#include "base/address.h"
#include "resolve/hotspot_memory.h"

namespace stipple {

// Names the code of a running HotSpot JVM from the JVM's own records. It writes a perf map only when it is asked to or
// exits, and none tells which method an interpreted frame belongs to. The JVM runs on while it is read, so each answer
// is nothing if what was read does not fit together.
class Hotspot {
 public:
  struct Blob {
    RuntimeAddress start;
    RuntimeAddress end;
    std::string name;
    int32_t frame_size = 0;  // In bytes, with the return address; 0 if it is not fixed.
  };
  static constexpr std::string_view kInterpreter = "Interpreter";

  // Throws FormatError if this JVM cannot be read.
  Hotspot(const Descriptor& memory, const ElfFile& library, uint64_t bias);

  std::optional<Blob> blob_at(RuntimeAddress address);
  // As "java.util.HashMap.get".
  std::optional<std::string> method_name(uint64_t method);

 private:
  std::optional<Blob> find_blob(uint64_t heap, uint64_t address);
  Blob read_blob(uint64_t blob);
  std::string read_method_name(uint64_t method) const;
  std::string read_symbol(uint64_t symbol) const;

  HotspotMemory memory_;
  uint64_t heaps_;
  uint64_t heap_count_offset_;
  uint64_t method_offset_;
};

}  // namespace stipple
