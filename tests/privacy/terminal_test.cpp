// No command passes on a control character from a name, a path or a source file.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "capture/perf_event.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;

// Escape, bell, carriage return, delete, and CSI both in UTF-8 and as a single byte.
constexpr std::string_view kControls = "\x1b\x07\r\x7f\xc2\x9b\x9b";
// Stands for them where a tool would not take them. It is as long, so that it can be replaced in binary files.
constexpr std::string_view kStandIn = "QZQZQZQ";

class Controls : public ::testing::Test {
 protected:
  // Each line is a command, which must show a name with its controls made harmless. $C holds the controls.
  void expect_harmless(std::string_view commands) const {
    for (const std::string_view line : split(commands, '\n')) {
      const std::string shown = sandbox.run(fmt::format("C={}; exec 2>&1; {}", shell_quoted(kControls), line)).out;
      const size_t control = shown.find_first_of("\x1b\x07\r\x7f\x9b");
      EXPECT_EQ(control, shown.npos) << line << "\n" << printable(shown.substr(shown.rfind('\n', control) + 1, 200));
      EXPECT_THAT(shown, ::testing::ContainsRegex("\\\\(x|u00)1b")) << line;
    }
  }

  void plant_controls(const std::string& file, std::string_view controls = kControls) const {
    std::string bytes = sandbox.read(file);
    for (size_t at = 0; (at = bytes.find(kStandIn, at)) != bytes.npos;) bytes.replace(at, kStandIn.size(), controls);
    sandbox.write(file, bytes);
  }

  void write_profile(std::string_view mark, std::string_view format, const std::string& file) const {
    const auto marked = [&](std::string_view name) { return fmt::format("{}{}", name, mark); };
    LoadedProfile made;
    Profile& profile = made.profile;
    profile.origin = {1'000'000'000, 3'000'000'000};
    for (const char* key : {"target", "host", "kernel", "architecture", "producer", "service"}) {
      profile.origin.facts[key] = marked(key);
    }
    profile.origin.facts[marked("label.key")] = marked("value");
    profile.quality.note(marked("note"));
    const EventId event = profile.append(Event{marked("event"), marked("unit"), 999});
    const ThreadId thread = profile.intern(Thread{7, 8, marked("thread"), marked("process"), marked("/cgroup")});
    const ModuleId module = profile.intern(Module{.path = marked("/lib/module"), .build_id = marked("id")});
    std::vector<FrameId> frames;
    for (const char* name : {"leaf", "root"}) {
      const FileOffset start(0x100 * (frames.size() + 1));
      const Function function{module, marked(name), start, true, false, marked("/src/file")};
      frames.push_back(profile.intern(Frame{profile.intern(function), start, 3}));
    }
    for (uint64_t i = 0; i < 100; ++i) {
      made.add({1'000'000'000 + i * 10'000'000, 10'000'000, 1, profile.intern_stack(frames), thread, event, 0});
    }
    made.write(format, sandbox.path(file));
  }

  Sandbox sandbox;
};

TEST(Printable, SpellsOutControlsAndKeepsOtherText) {
  EXPECT_EQ(printable(kControls), R"(\x1b\x07\x0d\x7f\xc2\x9b\x9b)");
  EXPECT_EQ(printable("Grüße, 世界 😀, caf\xe9"), "Grüße, 世界 😀, caf\xe9");
  // Cut and overlong sequences.
  EXPECT_EQ(printable("\xe2\x9b"), "\xe2\\x9b");
  EXPECT_EQ(printable("\xc0\x9b \xe0\x80\x9b"), "\xc0\\x9b \xe0\\x80\\x9b");
}

TEST_F(Controls, InTheTablesOfAProfile) {
  write_profile(kControls, "stipple", "profile.stipple");
  write_profile("", "stipple", "plain.stipple");
  expect_harmless(R"sh(stipple report
    stipple report --by thread,process,cgroup,module
    stipple report --top-down
    stipple report --bottom-up
    stipple report --callers "leaf$C"
    stipple report --callers lea
    stipple report --event other
    stipple report --json
    stipple report profile.stipple plain.stipple
    stipple info
    stipple info --json
    stipple annotate
    stipple annotate --json
    stipple annotate lea
    stipple archive -o archived
    stipple diff --all profile.stipple profile.stipple
    stipple diff --json profile.stipple profile.stipple
    stipple diff plain.stipple profile.stipple
    stipple export --to callgrind
    stipple export --to csv
    stipple export --to firefox
    stipple export --to folded
    stipple export --to html
    stipple export --to jsonl
    stipple export --to perf-script
    stipple export --to speedscope
    stipple export --to svg
    stipple probe -i profile.stipple --event "event$C" -n 'profile-99 { @[execname, ustack(), ufunc(arg1), umod(arg1)] = count() }'
    stipple probe -i profile.stipple --event "event$C" -n 'profile-99 { printf("%s", execname); trace(execname); ustack() }'
    stipple pmcstat -R profile.stipple
    stipple pmcstat -R profile.stipple -T
    stipple pmcstat -R profile.stipple -G -
    stipple pmcstat -R profile.stipple -F -)sh");
  sandbox.output("mkdir -p oprofile_data/samples/current; cp profile.stipple $_/run1.stipple");
  expect_harmless(R"sh(stipple opreport
    stipple opreport -lgf
    stipple opreport -dg
    stipple opreport -cg
    stipple opreport -Xlg
    stipple opreport -l { } { }
    stipple opannotate -s
    stipple opannotate -a)sh");
}

TEST_F(Controls, InOtherToolsFiles) {
  for (const std::string format : {"perf", "perf-script", "pmclog", "folded"}) {
    write_profile(kStandIn, format, format);
    // A file of text is not recognised with all of them in it.
    plant_controls(format, format == "perf" || format == "pmclog" ? kControls : "\x1b[7m\xc2\x9b\x9b");
    expect_harmless(
        fmt::format("stipple info {0}; stipple report --by thread,module,function {0}\n"
                    "stipple pmcstat -R {0}; stipple pmcstat -R {0} -G -",
                    format));
  }
}

TEST_F(Controls, InArgumentsAndTheNamesOfFiles) {
  write_profile("", "stipple", fmt::format("p{}", kControls));
  expect_harmless(R"sh(stipple "$C"
    stipple report "--$C"
    stipple report "absent$C"
    stipple info "p$C" "p$C" absent"$C"
    stipple diff "p$C" "p$C"; stipple archive "p$C"
    stipple record -e "$C" true
    stipple record --dry-run -e "cpu-clock/name=$C/"
    stipple stat -e task-clock true "$C"
    stipple ocount -e task-clock "./$C"
    stipple list "$C"
    echo "$C" >"d$C"; stipple decode ibs "d$C"
    stipple probe -s "d$C")sh");
}

TEST_F(Controls, InAProgramAndItsSource) {
  if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
    GTEST_SKIP() << support.explain_refusal();
  }
  const std::string source = fmt::format("{}.c", kStandIn);
  sandbox.write(source, fmt::format(R"(#include "burn.h"
    char data{0}[1 << 20] = {{1}};
    static inline __attribute__((always_inline)) void inlined{0}(void) {{ BURN(0.1); /* {1} */ }}
    NOINLINE void work{0}(void) {{ for (int i = 0; i < 1 << 20; ++i) data{0}[i] = 2; inlined{0}(); }}
    int main(void) {{ work{0}(); KEEP_FRAME(); return 0; }})",
                                    kStandIn, "\x1b\x07\x7f\xc2\x9b\x9b"));
  sandbox.output(fmt::format("gcc -O1 -g -I $SOURCE/examples/workloads {} -o app", source));
  plant_controls("app");
  sandbox.output(fmt::format(R"(C={}; mv app "app$C"; mv {} "$C.c"
    stipple record -q -e cpu-clock "./app$C"; stipple record -q --mem -e page-faults -o faults "./app$C"
    stipple operf "./app$C")",
                             shell_quoted(kControls), source));
  expect_harmless(R"sh(stipple report --top-down
    stipple annotate
    stipple annotate -a main
    stipple annotate -s "inlined$C"
    stipple export --to perf-script
    stipple mem faults
    stipple mem --by symbol,line,region,thread faults
    stipple mem --samples faults
    stipple opreport -dg
    stipple opannotate -s
    stipple opannotate -sa
    stipple ocount -t -e task-clock "./app$C"; stipple ocount -e task-clock "./app$C"
    stipple probe -qn 'profile-997 { @[execname, execargs, usym(arg1), uaddr(arg1)] = count() }' -- "./app$C"
    rm "$C.c"; stipple annotate -s
    rm "app$C"; stipple annotate)sh");
}

TEST_F(Controls, InABinaryFormatStayOffTheTerminal) {
  write_profile("", "stipple", "profile.stipple");
  for (const char* command :
       {"export --to stipple", "export --to pprof", "export --to perf", "export --to pmclog", "archive -o -",
        "record -o - -p $$ -d 0.1", "record -o /dev/tty true", "pmcstat -P cpu-clock -O /dev/tty true"}) {
    if (command[0] != 'e' && command[0] != 'a' && KernelSupport::probe().refusal != 0) continue;
    const Outcome outcome = sandbox.run(fmt::format("script -qec 'stipple {}' /dev/null", command));
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.out, HasSubstr("a terminal cannot show")) << command;
  }
}

}  // namespace
}  // namespace stipple::test
