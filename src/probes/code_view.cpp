#include "probes/code_view.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stipple::probes {
namespace {

constexpr int kModuleShift = 32;
// For frames that have no offsets of their own, as in folded stacks.
constexpr uint64_t kNumberedFrames = uint64_t{1} << 62;
// Each new process brings new addresses, and a run may last for days.
constexpr size_t kMostAddresses = 1 << 20;

}  // namespace

const CodeView::Split& CodeView::split(StackId stack) {
  while (splits_.size() <= index_of(stack)) {
    const auto id = static_cast<StackId>(splits_.size());
    const Split callers = splits_[index_of(profile_[id].callers)];
    const bool in_kernel = profile_.module_of(profile_[id].frame).kind == ModuleKind::kKernel;
    splits_.push_back({in_kernel ? callers.user : id, in_kernel ? callers.kernel_depth + 1 : 0, callers.depth + 1});
  }
  return splits_[index_of(stack)];
}

StackPart CodeView::part(StackId stack, bool kernel) {
  const Split& sides = split(stack);
  return kernel ? StackPart{stack, sides.kernel_depth} : StackPart{sides.user, sides.depth - sides.kernel_depth};
}

StackPart CodeView::shared_part(StackId stack, bool kernel, uint64_t depth) {
  StackPart wanted = part(stack, kernel);
  if (wanted.depth == 0) return {};
  if (!kernel && wanted.depth < depth) return wanted;
  if (depth < wanted.depth) wanted.depth = static_cast<uint32_t>(depth);
  const auto [entry, is_new] = shared_.try_emplace(uint64_t{index_of(wanted.stack)} << 32 | wanted.depth, wanted.stack);
  if (!is_new) return {entry->second, wanted.depth};

  uint64_t hash = 0;
  StackId rest = wanted.stack;
  for (uint32_t level = 0; level < wanted.depth; ++level, rest = profile_[rest].callers) {
    hash = (hash + index_of(profile_[rest].frame) + 1) * 0x9e3779b97f4a7c15;
  }
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (!have_same_frames(known->second, wanted)) continue;
    entry->second = known->second.stack;
    return known->second;
  }
  by_hash_.emplace(hash, wanted);
  return wanted;
}

bool CodeView::have_same_frames(StackPart first, StackPart second) const {
  if (first.depth != second.depth) return false;
  for (uint32_t level = 0; level < first.depth; ++level) {
    if (profile_[first.stack].frame != profile_[second.stack].frame) return false;
    first.stack = profile_[first.stack].callers;
    second.stack = profile_[second.stack].callers;
  }
  return true;
}

std::optional<CodePlace> CodeView::place(StackPart part, uint32_t level) const {
  if (level >= part.depth) return std::nullopt;
  for (uint32_t i = 0; i < level; ++i) part.stack = profile_[part.stack].callers;
  const FrameId frame = profile_[part.stack].frame;
  if (profile_.module_of(frame).kind == ModuleKind::kMarker) return std::nullopt;
  return CodePlace{frame, level > 0};
}

bool CodeView::claim(uint64_t address, CodePlace place) {
  const auto& known = places_.try_emplace(address, place).first->second;
  return known && profile_[known->frame].function == profile_[place.frame].function;
}

uint64_t CodeView::address_of(CodePlace place, uint64_t actual) {
  if (actual != 0) {
    if ((places_.size() < kMostAddresses || places_.contains(actual)) && !claim(actual, place)) places_[actual].reset();
    return actual;
  }
  const size_t slot = 2 * size_t{index_of(place.frame)} + (place.is_caller ? 1 : 0);
  if (slot >= addresses_.size()) addresses_.resize(2 * profile_.frames().size());
  uint64_t& address = addresses_[slot];
  if (address != 0) return address;
  const ModuleId module = profile_.function_of(place.frame).module;
  const uint64_t base = profile_[module].kind == ModuleKind::kUser ? uint64_t{index_of(module) + 1} << kModuleShift : 0;
  address = base + profile_[place.frame].offset.value + (place.is_caller ? 1 : 0);
  if (address == 0 || address == kUnknownPc || !claim(address, place)) claim(address = kNumberedFrames + slot, place);
  return address;
}

std::optional<CodePlace> CodeView::find(uint64_t address) {
  if (const auto found = places_.find(address); found != places_.end()) {
    if (!found->second) naming_failure_ = "different code ran at the same address";
    return found->second;
  }
  if (places_.size() >= kMostAddresses) naming_failure_ = "only the first million are remembered";
  return std::nullopt;
}

std::string CodeView::module_name(FrameId frame) const {
  const Module& module = profile_.module_of(frame);
  if (module.kind == ModuleKind::kMarker) return "";
  return module.name().starts_with("[kernel.kallsyms]") ? "vmlinux" : printable(module.name());
}

std::string CodeView::function_name(FrameId frame) const {
  const Function& function = profile_.function_of(frame);
  const auto start = function.named ? std::nullopt : parse_placeholder_name(profile_.module_of(frame), function.name);
  const std::string module = module_name(frame);
  return module + (module.empty() ? "" : "`") + (start ? fmt::format("{:#x}", *start) : printable(function.name));
}

std::string CodeView::place_name(CodePlace place) const {
  const Function& function = profile_.function_of(place.frame);
  const FileOffset offset = profile_[place.frame].offset;
  // Some formats give no offsets, and an inlined function has no start.
  if (offset <= function.start || function.inlined) return function_name(place.frame);
  const uint64_t distance = offset - function.start + (place.is_caller ? 1 : 0);
  const auto start =
      function.named ? std::nullopt : parse_placeholder_name(profile_.module_of(place.frame), function.name);
  if (start) return fmt::format("{}`{:#x}", module_name(place.frame), *start + distance);
  return fmt::format("{}+{:#x}", function_name(place.frame), distance);
}

void CodeView::append_frames(std::string& out, StackPart part, size_t indent) const {
  for (uint32_t level = 0; level < part.depth; ++level, part.stack = profile_[part.stack].callers) {
    out.append(indent, ' ').append(place_name({profile_[part.stack].frame, level > 0})) += '\n';
  }
}

}  // namespace stipple::probes
