// Source and assembly in the page.
#include "viewer/browsing.h"

namespace stipple::test {
namespace {

using Code = Browsing;
using testing::HasSubstr;

// Stands in for a profile that has lines but whose binary is gone. Ten samples, one in each millisecond.
TEST_F(Code, LinesFollowTheSelectionAndStayText) {
  const std::string source = box.write("a.c", "int f() {\n  a(\"</script><b>\");\n\tb();\n  g();\n}\n");
  const std::string header = box.write("a.h", "inline b() { x++; }\n");
  LoadedProfile made;
  made.add_samples("main;other", 2);
  const ModuleId module = made.profile.intern(Module{.path = "/bin/app"});
  const FunctionId holder = made.profile.intern(Function{.module = module, .name = "f", .source = source});
  const FunctionId inlined = made.profile.intern(Function{module, "b", {}, true, true, header});
  const FunctionId callee = made.profile.intern(Function{module, "g"});
  const auto add = [&](int count, const std::vector<Frame>& frames) {
    Sample sample = made.samples.back();
    sample.stack = StackId::kEmpty;
    for (const Frame& frame : frames)
      sample.stack = made.profile.intern(Stack{sample.stack, made.profile.intern(frame)});
    for (int i = 0; i < count; ++i) {
      sample.time += 1'000'000;
      made.add(sample);
    }
  };
  add(3, {{holder, {}, 2}});
  add(1, {{holder, {}, 3}, {inlined, {}, 1}});
  add(4, {{holder, {}, 4}, {holder, {}, 4}, {callee}});
  made.write("stipple", box.path("in"));
  box.output("stipple export --to html -o page.html in && stipple view --no-code -o bare.html in");
  expect(R"(
    open page.html#view=code
    print #code-facts, #source tr[data-line]
    > Self 40.0% (4 ms) · Total 80.0% (8 ms) · app
    > 1 | int f() {
    > 75.0% | 37.5% | 2 | a("</script><b>");
    > 3 | b();
    > 50.0% | 4 | g();
    > 5 | }
    > 25.0% | 12.5% | 1 | inline b() { x++; }
    press ArrowDown
    reload
    print #source [aria-current=true] .text
    > g();
    press 3
    click #function-list td:text-is("b")
    click .to-code
    print #code-notes li:first-child, #source [aria-current=true] .text
    > b is inlined here.
    > inline b() { x++; }
    press 3
    click #function-list td:text-is("g")
    press c
    print #code-notes
    > The selection has no code of g. A page holds only the hottest functions.
    open page.html#view=code&from=0.004&until=0.006&line=x&listing=9
    print #source tr:has(.self:not(:empty))
    > 50.0% | 50.0% | 2 | a("</script><b>");
    > 50.0% | 50.0% | 1 | inline b() { x++; }
    open bare.html
    print #tabs
    > Top-down | Bottom-up | Functions | Verdict
  )");
}

TEST_F(Code, AgreesWithAnnotateOnARealProgram) {
  box.write("hot.c", R"(volatile int x;
    __attribute__((noinline)) void spin(void) {
      for (int i = 0; i < 100000000; ++i) x = x * 3 + i;
      __asm__ volatile(".rept 700; nop; .endr");
    }
    int main(void) { spin(); })");
  box.output("gcc -O1 -g -o hot hot.c");
  const Outcome recorded = box.run("stipple record -- ./hot");
  if (recorded.status != 0) GTEST_SKIP() << "cannot record here: " << recorded.err;
  const std::string sampled = box.output(R"sh(stipple annotate --json spin >json
    jq -r '.events[0].functions[0].instructions[] | select(.self.samples > 0) | "> " + .address[2:]' json)sh");
  ASSERT_THAT(sampled, HasSubstr("> "));
  box.output("mkdir moved && mv hot.c moved && stipple view --source-dir moved -o page.html");
  expect("open page.html#view=code\nprint #assembly tr:has(.self:not(:empty)) .place\n" + sampled + R"(
    print #source [aria-current=true] .text
    > for (int i = 0; i < 100000000; ++i) x = x * 3 + i;
    click #assembly .fold button >> nth=-1
    click #assembly tr[data-line] >> nth=-1
    print #source [aria-current=true] .place
    > 5
  )");
}

}  // namespace
}  // namespace stipple::test
