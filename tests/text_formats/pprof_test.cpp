#include <fmt/core.h>

#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "base/text.h"
#include "text_formats/fixture.h"

namespace stipple::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Fields = std::vector<std::pair<uint32_t, int64_t>>;

// Field numbers are spelled out, so that a wrong one in the product cannot hide. Repeated numbers are not packed.
std::string message(uint32_t field, const Fields& numbers) {
  std::string bytes;
  protozero::pbf_writer outer(bytes);
  protozero::pbf_writer inner(outer, field);
  for (const auto& [tag, number] : numbers) inner.add_int64(tag, number);
  inner.commit();
  return bytes;
}

std::string strings(const std::vector<std::string>& texts) {
  std::string bytes;
  for (const std::string& text : texts) protozero::pbf_writer(bytes).add_string(6, text);
  return bytes;
}

// Four types, as in Go's heap profiles, and one location without a name.
std::string heap_tables() {
  return strings({"", "alloc_objects", "count", "alloc_space", "bytes", "inuse_objects", "inuse_space", "/no/app"}) +
         message(1, {{1, 1}, {2, 2}}) + message(1, {{1, 3}, {2, 4}}) + message(1, {{1, 5}, {2, 2}}) +
         message(1, {{1, 6}, {2, 4}}) + message(3, {{1, 9}, {2, 0x400000}, {3, 0x500000}, {4, 0x1000}, {5, 7}}) +
         message(4, {{1, 70}, {2, 9}, {3, 0x400010}});
}

std::string heap_sample(int64_t in_use) { return message(2, {{1, 70}, {2, 5}, {2, 500}, {2, 2}, {2, in_use}}); }

class Pprof : public FormatTest {
 protected:
  bool has_pprof() const { return box.run("go tool -n pprof").status == 0; }
};

TEST_F(Pprof, WritesWhatItReadsBack) {
  const LoadedProfile original = varied();
  EXPECT_THAT(original.write("pprof", box.path("out.pb.gz")), testing::ElementsAre(HasSubstr("time")));
  const LoadedProfile loaded = LoadedProfile::read(box.path("out.pb.gz"));
  EXPECT_EQ(loaded.format, "pprof");
  EXPECT_EQ(details(loaded), details(original));
  EXPECT_EQ(loaded.profile.events()[0], original.profile.events()[0]);
  EXPECT_EQ(notes(loaded), "");
  EXPECT_EQ(folded(exported(load("a;b_[k] 3\n"), "pprof")), "a;b_[k] 3\n");
}

TEST_F(Pprof, AThreadWithoutANameDoesNotTakeThatOfItsProcess) {
  LoadedProfile made = varied();
  made.samples[0].thread = made.profile.intern(Thread{7, 9, "", "app"});
  EXPECT_EQ(details(load(exported(made, "pprof"))), details(made));
}

TEST_F(Pprof, GoToolPprofShowsWhatWasWritten) {
  if (!has_pprof()) GTEST_SKIP() << "go tool pprof is not installed";
  const auto show = [&](std::string_view flags, const ExportOptions& options = {}) {
    varied().write("pprof", box.path("out.pb.gz"), options);
    return box.output(fmt::format("go tool pprof {} out.pb.gz 2>&1", flags));
  };
  const std::string top = show("-top -lines");
  EXPECT_THAT(top, HasSubstr("File: app\nType: cpu-clock\n"));
  EXPECT_THAT(top, HasSubstr("of 4ms total"));
  EXPECT_THAT(top, ContainsRegex(R"(2ms +50.00% .* sum\(int, int\) sum.h:3 \(inline\))"));
  EXPECT_THAT(top, ContainsRegex("0 +0% .* 2ms +50.00% +main app.c:12"));
  EXPECT_THAT(show("-top -sample_index=cache-misses:u"), HasSubstr("of 345 total"));
  EXPECT_THAT(show("-top -tagfocus='thread=worker 2'"), Not(HasSubstr("sum(")));
  EXPECT_THAT(show("-top", {.weighting = ExportOptions::Weighting::kSamples}), HasSubstr("of 4 total"));
  EXPECT_THAT(show("-top", {.inlined_frames = false}), ContainsRegex("2ms +50.00% .* main\n"));

  // When pprof writes a profile, it leaves out samples without a stack.
  LoadedProfile original = varied();
  std::erase_if(original.samples, [](const Sample& sample) { return sample.stack == StackId::kEmpty; });
  original.write("pprof", box.path("out.pb.gz"));
  box.output("go tool pprof -proto -output again.pb.gz out.pb.gz");
  EXPECT_EQ(details(LoadedProfile::read(box.path("again.pb.gz"))), details(original));
}

TEST_F(Pprof, PairsCountsWithAmountsAndPutsTheLastTypeFirst) {
  const LoadedProfile loaded = load(heap_tables() + heap_sample(200));
  EXPECT_EQ(loaded.profile.events()[0], (Event{"inuse_space", "bytes"}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"alloc_space", 5}, {"inuse_space", 2}}));
  EXPECT_EQ(exported(loaded, "folded", {.weighting = ExportOptions::Weighting::kPeriod}), "app+0x1010 200\n");
}

TEST_F(Pprof, WritesNoValueBelowZero) {
  EXPECT_THAT(load("a;b 9223372036854775808\n").write("pprof", box.path("huge")),
              testing::Contains(HasSubstr("63 bits")));
  EXPECT_EQ(LoadedProfile::read(box.path("huge")).sample_count(), INT64_MAX);
}

TEST_F(Pprof, SaysWhatItLeavesOut) {
  EXPECT_THAT(notes(load(heap_tables() + heap_sample(-200))), HasSubstr("1 value below zero"));
  const std::string sound = heap_tables() + heap_sample(200);
  const std::string offset = fmt::format("damaged at offset {}:", sound.size());
  for (const std::string& damage : {heap_sample(1).substr(0, 5), message(2, {{1, 70}, {2, 1}}), std::string(9, '\0')}) {
    const LoadedProfile loaded = load(sound + damage);
    EXPECT_EQ(loaded.sample_count(), 7);
    EXPECT_THAT(notes(loaded), HasSubstr(offset));
  }
  EXPECT_THAT([&] { load(heap_tables() + "\x12\x7f"); }, testing::ThrowsMessage<Error>(HasSubstr("no whole stack")));
}

TEST_F(Pprof, NoCutOrChangedByteCrashes) {
  varied().write("pprof", box.path("out.pb.gz"));
  const std::string bytes = box.output("gunzip <out.pb.gz");
  for (size_t i = 1; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] = static_cast<char>(i % 2 == 0 ? 0xff : changed[i] + 1);
    for (const std::string& input : {bytes.substr(0, i), changed}) {
      try {
        load(input);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("input"));
      }
    }
  }
}

TEST_F(Pprof, MemoryDoesNotGrowWithTheFile) {
  if (!box.has_program("/usr/bin/time")) GTEST_SKIP() << "GNU time is not installed";
  const auto peak_kibibytes = [&](size_t size) {
    std::string bytes;
    for (const std::string sample = heap_sample(200); bytes.size() < size;) bytes += sample;
    box.write("large", bytes + heap_tables());
    return parse_number<int>(trim(box.output("/usr/bin/time -f %M stipple report large 2>&1 >/dev/null"))).value();
  };
  // The heap may or may not get a huge page of 2 MiB.
  EXPECT_LT(peak_kibibytes(12 << 20), peak_kibibytes(1 << 20) + 4096);
}

TEST_F(Pprof, BareAddressesAreNamedFromTheSysroot) {
  // In this program, as in most that are position-independent, code has the same address as offset.
  const std::string symbol =
      box.output("mkdir -p root/no; cp $(command -v shares) root/no/app; nm root/no/app | grep ' main$'");
  const auto main = parse_number<int64_t>(symbol.substr(0, symbol.find(' ')), 16).value();
  box.write("bare.pb", heap_tables() + message(4, {{1, 70}, {2, 9}, {3, 0x400000 - 0x1000 + main}}) + heap_sample(1));
  EXPECT_EQ(box.output("stipple export --to folded --weight samples --sysroot root bare.pb"), "main 2\n");
  EXPECT_THAT(box.run("stipple export --to folded bare.pb").err, HasSubstr("--sysroot"));
}

TEST_F(Pprof, ReadsGperftoolsInEitherWordSize) {
  for (const size_t size : {4, 8}) {
    ByteWriter words;
    for (const uint32_t word : {0, 3, 0, 10'000, 0, 4, 2, 0x400010, 0x400021, 0, 1, 0}) {
      size == 4 ? words.u32(word) : words.u64(word);
    }
    const LoadedProfile loaded =
        load(std::string(as_text(words.view())) + "400000-500000 r-xp 00001000 00:00 1  /no/app\n");
    EXPECT_EQ(folded(loaded), "app+0x1020;app+0x1010 4\n");
    EXPECT_EQ(loaded.samples.at(0).period, 40'000'000);
    EXPECT_THAT(notes(load(as_text(words.view().first(10 * size)))), HasSubstr(fmt::format("offset {}:", 9 * size)));
  }
}

}  // namespace
}  // namespace stipple::test
