// Inputs at and beyond each limit of docs/limits.md. The command runs under a cap on its memory, its CPU time and the
// size of its temporary files, each far below what the input asks for.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "binary/demangle.h"
#include "binary/dwarf_file.h"
#include "binary/mini_debug_info.h"
#include "formats/catalog.h"
#include "formats/stipple/blocks.h"
#include "perf_data/builder.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;

std::string repeated(std::string_view part, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += part;
  return text;
}

// A field of a protobuf message that holds bytes.
std::string message(uint8_t number, std::string_view contents) {
  ByteWriter field;
  field.u8(static_cast<uint8_t>(number << 3 | 2));
  field.string(contents);
  return std::string(as_text(field.view()));
}

class Limits : public testing::Test {
 protected:
  Outcome capped(std::string_view arguments) const {
    return box.run(fmt::format("ulimit -v {} -t 60 -f {}; stipple {}", 1 << 20, 256 << 10, arguments));
  }

  void expect_refusal(std::string_view arguments, const std::string& cause, int status = 1) const {
    const Outcome outcome = capped(arguments);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }

  void expect_file_refused(std::string_view contents, const std::string& cause) const {
    box.write("file", contents);
    expect_refusal("info file", cause);
  }

  // A recording of an event and then `copies` of a block whose columns are `size` zeros each.
  void write_blocks(BlockKind kind, uint64_t rows, size_t columns, size_t size, int copies = 1) const {
    Output output = Output::create(box.path("file"));
    BlockWriter blocks(output);
    std::vector<ByteWriter> zeros(3);
    for (ByteWriter& column : zeros) column.zeros(1);
    blocks.write(BlockKind::kEvents, 1, zeros);
    zeros.assign(columns, {});
    for (ByteWriter& column : zeros) column.zeros(size);
    for (int i = 0; i < copies; ++i) blocks.write(kind, rows, zeros);
    output.flush();
  }

  // A pprof file with one type, and one function whose name is `name`.
  static std::string pprof_start(const std::string& name) {
    return message(1, "\x08\x01\x10\x01") + message(5, "\x08\x01\x10\x02") + message(6, "") + message(6, "count") +
           message(6, name);
  }

  Sandbox box;
};

TEST_F(Limits, AGzipBombIsRefusedInOneLayerOrTwo) {
  box.output(
      "head -c 16M /dev/zero | gzip -9 > part; for i in $(seq 256); do cat part; done > bomb; gzip < bomb > twice");
  expect_refusal("info bomb", "cannot read bomb: its gzip stream expands to more than 64 MiB and 512 times its size");
  expect_refusal("info twice", "cannot read twice: its gzip stream expands to more than");
}

TEST_F(Limits, AGzippedRecursionBeyondTheFixedAmountIsRead) {
  box.write("line", repeated("a_function_that_calls_itself(int,char*);", 1000) + "leaf 1\n");
  box.output("yes \"$(cat line)\" | head -200 | gzip > part || true; for i in $(seq 10); do cat part; done > file");
  EXPECT_THAT(capped("info --json file").out, testing::ContainsRegex("\"samples\": ?2000,"));
}

TEST_F(Limits, AZstdBombInPerfDataIsRefused) {
  PerfFile file;
  file.sample(1, 1, std::string(32768 - 40, '\0'));
  file.records = repeated(file.records, 1024);
  file.compress(83, 16 << 20);
  // The second half continues the stream, and can do so again and again.
  file.records += repeated(file.records.substr(ByteReader(as_bytes(file.records)).at(6).u16()), 500);
  expect_file_refused(file.pipe(), "as perf.data: its zstd stream expands to more than 64 MiB and 8,192 times");
}

TEST_F(Limits, AZstdBombInARecordingIsRefused) {
  write_blocks(BlockKind{999}, 0, 1, 64 << 20, 8);
  expect_refusal("info file", "as stipple: its tables would take more than 256 MiB and 1,024 times its size");
  write_blocks(BlockKind::kThreads, 16 << 20, 4, 16 << 20);
  expect_refusal("info file", "its tables would take more than");
}

TEST_F(Limits, AnXzBombInABinaryCostsOnlyItsSymbols) {
  box.output(R"(echo 'int main(void) {}' | gcc -x c - -o app
    pack() { (cat app; head -c $1 /dev/zero) | xz -0 > data; objcopy --add-section .gnu_debugdata=data app $2; }
    pack 1M sound; pack 32M bomb)");
  EXPECT_NE(mini_debug_info(*ElfFile::open(box.path("sound"))), nullptr);
  EXPECT_EQ(mini_debug_info(*ElfFile::open(box.path("bomb"))), nullptr);
}

TEST_F(Limits, ADebugSectionThatClaimsATerabyteIsNotExpanded) {
  box.output(R"(echo '#include <stdio.h>' | gcc -x c -g -gz -fno-eliminate-unused-debug-types -c - -o object
    at=$(objdump -h object | awk '$2 == ".debug_info" { print $6 }')
    printf '\1' | dd of=object bs=1 seek=$((0x$at + 13)) conv=notrunc)");
  const auto file = ElfFile::open(box.path("object"));
  EXPECT_THAT([&] { DebugSections(*file).get("info"); },
              testing::ThrowsMessage<FormatError>(HasSubstr(".debug_info expands beyond the limit")));
}

TEST_F(Limits, ASymbolThatDoublesItsNameAgainAndAgainStaysMangled) {
  const auto symbol = [](int doublings) {
    constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string text = "_Z1f1AIiiE";
    for (int i = 0; i < doublings; ++i) text += fmt::format("S_IS{0}_S{0}_E", kDigits[i]);
    return text;
  };
  EXPECT_EQ(demangle(symbol(1)), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  box.write("file", "main;" + symbol(35) + " 1\n");
  EXPECT_EQ(capped("export --to folded file").out, box.read("file"));
}

TEST_F(Limits, CountsThatClaimBillionsAreDamage) {
  for (uint16_t kind = 1; kind <= 13; ++kind) {
    if (BlockKind{kind} == BlockKind::kEnd || BlockKind{kind} == BlockKind::kArchived) continue;
    write_blocks(BlockKind{kind}, uint64_t{1} << 40, 9, 4);
    EXPECT_THAT(capped("info --json file").out, HasSubstr("damaged at offset")) << kind;
  }
  PerfFile file;
  file.events[0].fields = PERF_SAMPLE_CALLCHAIN;
  for (const unsigned feature : {11, 12, 16, 28, 128, 192}) file.features[feature] = std::string(12, '\x7f');
  file.sample(1, 1, file.words({uint64_t{1} << 40, 1}));
  expect_file_refused(file.file(), "no usable sample");
  expect_file_refused(file.words({0, 3, 0, 100, 0, 1, uint64_t{1} << 40}),
                      "claims 1 sample of 1,099,511,627,776 frames");
  expect_file_refused(pprof_start("f") + "\x12\xff\xff\xff\xff\x7f",
                      "the file ends 0 bytes into a part of 34359738367");
}

TEST_F(Limits, TooManyEventsAreRefused) {
  PerfFile file;
  file.events.resize(16385);
  expect_file_refused(file.pipe(), "more than 16384 events");
  expect_file_refused(pprof_start("f") + repeated(message(1, ""), 16384), "more than 16384 events");
  write_blocks(BlockKind::kEvents, 16384, 3, 16384);
  expect_refusal("info file", "more than 16384 events");

  PerfFile late;
  late.sample(1, 0);
  expect_file_refused(late.pipe() + repeated(late.pipe().substr(16), 64), "more than 64 batches of events");
}

TEST_F(Limits, PprofCannotMultiplyWhatItHolds) {
  const std::string line = message(4, "\x08\x01");
  const auto sample = [](size_t depth) { return message(2, message(1, std::string(depth, '\x01')) + "\x10\x01"); };
  const std::string inlined = pprof_start("f") + message(4, "\x08\x01" + repeated(line, 50'000));
  expect_file_refused(inlined + sample(50'000), "more than 4194304 frames in a stack");
  const std::string named = pprof_start(std::string(4 << 20, 'f')) + message(4, "\x08\x01" + repeated(line, 500'000));
  box.write("plain", named + sample(1));
  box.output("gzip < plain > file");
  expect_refusal("info file", "its tables would take more than");
  expect_file_refused(pprof_start(std::string((4 << 20) + 1, 'f')), "more than 4194304 bytes in a message");
}

TEST_F(Limits, ALineThatIsTooLongIsReportedAndNoPartOfItIsAStack) {
  box.write("file", "a;b 1\n" + repeated(std::string(1023, 'f') + ";", 40 << 10) + "g 7\r\na;c 2\n");
  const Outcome outcome = capped("export --to folded file");
  EXPECT_EQ(outcome.out, "a;b 1\na;c 2\n");
  EXPECT_THAT(capped("info --json file").out, HasSubstr("on line 2, there is no line end within 16 MiB"));
}

TEST_F(Limits, MillionsOfCarriageReturnsAreAsManyLines) {
  box.write("file", "a;b 1" + std::string(4 << 20, '\r') + "a;c 2\r\r\n");
  EXPECT_EQ(capped("export --to folded file").out, "a;b 1\na;c 2\n");
}

TEST_F(Limits, AVeryDeepStackGoesThroughEveryViewAndFormat) {
  const std::string stack = repeated("a;b;", 100'000) + "c 1\n";
  box.write("file", stack);
  EXPECT_TRUE(capped("export --to folded file").out == stack);
  std::vector<std::string> commands{"report", "report --top-down -n 9", "report --bottom-up -n 9", "diff file"};
  for (const Writer* writer : all_writers()) commands.push_back(fmt::format("export --to {}", writer->name));
  for (const std::string& command : commands) {
    const Outcome outcome = capped(command + " file > /dev/null");
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome;
  }
}

TEST_F(Limits, APipeInAnOprofileSessionIsNotOpened) {
  box.output("mkdir -p operf/samples/current; mkfifo operf/samples/current/a.stipple");
  EXPECT_THAT(box.run("timeout 200 stipple info operf").err, HasSubstr("a.stipple is no regular file"));
}

TEST_F(Limits, DeepOrLargeScriptsAreRefused) {
  box.write("file", "a;b 1000000000000\n");
  const auto expect_script_refused = [&](const std::string& script, const std::string& cause) {
    box.write("script.d", script);
    expect_refusal("probe -s script.d -i file", cause);
  };
  for (const char* opening : {"(", "-", "!", "{", "if (1) ", "1 + ", "1 ? 1 : ", "x = ", "x[", "strlen(", "(int)"}) {
    expect_script_refused("BEGIN { " + repeated(opening, 1'000'000), "this is nested too deeply");
  }
  std::string many = "BEGIN { ";
  for (int i = 0; i <= 1000; ++i) many += fmt::format("@a{} = count();", i);
  expect_script_refused(many + "}", "the limit is 1000 aggregations");
  expect_script_refused("BEGIN { @ = llquantize(1, 2, 0, 60, 32768); }", "the limit is 65535 levels");
  expect_script_refused(std::string((16 << 20) + 1, ' '), "too large for a script");
  expect_script_refused("profile-97 { n++; }", "would fire profile-97 1,000,000,000,000 times");
}

TEST_F(Limits, GroupsOfEventsDoNotNest) {
  const std::string nested = std::string(50'000, '{') + "cycles" + std::string(50'000, '}');
  expect_refusal("record --dry-run -e '" + nested + "' -- true", "groups do not nest", 2);
}

}  // namespace
}  // namespace stipple::test
