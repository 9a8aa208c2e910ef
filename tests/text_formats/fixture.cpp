#include "text_formats/fixture.h"

#include <fmt/core.h>

#include <cstdio>

namespace stipple::test {

LoadedProfile FormatTest::load(std::string_view contents) const {
  // Some file systems wait for the disk when a file is overwritten.
  std::remove(box.path("input").c_str());
  return LoadedProfile::read(box.write("input", contents));
}

LoadedProfile FormatTest::varied() {
  LoadedProfile loaded;
  Profile& profile = loaded.profile;
  const EventId clock = profile.append(Event{"cpu-clock", "nanoseconds", 1000});
  const EventId misses = profile.append(Event{"cache-misses:u"});
  const ThreadId main = profile.intern(Thread{7, 7, "app", "app"});
  const ThreadId worker = profile.intern(Thread{7, 8, "worker 2", "app"});
  const ModuleId app = profile.intern(Module{ModuleKind::kUser, "/opt/my app (new)/app"});
  const ModuleId kernel = profile.intern(Module{ModuleKind::kKernel, "[kernel.kallsyms]"});
  const auto frame = [&](const Function& function, uint64_t offset, uint32_t line = 0) {
    return profile.intern(Frame{profile.intern(function), FileOffset(offset), line});
  };
  const FrameId outer = frame({app, "main", FileOffset(0x1100), true, false, "app.c"}, 0x1120, 12);
  const FrameId inner = frame({app, "sum(int, int)", FileOffset(0x1100), true, true, "sum.h"}, 0x1120, 3);
  const FrameId unnamed = frame({app, "app+0x2000", FileOffset(0x2000), false}, 0x2010);
  const FrameId system = frame({kernel, "do_syscall_64", FileOffset(0xffffffff81000000)}, 0xffffffff81000040);
  const auto add = [&](EventId event, ThreadId thread, uint64_t period, const std::vector<FrameId>& frames) {
    loaded.add({.time = 5'000'000'001 + 1000 * loaded.samples.size(),
                .period = period,
                .stack = profile.intern_stack(frames),
                .thread = thread,
                .event = event,
                .cpu = 1});
  };
  add(clock, main, 1'000'000, {inner, outer});
  add(clock, main, 1'000'000, {inner, outer});
  add(clock, worker, 1'000'000, {system, unnamed, profile.intern(Marker::kTruncated)});
  add(clock, worker, 1'000'000, {});
  add(misses, main, 300, {inner, outer});
  add(misses, worker, 45, {outer});
  return loaded;
}

std::map<std::string, Weight> FormatTest::details(const LoadedProfile& loaded) {
  const Profile& profile = loaded.profile;
  std::map<std::string, Weight> weights;
  for (const Sample& sample : loaded.samples) {
    const Thread& thread = profile[sample.thread];
    std::string text = fmt::format("{} in {}, {} {}/{} {}", profile[sample.event].name, profile[sample.event].unit,
                                   thread.process_name, thread.pid, thread.tid, thread.name);
    profile.for_each_frame(sample.stack, [&](FrameId frame) {
      const Function& function = profile.function_of(frame);
      text += fmt::format("\n{} named={} inlined={} {}:{} {} kind={} {:#x}", function.name, function.named,
                          function.inlined, function.source, profile[frame].line, profile.module_of(frame).path,
                          static_cast<int>(profile.module_of(frame).kind), profile[frame].offset.value);
    });
    weights[text] += Weight::of(sample);
  }
  return weights;
}

}  // namespace stipple::test
