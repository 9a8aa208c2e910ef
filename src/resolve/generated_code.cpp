#include "resolve/generated_code.h"

#include <elf.h>

#include "unwind/return_search.h"
#include "unwind/unwind_table.h"

namespace stipple {
namespace {

constexpr const char* kJit = "[jit]";
constexpr uint64_t kShortPrologue = 32;
constexpr Rule kNoFrame{8, -8, 0, Rule::Kind::kFromStackPointer, true};

x86::CodeView view_of(RuntimeAddress start, Bytes code) {
  return {[=](LinkAddress from) {
    const uint64_t offset = from.value - start.value;
    return offset < code.size() ? code.subspan(offset) : Bytes();
  }};
}

// Python 3.12 and 3.13 give every function a copy of this, perhaps behind an endbr64. It keeps no frame pointer, so a
// process that has gone before its code was read would otherwise lose frames.
std::vector<uint8_t> python_trampoline(const JitFunction& function) {
  // endbr64; sub $8, %rsp; call *%rcx; add $8, %rsp; ret
  const Bytes code = as_bytes("\xf3\x0f\x1e\xfa\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3");
  const uint64_t size = function.end - function.start;
  if (!function.name.starts_with("py::") || (size != code.size() && size != code.size() - 4)) return {};
  return {code.last(size).begin(), code.last(size).end()};
}

}  // namespace

GeneratedCode::GeneratedCode(int32_t pid, uint64_t earliest_start, FrameTable& frames, const GeneratedCode* parent)
    : pid_(pid),
      frames_(frames),
      names_(std::make_shared<JitNames>(pid, earliest_start, frames.profile().quality,
                                        parent != nullptr ? parent->names_ : nullptr)) {}

void GeneratedCode::advance(uint64_t time, const Architecture* architecture) {
  architecture_ = architecture;
  const JitNames::Changes before = std::exchange(seen_, names_->advance(time));
  if (seen_.replaced == before.replaced && (seen_.added == before.added || !has_unnamed_sites_)) return;
  sites_ = {};
  has_unnamed_sites_ = false;
}

const Site* GeneratedCode::site_at(RuntimeAddress address, bool in_call) {
  auto& sites = sites_[in_call];
  if (const auto known = sites.find(address.value); known != sites.end()) return &known->second;
  JitFunction* function = names_->find(address);
  if (function == nullptr) {
    has_unnamed_sites_ = true;
    return &(sites[address.value] = {frame_named(""), rule_without_name(address, in_call)});
  }
  if (!function->frame) {
    function->frame = frame_named(name_without_tier(function->name));
    function->instructions = names_->instructions(*function);
    if (function->instructions.empty()) function->instructions = python_trampoline(*function);
  }
  return &(sites[address.value] = {*function->frame, rule_in(*function, address, in_call)});
}

std::optional<FrameId> GeneratedCode::interpreted_frame(uint64_t method) {
  Method& known = methods_[method];
  Hotspot* hotspot = std::exchange(known.replaced, seen_.replaced) != seen_.replaced ? names_->hotspot() : nullptr;
  if (auto name = hotspot != nullptr ? hotspot->method_name(method) : std::nullopt) {
    known.frame = frame_named(std::move(*name));
  }
  return known.frame;
}

FrameId GeneratedCode::frame_named(std::string name) {
  Profile& profile = frames_.profile();
  const ModuleId module = profile.intern(Module{ModuleKind::kAnonymous, kJit});
  const FunctionId function =
      name.empty() ? frames_.unnamed_function({.module = module, .name = kJit}, Counter::kUnnamedAnonymous)
                   : profile.intern(Function{module, std::move(name)});
  return frames_.frame(function, FileOffset());
}

Rule GeneratedCode::rule_in(const JitFunction& function, RuntimeAddress address, bool in_call) {
  if (architecture_ == nullptr) return {};
  Rule framed = frame_pointer_rule(*architecture_);
  if (architecture_->machine != EM_X86_64) return framed;
  if (function.name == Hotspot::kInterpreter) return {.kind = Rule::Kind::kInterpreted};

  const x86::CodeView code = view_of(function.start, function.instructions);
  const LinkAddress start(function.start.value);
  const LinkAddress next(address.value + in_call);
  const bool lacks_frame_pointer = x86::lacks_frame_pointer(code, start);
  if (function.frame_size != 0) {
    framed = {function.frame_size, -8, -16, Rule::Kind::kFromStackPointer, true};
    // Stubs, whose names have no class in them, do as they like.
    if (lacks_frame_pointer && function.name.find('.') != std::string::npos) is_jvm_without_frame_pointers_ = true;
  } else if (lacks_frame_pointer && function.confirmed == 0) {
    // A blob of the JVM's without a frame size is left out: it holds many stubs, and its start tells of only one.
    return x86::search_return(code, next, in_call).value_or(Rule());
  } else if (in_call && address - function.start < kShortPrologue &&
             x86::search_from_start(code, start, next) == kNoFrame) {
    // V8's baseline code begins by calling a builtin, which builds its frame for it.
    return {.kind = Rule::Kind::kMayBeFrameless};
  }
  return in_call ? framed : x86::search_frame(code, next, framed);
}

Rule GeneratedCode::rule_without_name(RuntimeAddress address, bool in_call) {
  constexpr uint64_t kPageSize = 4096;
  if (architecture_ == nullptr || is_jvm_without_frame_pointers_) return {};
  const Rule framed = frame_pointer_rule(*architecture_);
  if (in_call || architecture_->machine != EM_X86_64) return framed;
  const RuntimeAddress page(address.value / kPageSize * kPageSize);
  const std::vector<uint8_t> code = read_part(names_->memory(), page.value, 2 * kPageSize);
  return x86::search_frame(view_of(page, code), LinkAddress(address.value), framed);
}

}  // namespace stipple
