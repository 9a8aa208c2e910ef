#include "cli/compat/oprofile_session.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/tally.h"
#include "base/text.h"
#include "formats/oprofile_tree/reader.h"
#include "formats/read_profile.h"
#include "pmu/event_syntax.h"

namespace stipple::compat {
namespace {

constexpr std::string_view kByThread = ".by-thread";
constexpr std::string_view kByCpu = ".by-cpu";

std::string image_of(const Module& module) {
  if (module.path.starts_with("[kernel")) return "/proc/kallsyms";
  const bool is_bracketed = module.path.starts_with('[') && module.path.ends_with(']');
  if (module.kind == ModuleKind::kKernel && is_bracketed) return module.path.substr(1, module.path.size() - 2);
  return module.path;
}

std::string image_of(const oprofile::ImageName& image) {
  if (!image.start) return image.name == "no-vmlinux" ? "/no-vmlinux" : image.name;
  return image.name + " " + image.region;
}

// A recording knows a process by its name, which the kernel cuts from that of its program.
std::string program_of(const Profile& profile, const Thread& thread) {
  constexpr size_t kLongestName = 15;
  const auto modules = profile.modules();
  const auto program = std::ranges::find_if(modules, [&](const Module& module) {
    return module.kind == ModuleKind::kUser && module.name().substr(0, kLongestName) == thread.process_name;
  });
  return program != modules.end() ? program->path : thread.process_name;
}

// The stack above the innermost function that has a symbol of its own.
StackId callers_of(const Profile& profile, StackId stack) {
  while (stack != StackId::kEmpty && profile.function_of(profile[stack].frame).inlined) stack = profile[stack].callers;
  if (stack != StackId::kEmpty) stack = profile[stack].callers;
  const bool is_code = stack != StackId::kEmpty && profile.module_of(profile[stack].frame).kind != ModuleKind::kMarker;
  return is_code ? stack : StackId::kEmpty;
}

// The event as NAME, NAME:MASK or either with :u or :k, and its mean period.
oprofile::Context context_of(const Event& event, std::span<const TallyRow> rows) {
  Weight total;
  for (const TallyRow& row : rows) total += row.weight;
  oprofile::Context context{.event = event.name, .period = total.period / std::max<uint64_t>(total.samples, 1)};
  const std::vector<std::string_view> parts = split(event.name, ':');
  if (const auto mask = parts.size() > 1 ? parse_event_number(parts[1]) : std::nullopt) {
    context.unit_mask = *mask;
    context.event.erase(parts[0].size(), parts[1].size() + 1);
  }
  return context;
}

}  // namespace

std::string recording_name(unsigned run, Separation separation) {
  return fmt::format("run{}{}{}.stipple", run, separation.threads ? kByThread : "", separation.cpus ? kByCpu : "");
}

void Sessions::read(const std::string& directory, const Request& request) {
  const std::vector<std::string> recordings = oprofile::recordings_in(directory);
  if (recordings.empty() || oprofile::has_sample_files(directory)) read_tree(directory, request);
  for (const std::string& name : recordings) read_recording(fmt::format("{}/{}", directory, name), request);
}

void Sessions::read_tree(const std::string& directory, const Request& request) {
  std::map<const oprofile::ImageName*, const std::string*> names;
  const auto place_of = [&](const oprofile::TreeCount::End& end) {
    const std::string*& name = names[end.image];
    if (name == nullptr) {
      const Module& module = profile.module_of(end.frame);
      name = &*images_.insert(module.path.ends_with(".jo") ? module.path : image_of(*end.image)).first;
    }
    return Place{name, end.frame, profile.intern(Stack{StackId::kEmpty, end.frame})};
  };
  oprofile::read_counts(directory, request.options, profile, [&](const oprofile::TreeCount& count) {
    if (count.count == 0 || (count.caller && !request.calls)) return;
    counts.push_back({&*contexts_.insert(count.context).first, place_of(count.place), std::nullopt, count.count});
    if (count.caller) counts.back().caller = place_of(*count.caller);
  });
}

Place Sessions::copy_place(const Profile& source, StackId stack) {
  std::vector<FrameId> frames;
  for (bool is_inlined = true; is_inlined && stack != StackId::kEmpty; stack = source[stack].callers) {
    Frame frame = source[source[stack].frame];
    Function function = source[frame.function];
    is_inlined = function.inlined;
    function.module = profile.intern(source[function.module]);
    frame.function = profile.intern(function);
    frames.push_back(profile.intern(frame));
  }
  if (frames.empty()) {
    const ModuleId nowhere = profile.intern(Module{ModuleKind::kAnonymous, "[unknown]"});
    frames.push_back(profile.intern(Frame{profile.intern(Function{.module = nowhere, .named = false})}));
  }
  const std::string& image = *images_.insert(image_of(profile.module_of(frames.back()))).first;
  return {&image, frames.back(), profile.intern_stack(frames)};
}

void Sessions::read_recording(const std::string& path, const Request& request) {
  const bool by_thread = request.separation.threads || file_name(path).find(kByThread) != std::string::npos;
  const bool by_cpu = request.separation.cpus || file_name(path).find(kByCpu) != std::string::npos;
  Profile source;
  Tally tally(true, by_cpu);
  read_profile(path, request.options, source, tally);
  profile.origin = source.origin;
  for (const CounterInfo& info : all_counters()) profile.quality[info.counter] += source.quality[info.counter];
  for (const std::string& note : source.quality.notes()) profile.quality.note(note);

  std::vector<Place> places(source.stacks().size());
  const auto place_of = [&](StackId stack) {
    Place& place = places[index_of(stack)];
    return place.image != nullptr ? place : place = copy_place(source, stack);
  };
  for (uint32_t event = 0; event < source.events().size(); ++event) {
    const std::span<const TallyRow> rows = tally.rows(EventId{event});
    oprofile::Context context = context_of(source.events()[event], rows);
    std::map<std::pair<ThreadId, uint32_t>, const oprofile::Context*> known;
    for (const TallyRow& row : rows) {
      const oprofile::Context*& own = known[{row.thread, row.cpu}];
      if (own == nullptr) {
        const Thread& thread = source[row.thread];
        context.program = program_of(source, thread);
        context.pid = by_thread ? thread.pid : kUnknownId;
        context.tid = by_thread ? thread.tid : kUnknownId;
        context.cpu = row.cpu;
        own = &*contexts_.insert(context).first;
      }
      counts.push_back({own, place_of(row.stack), std::nullopt, row.weight.samples});
      for (StackId callee = row.stack; request.calls;) {
        const StackId caller = callers_of(source, callee);
        if (caller == StackId::kEmpty) break;
        counts.push_back({own, place_of(callee), place_of(caller), row.weight.samples});
        callee = caller;
      }
    }
  }
}

}  // namespace stipple::compat
