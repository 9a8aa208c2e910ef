#include "exports/fixtures.h"

#include "base/clock.h"

namespace stipple::test {
namespace {

// They are in the source tree's build/, wherever the tests were built.
const std::string kConsumers = R"(export NODE_PATH=$SOURCE/build/node/node_modules
PATH=$PATH:$NODE_PATH/.bin:$SOURCE/build/duckdb/bin
browse() { node "$SOURCE/tests/exports/browser.cjs" "$@"; }
)";

}  // namespace

LoadedProfile plain_profile() {
  LoadedProfile made;
  made.profile.origin = {.start_time = kSecond,
                         .start_date = 1'700'000'000'999'000'000,
                         .facts = {{"host", "web1"}, {"target", "app --serve"}, {"architecture", "x86_64"}}};
  made.add_samples("main;parse", 5);
  made.add_samples("main;/lib/libc.so!write;[kernel.kallsyms]!sys_write", 3);
  made.add_samples("main;walk;visit;walk", 2);
  return made;
}

LoadedProfile two_event_profile() {
  LoadedProfile made = plain_profile();
  Sample sample{.stack = made.stack("main;touch"),
                .thread = made.profile.intern(Thread{100, 101, "worker", "app"}),
                .event = made.profile.append(Event{"page-faults"}),
                .cpu = 3,
                .payload = as_bytes("details")};
  for (const uint64_t period : {10, 30}) {
    sample.time = 2 * kSecond + period;
    sample.period = period;
    made.add(sample);
  }
  return made;
}

LoadedProfile bare_profile() {
  LoadedProfile made;
  Profile& profile = made.profile;
  profile.append(Event{"samples"});
  profile.append(Thread{});
  const auto call = [&](StackId callers, const char* name) {
    return profile.intern(
        Stack{callers, profile.intern(Frame{profile.intern(Function{profile.intern(Module{}), name})})});
  };
  const StackId root = call(StackId::kEmpty, "a");
  made.add({.period = 7, .count = 7, .stack = call(root, "b")});
  made.add({.period = 2, .count = 2, .stack = root});
  made.add({});
  return made;
}

LoadedProfile inlined_profile() {
  LoadedProfile made;
  made.add_samples("main", 4);
  Profile& profile = made.profile;
  const ModuleId module = profile.intern(Module{.path = "/bin/app"});
  const FunctionId outer = profile.intern(Function{.module = module, .name = "outer", .source = "outer.c"});
  const FunctionId helper =
      profile.intern(Function{.module = module, .name = "helper", .inlined = true, .source = "helper.h"});
  StackId stack = profile.intern(Stack{made.stack("main"), profile.intern(Frame{outer, FileOffset(0x2010), 12})});
  stack = profile.intern(Stack{stack, profile.intern(Frame{helper, FileOffset(0x2010), 34})});
  for (Sample& sample : made.samples) sample.stack = stack;
  return made;
}

LoadedProfile two_file_profile() {
  LoadedProfile made;
  made.add_samples("main", 7);
  Profile& profile = made.profile;
  const ModuleId module = profile.intern(Module{.path = "/bin/app"});
  const auto frame_in = [&](const char* file, uint64_t offset, uint32_t line) {
    const FunctionId function = profile.intern(Function{.module = module, .name = "parse", .source = file});
    return profile.intern(Frame{function, FileOffset(offset), line});
  };
  const FrameId included = frame_in("body.inc", 0x2040, 21);
  const StackId outer = profile.intern(Stack{made.stack("main"), frame_in("parse.c", 0x2010, 4)});
  for (size_t i = 0; i < 7; ++i) made.samples[i].stack = i < 3 ? outer : profile.intern(Stack{outer, included});
  return made;
}

LoadedProfile profile_of_names(const std::vector<std::string>& names) {
  LoadedProfile made;
  Profile& profile = made.profile;
  profile.origin.facts = {{"host", names[0]}, {"target", names[0]}};
  profile.append(Event{names[0], names[0]});
  profile.append(Thread{1, 1, names[0], names[0]});
  const ModuleId module = profile.intern(Module{.path = names[0]});
  for (const std::string& name : names) {
    const FrameId frame = profile.intern(Frame{profile.intern(Function{module, name}), FileOffset(16)});
    made.add({.stack = profile.intern(Stack{StackId::kEmpty, frame})});
  }
  return made;
}

LoadedProfile hostile_profile() {
  return profile_of_names({"]]></script><script>alert(1)</script>&\"\\\n\x1b\xff", "=1+1", "(7) a;b", "caf\u00e9\uffff",
                           std::string("nul\0", 4), ""});
}

std::string ExportTest::output(const std::string& script) const { return sandbox.output(kConsumers + script); }

bool ExportTest::has(const std::string& program) const {
  return sandbox.run(kConsumers + "command -v " + program).status == 0;
}

}  // namespace stipple::test
