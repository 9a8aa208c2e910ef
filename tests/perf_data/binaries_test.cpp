// Which files here may name a recording's addresses, and recordings that perf makes here.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "perf_data/builder.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;

constexpr const char* kId = "00112233445566778899aabbccddeeff";
constexpr const char* kOtherId = "ffeeddccbbaa99887766554433221100";
constexpr uint64_t kText = 0xffff800012000000;

// A library of one function, which is at offset 0x1000.
void make_library(const Sandbox& sandbox, const std::string& path, const std::string& function, const char* id) {
  sandbox.write("f.s",
                fmt::format(".text\n.globl {0}\n.type {0},%function\n_text:\n{0}: .skip 64\n.size {0},64\n", function));
  sandbox.output(
      fmt::format("mkdir -p $(dirname {0}); as f.s -o f.o; ld -shared f.o -o {0} --build-id=0x{1} "
                  "-z separate-code -z max-page-size=4096",
                  path, id));
}

std::string name_of_sample(const std::string& path, const char* id, const ReadOptions& options = {}) {
  PerfFile file;
  if (id != nullptr) file.build_id(path, id);
  file.map(path, 0x10000, 0x2000);
  file.sample(0x11010, 1);
  return read_bytes(file.file(), options).by_stack().begin()->first;
}

TEST(Binaries, ALocalFileIsUsedOnlyIfItIsKnownToBeTheSame) {
  const Sandbox sandbox;
  make_library(sandbox, "lib.so", "local", kId);
  EXPECT_EQ(name_of_sample(sandbox.path("lib.so"), kId), "local");
  EXPECT_EQ(name_of_sample(sandbox.path("lib.so"), kOtherId), "lib.so+0x1010");
  EXPECT_EQ(name_of_sample(sandbox.path("lib.so"), kOtherId, {.sysroot = "/"}), "lib.so+0x1010");
  EXPECT_EQ(name_of_sample(sandbox.path("lib.so"), nullptr), "lib.so+0x1010");
  EXPECT_EQ(name_of_sample(sandbox.path("lib.so"), nullptr, {.sysroot = "/"}), "local");
}

TEST(Binaries, OneThatWasOverwrittenAfterTheRecordingGivesNoNames) {
  const Sandbox sandbox;
  sandbox.output(R"(for name in right wrong; do
      echo "void $name() { for (volatile long i = 0; i < 100000000; ++i) {} } int main() { $name(); }" |
        gcc -o $name -x c -
    done; cp right app)");
  const Outcome recorded = sandbox.run("perf record -q -B -N -e cpu-clock:u ./app");
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record here: " << recorded.err;
  EXPECT_THAT(sandbox.output("sleep 0.05; ln app link; stipple export --to folded perf.data"), HasSubstr("app;right "));
  EXPECT_THAT(sandbox.output("sleep 0.05; cp wrong app; stipple export --to folded perf.data"),
              testing::AllOf(HasSubstr("app;app+0x"), testing::Not(HasSubstr("wrong"))));
}

TEST(Binaries, AreFoundBySysrootByNameAndByBuildId) {
  const Sandbox sandbox;
  make_library(sandbox, "root/opt/lib.so", "in_sysroot", kId);
  make_library(sandbox, "named/lib.so", "by_name", kId);
  make_library(sandbox, "ids/lib.so", "another_build", kOtherId);
  make_library(sandbox, std::string("ids/.build-id/00/") + (kId + 2), "by_id", kId);
  EXPECT_EQ(name_of_sample("/opt/lib.so", kId, {.sysroot = sandbox.path("root")}), "in_sysroot");
  EXPECT_EQ(name_of_sample("/opt/lib.so", kId, {.debug_directories = {sandbox.path("named")}}), "by_name");
  EXPECT_EQ(name_of_sample("/opt/lib.so", kId, {.debug_directories = {sandbox.path("ids")}}), "by_id");
  EXPECT_THROW(name_of_sample("/opt/lib.so", kId, {.sysroot = sandbox.path("nowhere")}), Error);
}

Counts kernel_names(const ReadOptions& options) {
  PerfFile file;
  file.build_id("[kernel.kallsyms]", kId, kKernel);
  file.map("[kernel.kallsyms]_text", kText, 0x100000, 0, kKernel, kText);
  file.map("/lib/modules/my-fs.ko", kText + 0x200000, 0x1000, 0, kKernel);
  file.sample(kText + 0x10, 1, "", kKernel);
  file.sample(kText + 0x200010, 2, "", kKernel);
  return read_bytes(file.file(), options).by_stack();
}

TEST(Kernel, ACompressedListIsRefusedByName) {
  const Sandbox sandbox;
  sandbox.output("echo ffff800012000000 T _text | gzip >list");
  EXPECT_THAT([&] { kernel_names({.kallsyms = sandbox.path("list")}); },
              testing::ThrowsMessage<Error>(HasSubstr("is compressed")));
}

TEST(Kernel, AListFromAnotherBootNamesTheKernelButNotItsModules) {
  const Sandbox sandbox;
  const auto list = [&](uint64_t text) {
    return sandbox.write(
        "kallsyms",
        fmt::format("\xef\xbb\xbf{0:x} T _text\r\n{0:x} T start\r\n\r\n{1:x} T _etext\r\n{2:x} t mount\t[my_fs]", text,
                    text + 0x100, kText + 0x200000));
  };
  EXPECT_EQ(kernel_names({.kallsyms = list(kText)}), (Counts{{"start", 1}, {"mount", 1}}));
  EXPECT_EQ(kernel_names({.kallsyms = list(kText - 0x400000)}),
            (Counts{{"start", 1}, {"my-fs.ko+0xffff800012200010", 1}}));
  EXPECT_THROW(kernel_names({.kallsyms = sandbox.write("hidden", "0000000000000000 T _text\n")}), Error);
}

TEST(Kernel, ItsFilesNameItWhereverItWasLoaded) {
  const Sandbox sandbox;
  make_library(sandbox, "wrong/vmlinux", "wrong", kOtherId);
  make_library(sandbox, "right/vmlinux", "start", kId);
  make_library(sandbox, "unused.so", "mount", kOtherId);
  sandbox.output("cp f.o right/my-fs.ko");
  EXPECT_EQ(kernel_names({.debug_directories = {sandbox.path("wrong"), sandbox.path("right")}}),
            (Counts{{"start", 1}, {"mount", 1}}));
}

class RecordedHere : public testing::TestWithParam<const char*> {};

TEST_P(RecordedHere, StacksAreWholeAndNoSampleIsMissing) {
  const Sandbox sandbox;
  const Outcome recorded = sandbox.run(fmt::format(
      "record() {{ HOME=$PWD perf record -q -e cpu-clock:u -F 999 --call-graph dwarf \"$@\" -- deep 4 0.2; }}\n{}",
      GetParam()));
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record this here: " << recorded.err;
  const LoadedProfile loaded = LoadedProfile::read(sandbox.path("out"));
  const std::string theirs = sandbox.output("perf script -G -F tid -i out | wc -l");
  EXPECT_EQ(loaded.sample_count(), std::stoul(theirs));
  uint64_t whole = 0;
  for (const auto& [stack, count] : loaded.by_stack()) whole += stack.starts_with("_start;") ? count : 0;
  EXPECT_GT(whole, loaded.sample_count() * 8 / 10);
  EXPECT_THAT(loaded.by_stack(), Contains(Key(HasSubstr(";main;"))));
}

INSTANTIATE_TEST_SUITE_P(Forms, RecordedHere,
                         testing::Values("record -o out", "record -z -o out", "record --threads -o out",
                                         "record -o - > out"));

}  // namespace
}  // namespace stipple::test
