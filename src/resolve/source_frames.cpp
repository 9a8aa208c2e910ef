#include "resolve/source_frames.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "model/details.h"

namespace stipple {
namespace {

constexpr size_t kMostHeld = 64;

// What became of a frame: a run of frames, the outermost first.
struct Chain {
  uint32_t first = 0;
  uint32_t size = 0;  // 0 until it is made.
  bool named = false;
};

// What every row of a stack asks of its frame, in less room than the frame's own rows.
struct Traits {
  bool inlined = false;
  bool has_build_id = false;
  ModuleKind kind{};
};

struct CopiedStack {
  StackId stack = StackId::kEmpty;
  uint32_t named : 30 = 0;  // How many of its frames got their name here.
  bool made : 1 = false;
  bool has_own_inlines : 1 = false;  // At its innermost address, where they replace any that the profile has.
};

// Some formats give a caller's return address, which may already be outside an inlined call. They are among those that
// give no build id, so such a caller is looked up a byte earlier, and kept apart from a sample at the same address.
size_t slot_of(FrameId id, bool steps_back) { return size_t{index_of(id)} * 2 + (steps_back ? 1 : 0); }

}  // namespace

struct SourceFrames::State {
  void copy_new_rows() {
    for (const Event& event : source.events().subspan(copy.events().size())) copy.append(event);
    for (const Thread& thread : source.threads().subspan(copy.threads().size())) copy.append(thread);
    for (const Module& module : source.modules().subspan(copy.modules().size())) copy.append(module);
    for (const Frame& frame : source.frames().subspan(traits.size())) {
      const Module& module = source[source[frame.function].module];
      traits.push_back({source[frame.function].inlined, !module.build_id.empty(), module.kind});
    }
    chains.resize(source.frames().size() * 2);
    stacks[0].resize(source.stacks().size());
  }

  CopiedStack& copy_of(StackId id, bool steps_back) {
    if (steps_back) stacks[1].resize(stacks[0].size());
    return stacks[steps_back][index_of(id)];
  }

  // The code of the frame's module, if there is anything to learn from it.
  ModuleCode* code_for(const Frame& frame, const Function& function) {
    const bool wanted = (options.inlines && frame.line == 0) || (options.names && !function.named);
    if (!wanted || function.inlined || frame.offset.value == 0) return nullptr;
    const Module& module = source[function.module];
    if (options.progress) options.progress(fmt::format("Reading the debug information of {}", module.name()));
    ModuleCode* found = code.of(source, function.module);
    // Where there is no name either, the verdict has already said why. Without a build id or a host to know it by, no
    // file at the recorded path would have been used.
    if (found == nullptr && function.named && module.kind == ModuleKind::kUser && module.path.starts_with('/') &&
        !(module.build_id.empty() && source.origin.fact("host").empty())) {
      absent.emplace(module.name());
    }
    return found;
  }

  FunctionId inlined_function(ModuleId module, const DebugInfo::Place& place) {
    const auto [entry, is_new] = inlined.try_emplace({place.inlined, place.line.file.data()});
    if (is_new) {
      entry->second = copy.intern(Function{
          .module = module, .name = demangle(place.inlined), .inlined = true, .source = std::string(place.line.file)});
    }
    return entry->second;
  }

  Chain chain_of(FrameId id, bool steps_back) {
    Chain& chain = chains[slot_of(id, steps_back)];
    if (chain.size == 0) chain = make_chain(id, steps_back);
    return chain;
  }

  [[gnu::noinline]] Chain make_chain(FrameId id, bool steps_back) {
    Chain chain;
    Frame frame = source[id];
    Function function = source[frame.function];
    std::vector<DebugInfo::Place> places;
    ModuleCode* module = code_for(frame, function);
    const auto address = module != nullptr ? module->locate(function, frame.offset) : std::nullopt;
    if (module != nullptr && address) {
      const auto symbol = function.named ? std::nullopt : module->binary().find_symbol(*address);
      if (symbol && symbol->sized) {
        function.name = demangle(symbol->name);
        function.start = frame.offset - (*address - symbol->start);
        function.named = chain.named = true;
      }
      if (options.inlines && frame.line == 0) {
        places = module->debug_info().places_at(*address - (steps_back && frame.offset > function.start ? 1 : 0));
      }
    }
    if (!places.empty()) {
      function.source = places.back().line.file;
      frame.line = places.back().line.number;
      places.pop_back();
    }
    frame.function = copy.intern(function);
    chain.first = static_cast<uint32_t>(links.size());
    chain.size = static_cast<uint32_t>(places.size() + 1);
    links.push_back(copy.intern(frame));
    for (; !places.empty(); places.pop_back()) {
      const DebugInfo::Place& place = places.back();
      links.push_back(copy.intern(Frame{inlined_function(function.module, place), frame.offset, place.line.number}));
    }
    return chain;
  }

  CopiedStack copy_stack(StackId id) {
    // Stacks can be thousands deep, so this does not recurse.
    bool steps_back = false;
    while (id != StackId::kEmpty && !copy_of(id, steps_back).made) {
      pending.emplace_back(id, steps_back);
      const Traits callee = traits[index_of(source[id].frame)];
      id = source[id].callers;
      if (id == StackId::kEmpty || callee.inlined) continue;
      // The frame above the kernel's was interrupted, and made no call.
      const Traits caller = traits[index_of(source[id].frame)];
      steps_back = !caller.has_build_id && caller.kind == callee.kind;
    }
    CopiedStack copied = copy_of(id, steps_back);
    for (; !pending.empty(); pending.pop_back()) {
      const auto [row, row_steps_back] = pending.back();
      const bool is_inlined = traits[index_of(source[row].frame)].inlined;
      if (!is_inlined || ((options.inlines || options.keeps_own_inlines) && !copied.has_own_inlines)) {
        const Chain chain = chain_of(source[row].frame, row_steps_back);
        for (const FrameId frame : std::span(links).subspan(chain.first, chain.size)) {
          copied.stack = copy.intern(Stack{copied.stack, frame});
        }
        if (chain.named) ++copied.named;
        copied.has_own_inlines = chain.size > 1;
      }
      copied.made = true;
      copy_of(row, row_steps_back) = copied;
    }
    return copied;
  }

  // The ends of a branch become the frames that hold the code.
  Bytes copy_payload(Bytes given) {
    try {
      details.decode(given);
    } catch (const FormatError&) {
      return given;  // That costs no stack, and a sink that needs the details says what is wrong with them.
    }
    if (details.branch_frames.empty()) return given;
    for (FrameId& frame : details.branch_frames) {
      if (index_of(frame) >= source.frames().size()) throw FormatError("a branch ends in a frame that is not there");
      const Chain chain = chain_of(frame, false);
      frame = links[chain.first];
    }
    payload.clear();
    details.encode(payload);
    return payload.view();
  }

  void pass_on_held() {
    // Sinks need the start time with the first sample.
    if (stacks[0].empty()) copy.origin = source.origin;
    copy_new_rows();
    for (Sample& sample : held) {
      const CopiedStack copied = copy_stack(sample.stack);
      named += copied.named * sample.count;
      sample.stack = copied.stack;
      if (!sample.payload.empty()) sample.payload = copy_payload(sample.payload);
      next.add(sample);
    }
    held.clear();
  }

  const Profile& source;
  ProfileCode& code;
  Options options;
  Profile& copy;
  SampleSink& next;
  std::vector<Traits> traits;
  std::vector<Chain> chains;
  std::vector<FrameId> links;
  std::array<std::vector<CopiedStack>, 2> stacks;  // Without and with a step back.
  // Their stacks are on the way from memory.
  std::vector<Sample> held;
  std::vector<std::pair<StackId, bool>> pending;
  absl::flat_hash_map<std::pair<const void*, const void*>, FunctionId> inlined;  // By name and file.
  std::set<std::string> absent;
  uint64_t named = 0;  // Frames, once for each sample that they are in.
  Details details;
  ByteWriter payload;
};

SourceFrames::SourceFrames(const Profile& source, ProfileCode& code, Options options, Profile& copy, SampleSink& next)
    : state_(new State{source, code, std::move(options), copy, next}) {}
SourceFrames::~SourceFrames() = default;

void SourceFrames::add(const Sample& sample) {
  State& state = *state_;
  state.held.push_back(sample);
  const bool is_known = index_of(sample.stack) < state.stacks[0].size();
  if (is_known) __builtin_prefetch(&state.stacks[0][index_of(sample.stack)]);
  // A payload does not outlast this call.
  if (!is_known || !sample.payload.empty() || state.held.size() == kMostHeld) state.pass_on_held();
}

std::vector<std::string> SourceFrames::finish() {
  State& state = *state_;
  state.pass_on_held();
  state.copy.origin = state.source.origin;
  Quality& quality = state.copy.quality = state.source.quality;
  for (const Counter cause : {Counter::kUnnamedNoSymbol, Counter::kUnnamedNoBinary, Counter::kUnnamedByProducer}) {
    const uint64_t share = std::min(quality[cause], state.named);
    quality[cause] -= share;
    state.named -= share;
  }
  std::vector<std::string> notes = state.code.notes(state.source);
  if (!state.absent.empty() && !state.code.archive.present) {
    notes.push_back(fmt::format(
        "No lines or inlined frames for {}: not here as recorded. Give --debug-dir, or run 'stipple archive' there.",
        some_of(state.absent)));
  }
  return notes;
}

}  // namespace stipple
