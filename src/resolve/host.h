#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "binary/binary.h"
#include "binary/kernel_symbols.h"
#include "model/raw_events.h"

namespace stipple {

// A file as a map event describes it.
struct MappedFile {
  std::string path;
  std::string build_id;  // In hexadecimal.
  uint64_t inode = 0;
  uint64_t inode_generation = 0;
  uint64_t device = 0;
  uint64_t version = 0;  // From Host::version_of().

  auto operator<=>(const MappedFile&) const = default;
};

// A 32-bit process has another vDSO, which goes by this path.
constexpr std::string_view kNarrowVdso = "[vdso32]";

// The key of the fact that a recording has for each sampled binary that has no build id and is shadowed.
inline std::string shadowed_fact(const std::string& path) { return "shadowed:" + path; }

// A place where a file is mapped.
struct MappedRange {
  int32_t pid = kUnknownId;
  RuntimeAddress start;
  RuntimeAddress end;
};

// Gives the process that started one, or kUnknownId.
using ParentFinder = std::function<int32_t(int32_t pid)>;

// The kernel or one of its modules. The fields are those of MapEvent.
struct KernelMapping {
  MappedFile file;
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;
  std::string anchor;
  std::string function;
};

struct RecordedSymbol {
  std::string_view name;
  FileOffset start;
};

// The machine that the samples were taken on, as far as it can be reached from here.
class Host {
 public:
  virtual ~Host() = default;

  // As uname calls it.
  virtual std::string_view machine() const = 0;
  // The very file that was mapped, or null. Another version of it is never returned.
  virtual std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range) = 0;
  virtual std::optional<KernelSymbol> kernel_symbol(RuntimeAddress address) = 0;
  // The same, where the source has said what is mapped there.
  virtual std::optional<KernelSymbol> mapped_kernel_symbol(const KernelMapping& /*mapping*/, RuntimeAddress address) {
    return kernel_symbol(address);
  }

  // Some recordings bring the names for binaries that cannot be had.
  virtual bool has_recorded_symbols() const { return false; }
  virtual std::optional<RecordedSymbol> recorded_symbol(const std::string& /*path*/, FileOffset /*offset*/) {
    return std::nullopt;
  }

  // The path of the cgroup `id`, which `tid` was in; empty if unknown. `recorded` is what the source has called it.
  virtual std::string cgroup_path(uint64_t /*id*/, int32_t /*tid*/, std::string_view recorded) {
    return std::string(recorded);
  }

  // The rest only a live host can do.
  virtual bool is_live() const { return false; }
  // Tells apart the contents that one inode has had, for a file without a build id; 0 if it cannot.
  virtual uint64_t version_of(const MapEvent& /*event*/, const ParentFinder& /*parent_of*/) { return 0; }
  // Gets hold of a binary that has just been mapped, since open() may come when it is gone. Returns whether it did.
  virtual bool hold(const MappedFile& /*file*/, const MappedRange& /*range*/, const ParentFinder& /*parent_of*/) {
    return false;
  }
  // Whether another file than the mapped one is at its path, as Stipple sees it.
  virtual bool is_shadowed(const MappedFile& /*file*/) { return false; }
  // Whether this one number stands for all the processes outside Stipple's PID namespace.
  virtual bool is_outside(int32_t /*pid*/) const { return false; }
  // Tells `sink` of the present state of a process whose beginning was not seen.
  virtual void describe_process(int32_t /*pid*/, RawSink& /*sink*/) {}
  virtual std::string thread_name(int32_t /*tid*/) { return ""; }
  // Brings a thread's stack pages in, from `start` up, so that the kernel's copy no longer stops at them.
  virtual void touch_stack(int32_t /*tid*/, uint64_t /*start*/) {}
};

}  // namespace stipple
