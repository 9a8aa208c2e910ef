#include "formats/given_stacks.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "formats/table_limit.h"
#include "resolve/code_module.h"

namespace stipple {
namespace {

constexpr uint64_t kLowestKernelAddress = 0xff00'0000'0000'0000;

// perf and OProfile write a kernel module as "[kvm]", which is also how Linux names a few pages of every process.
bool is_module_label(std::string_view path) {
  for (const char* page : {"[vdso", "[vsyscall]", "[vvar", "[vectors]", "[sigpage]", "[uprobes]"}) {
    if (path.starts_with(page)) return false;
  }
  return path.starts_with('[') &&
         path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-", 1) == path.size() - 1;
}

bool is_kernel_path(std::string_view path) {
  for (const char* name : {"unix", "genunix", "kernel", "mach_kernel"}) {
    if (path == name) return true;
  }
  for (const char* prefix : {"[kernel", "[guest.kernel", "/boot/", "kernel.release", "kernel.development"}) {
    if (path.starts_with(prefix)) return true;
  }
  const std::string_view name = file_name(path);
  return is_module_label(path) || name.starts_with("vmlinux") || name.ends_with(".ko") ||
         name.find(".ko.") != std::string_view::npos;
}

}  // namespace

ModuleKind module_kind(std::string_view path, uint64_t address) {
  const bool is_jit_map = file_name(path).starts_with("perf-") && path.ends_with(".map");
  if (path == kUnknownName || is_jit_map || CodeModule::is_anonymous(path)) return ModuleKind::kAnonymous;
  const bool is_high = address >= kLowestKernelAddress && path != "[vsyscall]" && !path.starts_with('/');
  return is_high || is_kernel_path(path) ? ModuleKind::kKernel : ModuleKind::kUser;
}

std::optional<Marker> marker_named(std::string_view name) {
  for (const Marker marker : {Marker::kTruncated, Marker::kExec, Marker::kExit, Marker::kWaiting}) {
    if (name == marker_name(marker)) return marker;
  }
  return std::nullopt;
}

ThreadId GivenStacks::thread(std::string_view name) {
  return profile_.intern(Thread{.name = std::string(name), .process_name = std::string(name)});
}

EventId GivenStacks::event(std::string_view name, std::string_view unit) {
  const auto events = profile_.events();
  const auto found = std::ranges::find(events, name, &Event::name);
  if (found != events.end()) return static_cast<EventId>(found - events.begin());
  return profile_.append(Event{std::string(name), std::string(unit)});
}

FrameId GivenStacks::frame(const GivenFrame& given) {
  if (const auto marker = marker_named(given.name)) return profile_.intern(*marker);
  Function function{.module = given.module,
                    .start = given.start,
                    .named = false,
                    .inlined = given.inlined,
                    .source = std::string(given.source)};
  if (given.name.empty() || given.name == kUnknownName) {
    if (profile_[given.module].path.empty()) function.module = module(ModuleKind::kAnonymous, kUnknownName);
    function.start = given.offset;
    function.name = given.offset.value == 0 ? std::string(kUnknownName)
                                            : placeholder_name(profile_[function.module], given.offset.value);
  } else {
    function.name = demangle(given.name);
    function.named = !parse_placeholder_name(profile_[given.module], given.name);
  }
  return profile_.intern(Frame{profile_.intern(function), given.offset, given.line});
}

void GivenStacks::add(Sample sample, std::span<const FrameId> frames) {
  if (sample.count == 0) return;
  check_count(frames.size(), kMostFrames, "frames in a stack");
  if (sample.count > UINT64_MAX - samples_ || sample.period > UINT64_MAX - period_) {
    throw FormatError("its counts add up to more than 64 bits hold");
  }
  samples_ += sample.count;
  period_ += sample.period;
  Quality& quality = profile_.quality;
  for (const FrameId frame : frames) {
    const Function& function = profile_.function_of(frame);
    if (profile_[function.module].kind != ModuleKind::kMarker) {
      quality[Counter::kFrames] += sample.count;
      if (!function.named) quality[Counter::kUnnamedByProducer] += sample.count;
    } else if (function.name == marker_name(Marker::kTruncated)) {
      quality[Counter::kCutByProducer] += sample.count;
    }
  }
  sample.stack = profile_.intern_stack(frames);
  sink_.add(sample);
}

void GivenStacks::finish() {
  // Most producers do not mark the stacks that they cut, so a file without marks earns no "100% whole".
  if (profile_.quality[Counter::kCutByProducer] > 0) profile_.quality[Counter::kUnwoundStacks] = samples_;
}

}  // namespace stipple
