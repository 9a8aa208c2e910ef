// The page, used in Chromium with the network off.
#include "model/details.h"
#include "viewer/browsing.h"

namespace stipple::test {
namespace {

using Page = Browsing;

// Ten samples, one in each second. The last two are in a second thread.
LoadedProfile server() {
  LoadedProfile made;
  made.add_samples("main;parse;libc.so.6!malloc", 3);
  made.add_samples("main;parse", 2);
  made.add_samples("main;walk;walk;libc.so.6!malloc", 1);
  made.add_samples("main;walk;walk", 2);
  made.add_samples("flush;[kernel.kallsyms]!write", 2);
  constexpr uint64_t kSecond = 1'000'000'000;
  constexpr uint64_t kStart = 1'800'000'000 * kSecond;
  const ThreadId writer = made.profile.intern(Thread{100, 101, "writer", "app"});
  for (size_t i = 0; i < made.samples.size(); ++i) {
    made.samples[i].time = kStart + i * kSecond + kSecond / 2;
    if (i >= 8) made.samples[i].thread = writer;
  }
  made.profile.origin = {kStart, kStart + 10 * kSecond, 0, {{"target", "./server"}}};
  return made;
}

TEST_F(Page, FlameGraphFollowsPointerKeysAndUrl) {
  server().write("html", box.path("page.html"));
  expect(R"(
    open page.html
    print #title, #facts
    > ./server
    > 10 samples · 10 ms of cpu-clock · ran for 10 s
    hover 2 60
    print #tooltip
    > walk | app | 30.0% (3 ms), 3 samples
    colour 2 90
    > blue
    colour 3 40
    > nothing
    zoom 2 40
    hover 3 55
    print #tooltip
    > malloc | libc.so.6 | 30.0% (3 ms), 3 samples
    reload
    print #status
    > 50.0% (5 ms), 5 samples · parse · app
    back
    url
    > #
    press ArrowDown ArrowDown ArrowRight Enter ArrowDown ArrowDown
    print #status
    > 10.0% (1 ms), 1 sample · malloc · libc.so.6
    press Backspace
    print #status
    > 80.0% (8 ms), 8 samples · main · app
    press Escape /
    type WALK
    print #matched
    > Matched 30.0% (3 ms)
    colour 2 60
    > purple
    press Control+a
    type /(/
    print #matched
    > Not a regular expression
    press Control+a
    type /^ma/
    print #matched
    > Matched 80.0% (8 ms)
    press Escape 2 ArrowDown ArrowDown
    print #status
    > 30.0% (3 ms), 3 samples · parse · app
    press ArrowUp
    print #status
    > 40.0% (4 ms), 4 samples · malloc · libc.so.6
    press f
    print #details h2
    > malloc
    background
    > rgb(255, 255, 255)
    press t
    reload
    background
    > rgb(22, 23, 26)
    open page.html#view=nonsense&zoom=x.999&event=7&from=soon&function=-1
    print #status
    > 100.0% (10 ms), 10 samples · all
  )");
}

TEST_F(Page, TableFollowsTheTimeline) {
  LoadedProfile made = server();
  made.samples[0].thread = made.profile.intern(Thread{100, 100, "sh", "sh"});
  made.profile.quality[Counter::kLostRingFull] = 10;
  made.profile.quality.note("A remark.");
  made.write("html", box.path("page.html"));
  expect(R"(
    open page.html#view=functions
    print #function-list tbody tr
    > 40.0% | 4 ms | 40.0% | 4 ms | malloc | libc.so.6
    > 20.0% | 2 ms | 50.0% | 5 ms | parse | app
    > 20.0% | 2 ms | 30.0% | 3 ms | walk | app
    > 20.0% | 2 ms | 20.0% | 2 ms | write | [kernel.kallsyms]
    > 80.0% | 8 ms | main | app
    > 20.0% | 2 ms | flush | app
    press ArrowDown ArrowDown
    print #callers tbody, #callees tbody
    > 30.0% | 3 ms | main | 30.0% | 3 ms | walk
    > 30.0% | 3 ms | walk | 10.0% | 1 ms | malloc
    click #callees td:text("malloc")
    print #callers tbody
    > 30.0% | 3 ms | parse | 10.0% | 1 ms | walk
    click th button:text("Function")
    click th button:text("Function")
    print #function-list td.name
    > write
    > walk
    > parse
    > malloc
    > main
    > flush
    print .track
    > app | 100 | 80.0%
    > writer | 101 | 20.0%
    drag 90 60
    reload
    print #function-list tbody tr
    > 33.3% | 1 ms | 33.3% | 1 ms | write | [kernel.kallsyms]
    > 66.7% | 2 ms | 66.7% | 2 ms | walk | app
    > 66.7% | 2 ms | main | app
    > 33.3% | 1 ms | flush | app
    click .track button:has-text("writer")
    press 1
    print #status
    > 100.0% (1 ms), 1 sample · all
    click #until
    press Control+a 7 Enter
    print #message
    > No sample is in the selection.
    click #clear
    print #status, #grade
    > Verdict: poor
    > 100.0% (10 ms), 10 samples · all
    click #grade
    print #verdict dt:text("note") + dd
    > A remark.
  )");
}

TEST_F(Page, ComparesTwoProfilesOfARenamedProgram) {
  LoadedProfile old;
  old.add_samples("v1!main;v1!parse", 400);
  old.add_samples("v1!main;v1!sort", 400);
  old.add_samples("v1!main;v1!gone", 200);
  old.write("stipple", box.path("old"));
  LoadedProfile changed;
  changed.add_samples("v2!main;v2!parse", 1600);
  changed.add_samples("v2!main;v2!sort.isra.0", 400);
  changed.write("stipple", box.path("new"));
  server().write("stipple", box.path("few"));
  LoadedProfile more = server();
  more.add_samples("main;parse", 4);
  more.write("stipple", box.path("more"));
  box.write("text", "main;parse 3\n");
  box.output(
      "stipple view old -o page.html new && stipple view -o other.html text new && stipple view -o few.html few more");
  expect(R"(
    open page.html
    print #title
    > old → new
    colour 1 50
    > grey
    colour 2 50
    > red
    colour 2 90
    > blue
    hover 2 90
    print #tooltip
    > sort | v2 | 40.0% (400 ms) → 20.0% (400 ms), −20.0 pt, 400 samples
    choose #compare Compare amounts
    colour 2 90
    > grey
    choose #widths Widths of old
    hover 2 90
    print #tooltip
    > gone | v1 | 20.0% (200 ms) → 0.0% (0), −200 ms, 200 old samples
    open page.html#view=functions
    print #function-list tbody tr
    > 80.0% | +40.0 pt | 80.0% | +40.0 pt | parse | v2
    > 100.0% | main | v2
    > 20.0% | −20.0 pt | 20.0% | −20.0 pt | sort | v2
    > −20.0 pt | −20.0 pt | gone | v1
    open few.html
    colour 2 30
    > grey
    hover 2 30
    print #tooltip
    > parse | app | 50.0% (5 ms) → 64.3% (9 ms), +14.3 pt (within noise), 9 samples
    open other.html
    print #message
    > The old profile has no cpu-clock to compare with; it has samples.
  )");
}

TEST_F(Page, NamesStayText) {
  const std::string markup = "</script><img src=x onerror=alert(1)><!--";
  LoadedProfile made;
  const ModuleId module = made.profile.intern(Module{.path = "<b>"});
  const FunctionId function = made.profile.intern(Function{module, markup + "\n\xff"});
  made.add({.stack = made.profile.intern(Stack{StackId::kEmpty, made.profile.intern(Frame{function})}),
            .thread = made.profile.intern(Thread{1, 1, markup}),
            .event = made.profile.append(Event{markup})});
  made.add({.thread = made.profile.intern(Thread{1, 2, "__proto__"})});
  made.profile.origin.facts["target"] = markup;
  made.profile.quality.note(markup);
  made.write("html", box.path("page.html"));
  EXPECT_THAT(box.read("page.html"), testing::Not(testing::HasSubstr("onerror")));
  expect(R"(
    open page.html
    hover 1 25
    print #title, .track, #tooltip
    > </script><img src=x onerror=alert(1)><!--
    > </script><img src=x onerror=alert(1)><!-- | 1 | 50.0%
    > __proto__ | 2 | 50.0%
    > [unknown] | 50.0% (1), 1 sample
    press 3
    print #function-list tbody tr
    > 50.0% | 1 | 50.0% | 1 | [unknown]
    > 50.0% | 1 | 50.0% | 1 | </script><img src=x onerror=alert(1)><!--\x0a� | <b>
    press 4
    print #verdict dt:text("note") + dd
    > </script><img src=x onerror=alert(1)><!--
  )");
}

TEST_F(Page, ShowsEmptyDeepLongFilteredAndCutPages) {
  LoadedProfile().write("html", box.path("empty.html"));
  server().write("stipple", box.path("in"));
  box.write("long", R"(std::map<int, std::less<int> >::operator()(std::pair<int, int> const&) const 5
(anonymous namespace)::operator<<(std::ostream&, int) 4
<alloc::vec::Vec<T> as core::ops::Drop>::drop 3
http.(*connectionReader).Read 2
open(and never closed again 1
)");
  box.output(R"(printf '%s 5000000000\n' $(seq -s ';' -f 'f%g' 20000) | stipple view -o deep.html -
                stipple export --to html --thread writer in >writer.html
                stipple view -o long.html long
                head -c -60 writer.html >cut.html)");
  expect(R"(
    open empty.html
    print #message
    > This profile has no samples.
    open deep.html#view=bottom-up
    press ArrowDown ArrowDown
    print #status
    > 100.0% (5 G), 5,000,000,000 samples · f19999
    open writer.html#view=functions
    print #function-list td.name
    > write
    > flush
    open long.html#view=functions
    print #function-list td.name
    > std::map<…>::operator()(…) const
    > (anonymous namespace)::operator<<(…)
    > <alloc::vec::Vec<T> as core::ops::Drop>::drop
    > http.(*connectionReader).Read
    > open(and never closed again
    open cut.html
    print #message
    > This page cannot be shown. The file may be cut short, or the browser too old.
  )");
}

constexpr uint64_t kOneSecond = 1'000'000'000;

// It works for a second, and then waits in each of `waits` for so many milliseconds.
LoadedProfile sleeper(const std::vector<std::pair<const char*, uint64_t>>& waits) {
  LoadedProfile made;
  made.add_samples("main;work", 1000);
  const EventId waiting = made.profile.append(Event{std::string(Event::kWaiting), std::string(Event::kNanoseconds)});
  uint64_t time = 2 * kOneSecond;
  for (const auto& [stack, milliseconds] : waits) {
    const uint64_t period = milliseconds * 1'000'000;
    made.add({.time = time += period, .period = period, .stack = made.stack(stack), .event = waiting});
  }
  made.profile.origin = {kOneSecond, time};
  return made;
}

TEST_F(Page, SwitchesBetweenCpuWaitingAndWallTime) {
  sleeper({{"main;sleep", 3000}}).write("html", box.path("page.html"));
  expect(R"(
    open page.html
    print #status, #event, #times [aria-pressed=true]
    > CPU
    > 100.0% (1 s), 1,000 samples · all
    click #times button:text("Waiting")
    print #status
    > 100.0% (3 s), 1 sample · all
    press w
    reload
    hover 1 50
    print #tooltip
    > main | app | 100.0% (4 s), 75.0% of it waiting
    open page.html#view=functions&event=2&from=0.5&until=2.5
    print #function-list tbody tr
    > 75.0% | 1.5 s | 75.0% | 1.5 s | sleep | app
    > 25.0% | 500 ms | 25.0% | 500 ms | work | app
    > 100.0% | 2 s | main | app
  )");
}

TEST_F(Page, SelectsAThreadUnderAllItsNames) {
  LoadedProfile made = sleeper({{"main;sleep", 3000}});
  const ThreadId renamed = made.profile.intern(Thread{100, 100, "job", "app"});
  for (size_t i = 0; i < 1000; ++i) made.samples[i].thread = renamed;
  made.samples[0].thread = made.profile.intern(Thread{100, 101, "other", "app"});
  made.write("html", box.path("page.html"));
  expect(R"(
    open page.html
    click .track button:has-text("job")
    press w w
    print #status, .track [aria-pressed=true]
    > app | 100 | 100.0%
    > 100.0% (4 s), 75.0% of it waiting · all
  )");
}

TEST_F(Page, CutsWaitsThatAFlagHasJoinedWithSamples) {
  sleeper({{"main;sleep", 3000}}).write("stipple", box.path("in"));
  box.output(
      "stipple view --wall -o flag.html in; stipple export --wall --to stipple in | stipple view -o joined.html -");
  for (const std::string page : {"flag", "joined"}) {
    expect("open " + page + R"(.html#view=functions&from=0.5&until=2.5
      print #function-list tbody tr
      > 75.0% | 1.5 s | 75.0% | 1.5 s | sleep | app
      > 25.0% | 500 ms | 25.0% | 500 ms | work | app
      > 100.0% | 2 s | main | app
    )");
  }
}

TEST_F(Page, TakesOnlyAChangeOverManyWaitsForReal) {
  for (const auto& [name, factor] : {std::pair{"old", 1}, {"new", 3}}) {
    std::vector<std::pair<const char*, uint64_t>> waits(100, {"main;often", 10 * factor});
    waits.emplace_back("main;once", 200 * factor);
    sleeper(waits).write("stipple", box.path(name));
  }
  sleeper({{"main;once", 1000}}).write("stipple", box.path("short"));
  sleeper({{"main;once", 3000}}).write("stipple", box.path("long"));
  box.output("stipple view -o page.html old new; stipple view -o one.html short long");
  expect(R"(
    open page.html#event=2&compare=amounts
    colour 2 30
    > red
    hover 2 95
    print #tooltip
    > once | app | 9.1% (200 ms) → 13.0% (600 ms), +400 ms (within noise), 1 sample
    open page.html#event=1&compare=amounts
    colour 2 30
    > red
    colour 2 95
    > grey
    open one.html#event=2
    colour 2 30
    > grey
    colour 2 90
    > grey
  )");
}

TEST_F(Page, MemoryTablesFollowEventAndTime) {
  constexpr uint64_t kLoadFromL1 = 0x142;
  constexpr uint64_t kLoadFromMemory = 0x1042;
  LoadedProfile made = server();
  const EventId loads = made.profile.append(Event{"mem-loads"});
  for (size_t i = 0; i < 4; ++i) {
    ByteWriter payload;
    Details{.data_address = i < 3 ? 0x1008 : 0xffff'8880'0000'2010,
            .weight = i < 3 ? 10 : 270,
            .data_source = i < 3 ? kLoadFromL1 : kLoadFromMemory,
            .data_symbol = i < 3 ? "table" : ""}
        .encode(payload);
    Sample sample = made.samples[i];
    sample.event = loads;
    sample.payload = payload.view();
    made.add(sample);
  }
  made.write("html", box.path("page.html"));
  expect(R"(
    open page.html#view=memory
    print #memory
    > No selected sample of cpu-clock is an access to memory.
    choose #event mem-loads
    print #memory tbody
    > 25.0% | 90.0% | 270 | load · RAM | 75.0% | 10.0% | 10 | load · L1
    > 25.0% | 90.0% | 270 | parse | 75.0% | 10.0% | 10 | malloc
    > 25.0% | 90.0% | 270 | unknown | 75.0% | 10.0% | 10 | table
    > 25.0% | 90.0% | 270 | 0xffff888000002000 | 75.0% | 10.0% | 10 | 0x1000 · process 100
    drag 10 30
    print #status
    > 2 samples of accesses, mean latency 10 cycles. Stall is the share of all latency.
  )");
}

}  // namespace
}  // namespace stipple::test
