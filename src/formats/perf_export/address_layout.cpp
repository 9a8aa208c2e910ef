#include "formats/perf_export/address_layout.h"

#include <algorithm>

#include "formats/numbering.h"

namespace stipple::perf_export {
namespace {

constexpr uint64_t kPageSize = 4096;
// Above the addresses of any real process, and below those of the kernel.
constexpr uint64_t kFirstMadeUpAddress = uint64_t{1} << 57;
constexpr uint64_t kLastMadeUpAddress = uint64_t{1} << 63;
constexpr std::string_view kKernelName = "[kernel.kallsyms]";

// The offsets that are used in a region.
struct Extent {
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;
  bool keeps_addresses = false;
};

// perf makes up for a kernel that has moved since by looking up one symbol, which therefore must be unique.
const Function* find_kernel_anchor(const Profile& profile, ModuleId kernel) {
  const auto anchor = std::ranges::find_if(profile.functions(), [&](const Function& function) {
    const std::string_view name = function.name;
    return function.module == kernel && function.start.value != 0 && !function.inlined &&
           (name == "do_syscall_64" || name == "el0t_64_sync_handler" || name == "handle_mm_fault" ||
            name == "ret_from_fork" || name == "cpu_startup_entry");
  });
  return anchor == profile.functions().end() ? nullptr : &*anchor;
}

}  // namespace

AddressLayout::AddressLayout(const Profile& profile) {
  // A frame without an address, such as [truncated], gets a region under its own name, which perf shows as a module.
  Numbering<std::pair<ModuleId, std::string_view>> numbers;
  std::vector<Extent> extents;
  for (const Frame& frame : profile.frames()) {
    const Function& function = profile[frame.function];
    const Module& module = profile[function.module];
    const bool placed = frame.offset.value != 0 && !module.path.empty();
    const bool in_kernel = placed && module.kind == ModuleKind::kKernel;
    const uint32_t number = numbers({function.module, placed ? std::string_view() : function.name});
    if (number == regions_.size()) {
      const bool anonymous = placed && module.kind == ModuleKind::kAnonymous;
      Region& region = regions_.emplace_back();
      region.name = placed ? module.path : function.name.starts_with('[') ? function.name : '[' + function.name + ']';
      if (in_kernel) region.kind = Region::Kind::kKernel;
      if (anonymous && module.path == "[unknown]") region.kind = Region::Kind::kUnmapped;
      extents.push_back({.keeps_addresses = in_kernel || anonymous});
    }
    extents[number].low = std::min(extents[number].low, frame.offset.value / kPageSize * kPageSize);
    extents[number].high = std::max(extents[number].high, frame.offset.value);
    placements_.push_back({frame.offset.value, number, in_kernel, function.inlined,
                           !placed && function.named && module.kind != ModuleKind::kMarker});
  }

  uint64_t next = kFirstMadeUpAddress;
  for (uint32_t i = 0; i < regions_.size(); ++i) {
    Region& region = regions_[i];
    Extent& extent = extents[i];
    // perf takes the vDSO to be mapped from its first byte, whatever the record says.
    if (region.name == "[vdso]") extent.low = 0;
    region.start = extent.low;
    // There is room behind the last offset for the address that a call there returns to.
    region.length = (extent.high - extent.low + 1) / kPageSize * kPageSize + kPageSize;
    if (region.name.starts_with(kKernelName) && region.kind == Region::Kind::kKernel) {
      const Function* anchor = find_kernel_anchor(profile, numbers.keys()[i].first);
      region.name = std::string(kKernelName) + (anchor != nullptr ? anchor->name : "_text");
      region.offset = anchor != nullptr ? anchor->start.value : 0;
    } else if (region.kind != Region::Kind::kKernel) {
      region.offset = extent.low;
    }
    if (extent.keeps_addresses) continue;
    if (region.length > kLastMadeUpAddress - next) {
      region.kind = Region::Kind::kUnmapped;
    } else {
      region.start = std::exchange(next, next + region.length);
    }
  }
  for (Placement& placement : placements_) {
    placement.address += regions_[placement.region].start - extents[placement.region].low;
  }
}

}  // namespace stipple::perf_export
