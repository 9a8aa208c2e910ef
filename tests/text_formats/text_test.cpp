// What holds for every format of text.
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "text_formats/fixture.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Example {
  std::string format;
  std::string text;
  std::string folded;
};

const Example kExamples[] = {
    {"folded", "main;work;leaf 3\nmain;rest 1\n", "main;rest 1\nmain;work;leaf 3\n"},
    {"perf-script",
     "dd 12 [001] 5.000001: 1000 cycles: \n\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])\n"
     "\t            1130 main+0x4 (/bin/dd)\n\n"
     "dd 12 [001] 5.000002: 1000 cycles: \n\t            1130 main+0x4 (/bin/dd)\n\n",
     "dd;main 1\ndd;main;vfs_read_[k] 1\n"},
    {"dtrace",
     "\n              zfs`zio_execute+0xa7\n              unix`thread_start+0xb\n                1\n"
     "\n              libc.so.1`read+0xa\n              app`main\n               12\n",
     "main;read 12\nthread_start_[k];zio_execute_[k] 1\n"},
    {"bpftrace", "@[\n    read+10\n    main+4\n, dd]: 2\n@[\n    0x7f00\n, cc]: 5\n",
     "cc;[unknown]+0x7f00 5\ndd;main;read 2\n"},
    {"pmcstat-graph",
     "@ cycles [8 samples]\n\n75.00%  [6]        inner @ /bin/app\n 100.0%  [6]         outer\n"
     "  50.00%  [3]          qsort @ /lib/libc.so.7\n\n25.00%  [2]        bzero @ /boot/kernel/kernel\n",
     "bzero_[k] 2\nouter;inner 3\nqsort;outer;inner 3\n"},
};

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    (result += text.substr(0, at)) += to;
  }
  return result += text;
}

class Text : public FormatTest {};

TEST_F(Text, HowAFileWasSavedChangesNothing) {
  for (const auto& [format, text, expected] : kExamples) {
    for (const std::string& variant :
         {text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), "\xef\xbb\xbf" + text,
          "\n\n" + text + "\n \n", replaced(text, "\n", "\n\n"), replaced(text, "\n\n", "\n"),
          replaced(text, "\n", " \t\n"), text.substr(0, text.find_last_not_of('\n') + 1),
          "# taken on the build machine\n" + text,
          "Profile of the nightly run\nby: the tool; see its manual\n\n" + text}) {
      SCOPED_TRACE(variant);
      const LoadedProfile loaded = load(variant);
      EXPECT_EQ(loaded.format, format);
      EXPECT_EQ(folded(loaded), expected);
      EXPECT_EQ(notes(loaded), "");
    }
    EXPECT_EQ(folded("Nightly run 2024\n" + text), expected);
    box.write("plain", text);
    EXPECT_EQ(box.output("gzip <plain | stipple export --to folded -"), expected);
  }
}

TEST_F(Text, OtherFilesAreNoProfiles) {
  for (const char* text : {
           "It was late; the build had failed in step 3\nNobody knew why.\nWe went home at 9\n",
           "Run `make` and then\n  `make test`\n  12\n",
           "To build it, type:\n\tcd src\nOn host 1\n\t1 is the default\n",
           "name,count\nalpha,3\nbeta,4\n",
           "name, count\nalpha, 3\nbeta, 4\n",
           "name;count\nalpha;3\nbeta;4\n",
           "name;city;room\nA;Paris;Room 12\nB;Rome;Room 7\n",
           "name\tcount\nalpha\t3\nbeta\t4\n",
           "name count\nalpha 3\nbeta 4\n",
           "1 2\n3 4\n",
           "2024-01-01 12:00:00 INFO listening on port 8080\n2024-01-01 12:00:01 INFO started; pid 77\n",
           "Jan  1 00:00:01 host sshd[12]: Accepted key from port 22\nJan  1 00:00:02 host cron[9]: exit 0\n",
           "[    0.000000] Linux version 6.1\n[    0.004000] CPU: 0\n",
           "error 404 message: not found\n",
           "bash-12 [000] 5.000001: sched_switch: prev_pid=12\n",
           "int main() {\n  for (;;) x = 1;\n  return 0;\n}\n",
           "#define A 1\n#define B 2\n",
           "{\"a\": 1,\n \"b\": 2\n}\n",
           "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n",
       }) {
    EXPECT_THAT([&] { load(text); }, testing::ThrowsMessage<Error>(HasSubstr("is not a profile"))) << text;
  }
  EXPECT_THAT([&] { LoadedProfile::read("/proc/self/exe"); },
              testing::ThrowsMessage<Error>(HasSubstr("is not a profile")));
}

TEST_F(Text, DamageIsReportedWithItsOffsetAndLosesNothingElse) {
  for (const auto& [format, text, expected] : kExamples) {
    SCOPED_TRACE(format);
    std::string before;
    for (int i = 0; i < 10; ++i) before += text;
    const uint64_t each = load(text).sample_count();
    const LoadedProfile zeroed = load(before + std::string(4096, '\0'));
    EXPECT_EQ(zeroed.sample_count(), 10 * each);
    EXPECT_THAT(notes(zeroed), HasSubstr(fmt::format("damaged at offset {}:", before.size())));

    const LoadedProfile interrupted = load(fmt::format("{}Killed by signal\n{}", before, text));
    EXPECT_EQ(interrupted.sample_count(), 11 * each);
    EXPECT_THAT(notes(interrupted), HasSubstr(fmt::format("damaged at offset {}:", before.size())));
  }
}

TEST_F(Text, NoCutOrChangedByteCrashesOrAddsSamples) {
  for (const Example& example : kExamples) {
    const uint64_t whole = load(example.text).sample_count();
    for (size_t i = 1; i < example.text.size(); ++i) {
      std::string changed = example.text;
      changed[i] = "\n (0;`"[i % 6];
      try {
        const LoadedProfile cut = load(example.text.substr(0, i));
        // The start of a heading, such as "dd 12", is a sound folded file.
        EXPECT_TRUE(cut.sample_count() <= whole || cut.format != example.format) << example.text.substr(0, i);
        load(changed);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("input"));
      }
    }
  }
}

TEST_F(Text, MemoryDoesNotGrowWithTheFile) {
  if (!box.has_program("/usr/bin/time")) GTEST_SKIP() << "GNU time is not installed";
  for (const Example& example : kExamples) {
    const auto peak_kibibytes = [&](size_t size) {
      std::string text;
      while (text.size() < size) text += example.text;
      box.write("large", text);
      return parse_number<int>(trim(box.output("/usr/bin/time -f %M stipple report large 2>&1 >/dev/null"))).value();
    };
    // The heap may or may not get a huge page of 2 MiB.
    EXPECT_LT(peak_kibibytes(12 << 20), peak_kibibytes(1 << 20) + 4096) << example.format;
  }
}

class Folded : public FormatTest {};

TEST_F(Folded, ReadsBackAsItWasWritten) {
  const std::string text = folded(varied());
  EXPECT_EQ(text, "app;main;sum(int, int)_[i] 2\nworker 2 1\nworker 2;[truncated];app+0x2000;do_syscall_64_[k] 1\n");
  const LoadedProfile loaded = load(text);
  EXPECT_EQ(folded(loaded), text);
  EXPECT_EQ(loaded.profile.quality[Counter::kCutByProducer], 1);
  EXPECT_EQ(loaded.profile.quality[Counter::kUnnamedByProducer], 1);
  EXPECT_THAT(exported(loaded, "folded", {.inlined_frames = false}), StartsWith("app;main 2\n"));
}

TEST_F(Folded, NoNameSplitsALine) {
  LoadedProfile hostile;
  hostile.add_samples("main", 2);
  Profile& profile = hostile.profile;
  const FrameId frame = profile.intern(Frame{profile.intern(Function{ModuleId{}, "a; b 7\nc\r;d"})});
  for (Sample& sample : hostile.samples) {
    sample.stack = profile.intern(Stack{sample.stack, frame});
    sample.thread = profile.intern(Thread{1, 1, "x;y\n"});
  }
  const std::string text = folded(hostile);
  EXPECT_EQ(text, "x:y\\x0a;main;a: b 7\\x0ac\\x0d:d 2\n");
  EXPECT_EQ(folded(text), text);
}

TEST_F(Folded, TakesStacksOfOneFrameAndOfThousands) {
  EXPECT_EQ(folded("main 5\nstd::max(int, int) 2\n"), "main 5\nstd::max(int, int) 2\n");
  EXPECT_EQ(folded("Web Content 5\nWeb Content;main 2\n"), "Web Content 5\nWeb Content;main 2\n");
  EXPECT_EQ(folded("a;b 1\na;;c 2\na;  3\n"), "a;[unknown] 3\na;[unknown];c 2\na;b 1\n");
  std::string deep;
  for (int i = 0; i < 40'000; ++i) deep += "recurse;";
  EXPECT_EQ(folded(deep + "leaf 1\n"), deep + "leaf 1\n");
}

TEST_F(Folded, AThreadNamedLikeACommentKeepsItsSamples) {
  EXPECT_EQ(folded("# made in 2024\n# 1;main 3\n# one; two 3\napp;main 2\n"), "# 1;main 3\napp;main 2\n");
}

TEST_F(Folded, CountsMayHaveAnExponent) {
  EXPECT_EQ(folded("a;b 1.2e+10\na;c 5E+2\na;d 25e-1\na;e 1.234567890123456789e18\n"),
            "a;b 12000000000\na;c 500\na;d 3\na;e 1234567890123456789\n");
  EXPECT_EQ(folded("commit 4512e07\na;b 1\n"), "a;b 1\n");
}

TEST_F(Folded, SaysWhereItHadToDecide) {
  for (const std::string first : {"a;c 1,200", "a;c 1e+30", "a;c e5", "a;c -4", "a;c", "main 1,200"}) {
    EXPECT_THAT(notes(load(first + "\na;b 1\n")), HasSubstr("1 line like a stack")) << first;
  }
  EXPECT_THAT(notes(load("Nightly run 2024\na;b 1\n")), HasSubstr("Line 1 ends in a number"));
  EXPECT_THAT(notes(load(" 900\na;b 1\n")), HasSubstr("Line 1 ends in a number"));
  EXPECT_THAT(notes(load("a;b 1 2\na;c 3 4\n")), HasSubstr("differential"));
  const LoadedProfile fractions = load("a;b 1.5\na;c 3.0\n");
  EXPECT_EQ(folded(fractions), "a;b 2\na;c 3\n");
  EXPECT_THAT(notes(fractions), HasSubstr("rounded"));
  EXPECT_THAT(notes(load("a;b 18446744073709551615\na;c 1\n")), HasSubstr("more than 64 bits"));
}

class Dtrace : public FormatTest {};

TEST_F(Dtrace, OtherKeysNameTheThread) {
  EXPECT_EQ(folded("CPU     ID                    FUNCTION:NAME\n  0  64091                        :tick-60s \n\n"
                   "  sshd                      \n                1\n"
                   "  app                       \n              libc.so.7`0x1f00\n              app`main+0x42\n"
                   "               12\n"),
            "app;main;libc.so.7+0x1f00 12\nsshd 1\n");
  EXPECT_EQ(folded("       77\n              app`main+0x42\n                2\n"
                   "       78\n              app`main+0x42\n  worker                 3\n"),
            "77;main 2\n78 worker;main 3\n");
}

TEST_F(Dtrace, KeepsEmptyStacksAndCountsDrops) {
  const LoadedProfile loaded = load(
      "dtrace: 40 aggregation drops on CPU 1\n\n                2\n\n"
      "              java/lang/Thread.run()V\n              app`main\n                3\n");
  EXPECT_EQ(loaded.by_stack(), (Counts{{"", 2}, {"main;java/lang/Thread.run()V", 3}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kLostByProducer], 40);
}

TEST_F(Dtrace, KernelFramesAreInnermostInEitherOrderOfKeys) {
  const std::string kernel = "\n              zfs`zfs_write\n              unix`sys_syscall\n";
  const std::string user = "\n              libc.so.1`write\n              app`main\n";
  EXPECT_EQ(folded(kernel + user + "  1\n"), "main;write;sys_syscall_[k];zfs_write_[k] 1\n");
  EXPECT_EQ(folded(user + kernel + "  1\n"), "main;write;sys_syscall_[k];zfs_write_[k] 1\n");
}

class Pmcstat : public FormatTest {};

TEST_F(Pmcstat, AGraphThatEndsEarlyHasLostSamplesAndCutStacks) {
  const LoadedProfile loaded = load(
      "@ a [2 samples]\n\n100.0%  [2]  f @ /bin/app\n\n"
      "@ b [9 samples]\n\n50.00%  [4]  g @ /bin/app\n 100.0%  [4]   ma");
  EXPECT_EQ(loaded.by_event(), (Counts{{"a", 2}, {"b", 4}}));
  EXPECT_EQ(loaded.by_stack(), (Counts{{"f", 2}, {"[truncated];g", 4}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kLostUndecodable], 5);
  EXPECT_THAT(notes(loaded), HasSubstr("4 of its 9 samples"));
}

}  // namespace
}  // namespace stipple::test
