#include <fmt/core.h>

#include "legacy/inputs.h"
#include "model/details.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<uint64_t>;

constexpr uint64_t E = UINT64_MAX;  // The escape, and the invalid cookie.
constexpr uint64_t kBranchRetired = uint64_t{1} << 37;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Words registers(const Words& values) {
  Words halves;
  for (const uint64_t value : values) halves = halves + Words{value & UINT32_MAX, value >> 32};
  return halves;
}

// How each drain starts: CPU 1, user mode, thread 11 of process 10 with the program 0xa0.
Words drain() { return {E, 2, 1, E, 5, E, 1, 11, 0xa0, E, 7, 10}; }
Words fetch(uint64_t address) { return Words{E, 13, address} + registers({0x401234, uint64_t{77} << 32 | 5, 0x9000}); }
Words op(uint64_t address) {
  return Words{E, 14, address} + registers({0x401234, kBranchRetired, 0, 1 | 1 << 17, 0x7fff'1234'5678, 0x8000});
}

class Stream : public testing::TestWithParam<std::tuple<size_t, std::endian>> {
 protected:
  size_t word_size() const { return std::get<0>(GetParam()); }
  uint64_t kernel_start() const { return word_size() == 4 ? 0xc1000000 : 0xffffffff81000000; }

  std::string bytes_of(const Words& words) const {
    std::string bytes;
    for (const uint64_t word : words) bytes += number(word, word_size(), std::get<1>(GetParam()));
    return bytes;
  }
  LoadedProfile read(const Words& words) {
    return LoadedProfile::read(sandbox_.write("buffer", bytes_of(words)), options_);
  }
  void give_kallsyms() {
    options_.kallsyms = sandbox_.write("kallsyms", fmt::format("{:x} T schedule\n", kernel_start()));
  }

  Sandbox sandbox_;
  ReadOptions options_;
};
INSTANTIATE_TEST_SUITE_P(Oprofile, Stream,
                         testing::Combine(testing::Values(4, 8),
                                          testing::Values(std::endian::little, std::endian::big)));

TEST_P(Stream, SamplesFollowTheSwitches) {
  give_kallsyms();
  options_.event_names = {"0=cycles"};
  const LoadedProfile loaded = read(drain() + Words{E, 3, 0xb0, 0x10, 0} +            // In a file.
                                    Words{E, 4, kernel_start(), 1, E, 6} +            // In the kernel.
                                    Words{E, 5, E, 1, 21, 0xc0, E, 7, 20, 0x20, 0} +  // The cookie stays.
                                    Words{E, 3, 0, 0x7000, 0} +                       // In generated code.
                                    Words{E, 2, 5, E, 10, kernel_start(), 1});
  EXPECT_EQ(loaded.format, "oprofile-stream");
  EXPECT_EQ(loaded.by_stack(),
            (Counts{{"cookie:0xb0+0x10", 1}, {"cookie:0xb0+0x20", 1}, {"[anonymous]+0x7000", 1}, {"schedule", 2}}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"cycles", 3}, {"counter:1", 2}}));
  EXPECT_EQ(loaded.profile[loaded.samples[0].thread], (Thread{10, 11, "cookie:0xa0", "cookie:0xa0"}));
  EXPECT_EQ(loaded.profile[loaded.samples[2].thread], (Thread{20, 21, "cookie:0xc0", "cookie:0xc0"}));
  EXPECT_EQ(loaded.samples.front().cpu, 1);
  EXPECT_EQ(loaded.samples.back().cpu, 5);
  EXPECT_THAT(loaded.profile.quality.notes(), testing::AllOf(has_note("--cookies"), has_note("--event-name")));
  EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], 0);
}

TEST_P(Stream, TracesBecomeStacksAndCookiesFiles) {
  const std::string program = link_program(sandbox_, "my app");
  options_.cookies =
      sandbox_.write("cookies", "\xef\xbb\xbf# Cookies\r\n0xa0\t" + program + "\r\n\r\n176 /gone/lib.so");
  const Words trace = {E, 8, E, 3, 0xb0, 0x10, 3, E, 3, 0xa0, 0x1200, 0, 0x1100, 0};
  const LoadedProfile loaded =
      read(drain() + trace + trace + drain() + Words{E, 3, 0xa0, 0x1100, 3, 0x1000, 3} + trace);
  EXPECT_EQ(loaded.by_stack(), (Counts{{"first;second;lib.so+0x10", 3}, {"second", 1}, {"first", 1}}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"counter:3", 5}}));
  EXPECT_EQ(loaded.profile[loaded.samples[0].thread].name, "my app");
  EXPECT_THAT(loaded.profile.quality.notes(), testing::Not(has_note("--cookies")));
}

TEST_P(Stream, IbsEntriesCarryTheirRegisters) {
  const LoadedProfile loaded = read(drain() + Words{E, 3, 0xb0} + fetch(0x100) + op(0x200) + Words{0x300, 0} +
                                    op(0x400) + Words{0x4321, 0x500, 0} + op(0x600) + Words{0x4321} + op(0x700));
  EXPECT_EQ(loaded.by_event(), (Counts{{"ibs_fetch", 1}, {"ibs_op", 4}, {"counter:0", 2}}));
  EXPECT_EQ(loaded.by_leaf_module(), (Counts{{"cookie:0xb0", 7}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], 0);
  const auto details = [&](size_t sample) {
    Details decoded;
    decoded.decode(loaded.samples.at(sample).payload);
    return decoded;
  };
  EXPECT_EQ(details(0).ibs, (IbsRegisters{.kind = IbsRegisters::Kind::kFetch,
                                          .control = uint64_t{77} << 32 | 5,
                                          .instruction = 0x401234,
                                          .physical_address = 0x9000}));
  EXPECT_EQ(details(1).data_address, 0x7fff'1234'5678);
  EXPECT_EQ(details(1).ibs->data, kBranchRetired);
  for (const size_t sample : {1, 6}) EXPECT_EQ(details(sample).ibs->branch_target, std::nullopt);
  for (const size_t sample : {3, 5}) EXPECT_EQ(details(sample).ibs->branch_target, 0x4321);
}

TEST_P(Stream, DataWithoutAMappingKeepsItsAbsoluteAddress) {
  give_kallsyms();
  // After a CPU switch the cookie is the invalid one without being sent.
  const LoadedProfile loaded = read(drain() + Words{E, 3, 0xb0, E, 3, E} + op(0x401234) + Words{E, 3, 0xb0} + drain() +
                                    fetch(0x401234) + Words{E, 4} + op(kernel_start()));
  EXPECT_EQ(loaded.by_stack(), (Counts{{"[unknown]+0x401234", 2}, {"schedule", 1}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kUnnamedUnmapped], 2);
  EXPECT_THAT(loaded.profile.quality.notes(), has_note("2 IBS samples in no mapping"));
}

TEST_P(Stream, AnEntryCutShortDoesNotDerailTheRest) {
  const Words before = drain() + Words{E, 3, 0xb0, 0x100, 0};
  const Words after = drain() + Words{E, 3, 0xb0} + op(0x200) + Words{0x300, 0};
  for (const Words& entry : {op(0x999), fetch(0x999), Words{0x999, 0}, Words{E, 1, 5, 0xd0}, Words{E, 3, 0xd0}}) {
    for (size_t size = 1; size < entry.size(); ++size) {
      const LoadedProfile loaded = read(before + Words(entry.begin(), entry.begin() + ptrdiff_t(size)) + after);
      ASSERT_EQ(loaded.by_stack(),
                (Counts{{"cookie:0xb0+0x100", 1}, {"cookie:0xb0+0x200", 1}, {"cookie:0xb0+0x300", 1}}));
      const bool was_sample = entry[0] != E || (size > 1 && entry[1] >= 13);
      ASSERT_EQ(loaded.profile.quality[Counter::kLostUndecodable], was_sample ? 1 : 0);
      ASSERT_THAT(loaded.profile.quality.notes(), has_note(fmt::format("offset {}:", before.size() * word_size())));
    }
  }
}

TEST_P(Stream, ACutCallerCutsItsTraceAndACutIbsEntryDoesNot) {
  const Words trace = drain() + Words{E, 8, E, 3, 0xb0, 0x100, 0};
  const LoadedProfile loaded = read(trace + Words{0x201} + trace + Words{E, 14, 0x999} + drain());
  EXPECT_EQ(loaded.by_stack(), (Counts{{"[truncated];cookie:0xb0+0x100", 1}, {"cookie:0xb0+0x100", 1}}));
  EXPECT_EQ(loaded.profile.quality[Counter::kLostUndecodable], 1);
}

TEST_P(Stream, UnknownCodesAndImpossibleCountersArePassedOver) {
  for (const Words& bad : {Words{E, 99, 0x999, 0, 0x999}, Words{0x999, 0x999, 0x999, 0}}) {
    const LoadedProfile loaded = read(drain() + bad + Words{E, 3, 0xb0, 0x100, 0});
    EXPECT_EQ(loaded.by_stack(), (Counts{{"cookie:0xb0+0x100", 1}}));
    EXPECT_THAT(loaded.profile.quality.notes(), has_note("makes no sense"));
  }
}

TEST_P(Stream, ACutAtAnyByteKeepsWhatCameBefore) {
  const std::string start = bytes_of(drain() + Words{0x100, 0});
  const std::string rest = bytes_of(op(0x200));
  for (size_t size = 1; size < rest.size(); ++size) {
    const LoadedProfile loaded = LoadedProfile::read(sandbox_.write("buffer", start + rest.substr(0, size)));
    ASSERT_EQ(loaded.sample_count(), 1);
    ASSERT_THAT(loaded.profile.quality.notes(), has_note(fmt::format("offset {}:", start.size())));
  }
  EXPECT_THAT(read_error(sandbox_.write("buffer", rest.substr(0, 20))), HasSubstr("offset 0 is cut short"));
}

TEST(OprofileCookies, BadLinesAreNamed) {
  const Sandbox sandbox;
  const std::string stream = sandbox.write("buffer", number(E, 8) + number(5, 8));
  const auto error = [&](const char* text) { return read_error(stream, {.cookies = sandbox.write("cookies", text)}); };
  EXPECT_THAT(error("\n1 /a\nffff /b\n"), HasSubstr("line 3 of"));
  EXPECT_THAT(error("1 /a\r2 /b\r"), HasSubstr("line 1 of"));
  EXPECT_THAT(error("1 /a\n1 /a\n0x1 /b\n"), HasSubstr("a second path"));
  EXPECT_THAT(read_error(stream, {.cookies = sandbox.path("none")}), HasSubstr("No such file"));
}

}  // namespace
}  // namespace stipple::test
