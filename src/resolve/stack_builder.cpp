#include "resolve/stack_builder.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "binary/demangle.h"
#include "resolve/generated_code.h"
#include "resolve/process_code.h"
#include "unwind/walk.h"

namespace stipple {
namespace {

// Where a frame of a chain is: the first word is an instruction's address, and the others are return addresses.
RuntimeAddress site_in_chain(std::span<const uint64_t> chain, size_t i) {
  return i == 0 ? RuntimeAddress(chain[i]) : ReturnAddress{chain[i]}.call_site();
}

}  // namespace

StackId StackBuilder::build(const RawSample& sample, ProcessState& process, ThreadState& thread) {
  Profile& profile = table_.profile();
  frames_.clear();
  if (sample.elsewhere) {
    frames_.push_back(table_.unmapped_frame(sample.ip));
    table_.count(frames_);
    return profile.intern_stack(frames_);
  }
  if (process.space.generated) {
    const uint8_t word_size = sample.user != nullptr ? sample.user->word_size : 0;
    generated_code(sample.pid, process.space)
        .advance(sample.time, find_architecture(host_.machine(), word_size != 0 ? word_size : 8));
  }
  const KernelCode::Site kernel = add_kernel_frames(sample);
  std::optional<Marker> root;
  if (sample.user != nullptr) ++profile.quality[Counter::kUnwoundStacks];
  if (sample.user != nullptr && sample.in_kernel && sample.interrupt.value != 0 && !start_in_kernel_at(sample)) {
    root = cut(Counter::kCutSkid);
  } else if (sample.kernel_chain_cut) {
    root = cut(sample.user != nullptr ? Counter::kCutKernelDepth : Counter::kCutByProducer);
  } else if (sample.user != nullptr) {
    root = unwind(sample, kernel, process, thread);
  } else {
    add_given_user_frames(sample, process);
    if (sample.user_chain_cut) root = cut(Counter::kCutByProducer);
  }
  if (host_.has_recorded_symbols()) {
    for (FrameId& frame : frames_) frame = with_recorded_name(frame);
  }
  table_.count(frames_);
  if (root) frames_.push_back(profile.intern(*root));
  return profile.intern_stack(frames_);
}

void StackBuilder::on_map(const MapEvent& event, AddressSpace& space) {
  const std::string_view name = file_name(event.path);
  // A runtime maps its jitdump only so that a profiler learns of it.
  const bool is_jitdump = name.starts_with("jit-") && name.ends_with(".dump");
  const bool is_jvm = name.starts_with("libjvm.so");
  if (!host_.is_live() || !(is_jitdump || is_jvm || CodeModule::may_be_generated(event.path))) return;
  JitNames& names = generated_code(event.pid, space).names();
  if (is_jitdump) names.use_jitdump(std::string(event.path));
  const Mapping* mapping = is_jvm ? space.find(event.start) : nullptr;
  if (mapping == nullptr) return;
  mapping->module->id({event.pid, mapping->start, mapping->end});
  const Binary* library = mapping->module->binary();
  if (library == nullptr) return;
  // The mapping's first page may hold the end of another segment.
  const RuntimeAddress middle = mapping->start + (mapping->end - mapping->start) / 2;
  if (const auto linked = library->file().to_link_address(mapping->offset_of(middle))) {
    names.use_hotspot(library->file(), middle.value - linked->value);
  }
}

GeneratedCode& StackBuilder::generated_code(int32_t pid, AddressSpace& space) {
  if (!space.generated || space.generated->pid() != pid) {
    space.generated = std::make_shared<GeneratedCode>(pid, start_date_, table_, space.generated.get());
  }
  return *space.generated;
}

KernelCode::Site StackBuilder::add_kernel_frames(const RawSample& sample) {
  KernelCode::Site any;
  const auto chain =
      sample.kernel_chain.empty() && sample.in_kernel ? std::span(&sample.ip.value, 1) : sample.kernel_chain;
  for (size_t i = 0; i < chain.size(); ++i) {
    const KernelCode::Site site = kernel_.site_at(site_in_chain(chain, i));
    frames_.push_back(site.frame);
    any.is_exec = any.is_exec || site.is_exec;
    any.is_exit = any.is_exit || site.is_exit;
  }
  return any;
}

void StackBuilder::add_given_user_frames(const RawSample& sample, const ProcessState& process) {
  ProcessCode code(sample.pid, process.space);
  const auto chain =
      sample.user_chain.empty() && !sample.in_kernel ? std::span(&sample.ip.value, 1) : sample.user_chain;
  for (size_t i = 0; i < chain.size(); ++i) {
    const Site* site = code.site_at(site_in_chain(chain, i), i > 0);
    frames_.push_back(site != nullptr ? site->frame : table_.unmapped_frame(site_in_chain(chain, i)));
  }
}

std::optional<Marker> StackBuilder::unwind(const RawSample& sample, const KernelCode::Site& kernel,
                                           ProcessState& process, ThreadState& thread) {
  const UserState& user = *sample.user;
  const bool just_executed = std::exchange(process.just_executed, false);
  if (process.launching) return Marker::kExec;
  if (sample.in_kernel && user.stack.empty() && (kernel.is_exit || thread.exited)) return Marker::kExit;
  // A kernel thread has no user side, and its stack is whole without one.
  if (sample.in_kernel && user.word_size == 0 && process.space.empty()) return std::nullopt;

  const Architecture* architecture = find_architecture(host_.machine(), user.word_size);
  auto registers = architecture != nullptr ? architecture->registers_of(user) : std::nullopt;
  if (architecture == nullptr || !registers) {
    add_given_user_frames(sample, process);
    return cut(Counter::kCutNoUserState);
  }
  // Until execve returns, the registers are those of the program that it replaces.
  const bool mapped = process.space.find(RuntimeAddress(registers->pc)) != nullptr;
  if (sample.in_kernel && (kernel.is_exec ? just_executed || user.stack.empty() : just_executed && !mapped)) {
    process.just_executed = just_executed;
    return Marker::kExec;
  }

  if (!mapped) frames_.push_back(table_.unmapped_frame(RuntimeAddress(registers->pc)));
  ProcessCode code(sample.pid, process.space);
  const bool lacks_register = !registers->has(architecture->frame_pointer) &&
                              !frame_pointers_.complete(*architecture, *registers, user, process.space, code);
  const auto cause = mapped && !sample.in_kernel && sample.interrupt.value != 0
                         ? walk_skidded_stack(*architecture, *registers, sample, code)
                         : walk_stack(*architecture, *registers, user, code, frames_, sample.user_chain);
  if (cause && lacks_register) return cut(Counter::kCutNoUserState);
  if (cause == Counter::kCutUntouchedPage) {
    const uint64_t page = registers->values[architecture->stack_pointer] + user.stack.size();
    if (std::exchange(thread.touched_page, page) != page) host_.touch_stack(sample.tid, page);
  } else {
    thread.touched_page = 0;
  }
  return cause ? std::optional(cut(*cause)) : std::nullopt;
}

bool StackBuilder::start_at(FrameId exact) {
  const Profile& profile = table_.profile();
  const auto same =
      std::ranges::find_if(frames_, [&](FrameId frame) { return profile[frame].function == profile[exact].function; });
  const bool found = same != frames_.end();
  frames_.erase(frames_.begin(), found ? same + 1 : same);
  frames_.insert(frames_.begin(), exact);
  return found;
}

bool StackBuilder::start_in_kernel_at(const RawSample& sample) {
  return start_at(std::exchange(frames_.front(), kernel_.site_at(sample.interrupt).frame));
}

// The registers hold the exact instruction's address. The others are mostly the interrupt's; with PEBS on recent
// kernels they are the instruction's own. A walk from the address that does not match them soon goes astray.
std::optional<Counter> StackBuilder::walk_skidded_stack(const Architecture& architecture, const Registers& registers,
                                                        const RawSample& sample, ProcessCode& code) {
  const FrameId exact = code.site_at(RuntimeAddress(registers.pc), false)->frame;
  Registers interrupted = registers;
  interrupted.pc = sample.interrupt.value;
  const auto cause = walk_stack(architecture, interrupted, *sample.user, code, frames_);
  if (!cause || cause == Counter::kCutWindow) return start_at(exact) ? cause : Counter::kCutSkid;
  frames_.clear();
  if (!walk_stack(architecture, registers, *sample.user, code, frames_)) return std::nullopt;
  frames_ = {exact};
  return cause;
}

FrameId StackBuilder::with_recorded_name(FrameId frame) {
  Profile& profile = table_.profile();
  if (profile.function_of(frame).named) return frame;
  const auto [entry, is_new] = renamed_.try_emplace(frame, frame);
  if (!is_new) return entry->second;
  const FileOffset offset = profile[frame].offset;
  const auto symbol = host_.recorded_symbol(profile.module_of(frame).path, offset);
  if (!symbol) return frame;
  const Function function{profile.function_of(frame).module, demangle(symbol->name), symbol->start};
  return entry->second = table_.frame(profile.intern(function), offset);
}

Marker StackBuilder::cut(Counter cause) {
  ++table_.profile().quality[cause];
  return Marker::kTruncated;
}

}  // namespace stipple
