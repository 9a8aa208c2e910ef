// Perf maps and jitdump, from the runtime in miniature and from made-up files, and the rules for generated code.
#include <fmt/core.h>

#include "base/error.h"
#include "binary/jit_log.h"
#include "recorded.h"
#include "resolve/jit_functions.h"
#include "unwind/return_search.h"

namespace stipple::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_view_literals;

class Jit : public Recording {
 protected:
  void SetUp() override {
    Recording::SetUp();
    if (sandbox.output("uname -m") != "x86_64\n") GTEST_SKIP() << "the runtime in miniature writes x86-64 code";
    sandbox.output("cp $(command -v jit) .");
  }

  // Runs `prepare` and then `command` in one process, whose perf map is $MAP.
  LoadedProfile record_after(std::string_view prepare, std::string_view command) const {
    sandbox.write("job", fmt::format("MAP=/tmp/perf-$$.map; echo $MAP > map; {}\nexec {}", prepare, command));
    return record("stipple record -- bash job; rm -f $(cat map)");
  }

  static void expect_unnamed(const LoadedProfile& profile) {
    EXPECT_TRUE(always_under(profile, "[jit]", "native"));
    EXPECT_GT(count(profile, has("main;use_first;[jit]")), 40);
    EXPECT_EQ(count(profile, has("planted")), 0);
  }
};

constexpr std::string_view kPlant = "echo 0 7fffffffffff planted >";

TEST_F(Jit, AJitdumpNamesAReusedAddressByTime) {
  const auto profile = record("stipple record -- ./jit dump 0.3");
  EXPECT_TRUE(always_under(profile, "main;use_first", "first"));
  EXPECT_TRUE(always_under(profile, "main;use_second", "second"));
  EXPECT_GT(count(profile, has("second;native")), 10);
  EXPECT_EQ(count(profile, has("[jit]")), 0);
}

TEST_F(Jit, APerfMapNamesAReusedAddressByItsLastLine) {
  const auto profile = record_after("", "./jit map 0.6");
  EXPECT_GT(count(profile, has("main;use_first;first")), 50);
  EXPECT_GT(count(profile, has("main;use_second;second")), 300);
  EXPECT_EQ(count(profile, has("use_second;first")) + count(profile, has("[jit]")), 0);
}

TEST_F(Jit, CodeWithoutANameKeepsItsPlace) {
  const auto profile = record("stipple record -- ./jit none");
  expect_unnamed(profile);
  EXPECT_EQ(profile.profile.quality[Counter::kUnnamedAnonymous], count(profile, has("[jit]")));
}

TEST_F(Jit, AMapOfTheProcessItselfIsBelieved) {
  EXPECT_GT(count(record_after(fmt::format("{} $MAP", kPlant), "./jit none"), has("use_first;planted")), 40);
}

TEST_F(Jit, AMapOfAnotherUserIsIgnored) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  const auto profile = record_after(fmt::format("{} $MAP; chown 65534 $MAP", kPlant), "./jit none");
  expect_unnamed(profile);
  EXPECT_THAT(profile.profile.quality.notes(), Contains(HasSubstr("was ignored")));
}

TEST_F(Jit, AMapThatIsOldOrALinkOrAPipeIsIgnored) {
  expect_unnamed(record_after(fmt::format("{} $MAP; touch -d '1 hour ago' $MAP", kPlant), "./jit none"));
  expect_unnamed(record_after(fmt::format("{} real; ln -s $PWD/real $MAP", kPlant), "./jit none"));
  expect_unnamed(record_after("mkfifo $MAP", "./jit none"));
}

TEST_F(Jit, FilesAreFoundInTheProcesssOwnNamespaces) {
  const std::string container = "unshare --map-root-user --mount --pid --fork sh -c 'mount -t tmpfs none /tmp; ";
  if (sandbox.run(container + "exit $?'").status != 0) GTEST_SKIP() << "namespaces cannot be made here";
  for (const char* format : {"map", "dump"}) {
    const auto profile =
        record(fmt::format("stipple record -- {} cp jit /tmp; cd /tmp; ./jit {} 0.3'", container, format));
    EXPECT_GT(count(profile, has("second")), 100) << format;
    EXPECT_EQ(count(profile, has("[jit]")), 0) << format;
  }
}

TEST_F(Jit, AnOrdinaryUserGetsNames) {
  const auto profile = record(as_ordinary_user() + " ./stipple record -- ./jit dump");
  EXPECT_TRUE(always_under(profile, "main;use_second", "second"));
}

class JitLogs : public ::testing::Test {
 protected:
  Sandbox sandbox;
  std::vector<std::string> entries;
  JitEntrySink sink = [this](const JitEntry& entry) {
    entries.push_back(
        fmt::format("{:x}+{:x} {}", entry.start.value, entry.size,
                    entry.moved_from ? fmt::format("from {:x}", entry.moved_from->value) : std::string(entry.name)));
  };

  Descriptor file(std::string_view contents) const { return open_regular_file(sandbox.write("log", contents)); }
};

TEST_F(JitLogs, APerfMapIsReadAsItGrowsAndWhenItIsWrittenAnew) {
  PerfMapReader reader;
  EXPECT_TRUE(reader.read(file("10 8 a b\n0x20 0x8 cu"), sink));
  EXPECT_THAT(entries, ElementsAre("10+8 a b"));
  EXPECT_FALSE(reader.read(file("10 8 a b\n0x20 0x8 cut\nnonsense\n"), sink));
  EXPECT_TRUE(reader.read(file("30 1 anew\n"), sink));
  EXPECT_THAT(entries, ElementsAre("10+8 a b", "20+8 cut", "30+1 anew"));
  EXPECT_FALSE(reader.read(file(std::string(1 << 17, 'x')), sink));
}

TEST_F(JitLogs, AJitdumpIsReadUpToATimeAndToItsDamage) {
  ByteWriter dump;
  for (const uint32_t field : {0x4a695444, 1, 40, 62, 0, 0, 0, 0, 0, 0}) dump.u32(field);
  for (const uint64_t field : {uint64_t{64} << 32, 100UL, 0UL, 0x10UL, 0x10UL, 6UL, 0UL, uint64_t{'f'}})
    dump.u64(field);
  for (const uint64_t field : {uint64_t{64} << 32 | 1, 200UL, 0UL, 0x40UL, 0x10UL, 0x40UL, 6UL, 0UL}) dump.u64(field);
  dump.zeros(16);
  JitdumpReader reader(file(as_text(dump.view())));
  reader.look_again();
  reader.read_until(199, sink);
  EXPECT_THAT(entries, ElementsAre("10+6 f"));
  EXPECT_THROW(reader.read_until(200, sink), FormatError);
  EXPECT_THAT(entries, ElementsAre("10+6 f", "40+6 from 10"));
}

TEST(JitFunctions, NewCodeReplacesAllThatItOverlaps) {
  JitFunctions functions;
  const auto add = [&](uint64_t start, uint64_t end, const char* name) {
    functions.add({RuntimeAddress(start), RuntimeAddress(end), name});
  };
  add(0, 10, "kept");
  add(10, 20, "old");
  add(15, 30, "new");
  EXPECT_EQ(functions.find(RuntimeAddress(9))->name, "kept");
  EXPECT_EQ(functions.find(RuntimeAddress(10)), nullptr);
  EXPECT_EQ(functions.find(RuntimeAddress(15))->name, "new");
  EXPECT_EQ(name_without_tier("JS:*hot a.js:1:2"), name_without_tier("JS:~hot a.js:1:2"));
  EXPECT_EQ(name_without_tier("JS:o*open a.js:1:2"), "open a.js:1:2");
  EXPECT_EQ(name_without_tier("JS:^ a.js:1:2"), "(anonymous) a.js:1:2");
}

TEST(FrameSearch, TellsWhetherGeneratedCodeHasItsFrame) {
  using Kind = Rule::Kind;
  constexpr Rule kRecord{16, -8, -16, Kind::kFromFramePointer, true};
  const auto above = [](int cfa, int16_t saved = 0) { return Rule{cfa, -8, saved, Kind::kFromStackPointer, true}; };
  const auto search = [](std::string_view code, uint64_t next, const Rule& framed) {
    const x86::CodeView view{[&](LinkAddress at) { return as_bytes(code.substr(std::min(at.value, code.size()))); }};
    return x86::search_frame(view, LinkAddress(next), framed);
  };
  // push %rbp; mov %rsp, %rbp; vaddsd %xmm0, %xmm0, %xmm0; call *%rcx; mov %rbp, %rsp; pop %rbp; ret $8
  constexpr auto kV8 = "\x55\x48\x89\xe5\xc5\xfb\x58\xc0\xff\xd1\x48\x89\xec\x5d\xc2\x08\x00"sv;
  EXPECT_EQ(search(kV8, 0, kRecord), above(8));
  EXPECT_EQ(search(kV8, 1, kRecord), above(16));
  EXPECT_EQ(search(kV8, 4, kRecord), kRecord);
  EXPECT_EQ(search(kV8, 10, kRecord), kRecord);
  EXPECT_EQ(search(kV8, 14, kRecord), above(8));
  // sub $24, %rsp; mov %rbp, 16(%rsp); call *%rcx; add $16, %rsp; pop %rbp; ret
  constexpr auto kHotspot = "\x48\x83\xec\x18\x48\x89\x6c\x24\x10\xff\xd1\x48\x83\xc4\x10\x5d\xc3"sv;
  EXPECT_EQ(search(kHotspot, 0, above(32, -16)), above(8));
  EXPECT_EQ(search(kHotspot, 4, above(32, -16)), above(32));
  EXPECT_EQ(search(kHotspot, 9, above(32, -16)), above(32, -16));
  EXPECT_EQ(search(kHotspot, 15, above(32, -16)), above(16, -16));
  // jmp *%rcx
  EXPECT_EQ(search("\xff\xe1", 0, kRecord).kind, Kind::kMayBeFrameless);
}

}  // namespace
}  // namespace stipple::test
