// Files that are cut, changed or large.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "perf_data/builder.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Damage, AFileCutAnywhereYieldsAllWholeSamplesAndTheOffset) {
  constexpr size_t kSampleSize = 40;
  PerfFile file;
  file.features[3] = file.text("box");
  for (uint64_t time = 1; time <= 3; ++time) file.sample(1, time);
  const std::string whole = file.file();
  for (size_t size = 8; size < whole.size(); size += 3) {
    const size_t samples = std::min<size_t>((size - std::min(size, file.data_offset())) / kSampleSize, 3);
    if (samples == 0) {
      EXPECT_THAT([&] { read_bytes(whole.substr(0, size)); }, ThrowsMessage<Error>(HasSubstr("as perf.data: ")));
      continue;
    }
    const LoadedProfile loaded = read_bytes(whole.substr(0, size));
    EXPECT_EQ(loaded.sample_count(), samples);
    const std::string offset = samples < 3 ? std::to_string(file.data_offset() + samples * kSampleSize) + ":" : "";
    EXPECT_THAT(loaded.profile.quality.notes(), Contains(HasSubstr("damaged at offset " + offset))) << size;
  }
}

TEST(Damage, AKilledRecorderLosesOnlyItsLastRecord) {
  PerfFile file = two_libraries();
  std::string bytes = file.file().substr(0, file.data_offset() + file.records.size() - 3);
  bytes.replace(48, 8, file.number(0));
  const LoadedProfile loaded = read_bytes(bytes);
  EXPECT_EQ(loaded.by_stack(), (Counts{{"old+0x20;old+0x10", 1}, {"new+0x30", 1}}));
  EXPECT_THAT(loaded.profile.quality.notes(), Contains(HasSubstr("did not finish")));
}

TEST(Damage, ASampleThatMakesNoSenseIsCountedAndTheRestAreRead) {
  PerfFile file = two_libraries();
  file.sample(1, 40, file.words({1000}));
  file.sample(1, 50, file.words({0}), kUser, 99);
  file.sample(1, 60, file.words({0}));
  const LoadedProfile loaded = read_bytes(file.file());
  EXPECT_EQ(loaded.sample_count(), 3U);
  EXPECT_EQ(loaded.profile.quality[Counter::kLostUndecodable], 2U);
}

TEST(Damage, NoChangedByteCrashesOrHangs) {
  PerfFile packed = two_libraries();
  packed.compress(83, 100);
  // A file on disk for each change would take most of the time.
  const Descriptor memory(memfd_create("perf.data", MFD_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", memory.get());
  size_t readable = 0;
  for (const std::string& whole : {two_libraries().file(), packed.pipe()}) {
    for (size_t i = 0; i < 2 * whole.size(); ++i) {
      std::string bytes = whole;
      bytes[i / 2] = i % 2 == 0 ? '\xff' : '\0';
      ASSERT_EQ(ftruncate(memory.get(), 0), 0);
      ASSERT_EQ(pwrite(memory.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
      try {
        readable += LoadedProfile::read(path).sample_count() == 2 ? 1 : 0;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr(path));
      }
    }
  }
  EXPECT_GT(readable, 1000U);
}

TEST(Memory, DoesNotGrowWithTheFile) {
  const Sandbox sandbox;
  if (!sandbox.has_program("/usr/bin/time")) GTEST_SKIP() << "GNU time is not installed";
  const auto peak_kib = [&](int copies, bool rounds) {
    // A copy holds 4 MB of samples. Its times repeat those of the last, which is the worst for putting them in order.
    PerfFile file;
    sandbox.write("head", file.pipe());
    for (uint64_t time = 1; time <= 1000; ++time) file.sample(1, time, std::string(4000, '\0'));
    if (rounds) file.round();
    sandbox.write("body", file.records);
    return std::stol(
        sandbox.output(fmt::format("(cat head; for i in $(seq {}); do cat body; done) > big\n"
                                   "/usr/bin/time -f %M stipple info big 2>&1 > /dev/null",
                                   copies)));
  };
  EXPECT_LT(peak_kib(30, true), peak_kib(3, true) + 2048);
  EXPECT_LT(peak_kib(40, false), peak_kib(15, false) + 8192);
}

}  // namespace
}  // namespace stipple::test
