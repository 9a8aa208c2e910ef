#include <gmock/gmock.h>
#include <zlib.h>

#include <random>

#include "base/error.h"
#include "formats/stipple/writer.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

constexpr size_t kFileHeaderSize = 12;

std::string describe(const LoadedProfile& loaded, const Sample& sample) {
  return fmt::format("{} {} {} {} {} {} {} {}", sample.time, sample.period, sample.count, sample.cpu,
                     index_of(sample.event), index_of(sample.thread), loaded.text_of(sample.stack),
                     to_hex(sample.payload));
}

std::vector<std::string> describe(const LoadedProfile& loaded) {
  std::vector<std::string> lines;
  lines.reserve(loaded.samples.size());
  for (const Sample& sample : loaded.samples) lines.push_back(describe(loaded, sample));
  return lines;
}

// Writes a random profile as the recorder does, with tables that grow between checkpoints.
LoadedProfile write_random(const std::string& path, unsigned seed, int samples) {
  std::mt19937_64 random(seed);
  const auto number = [&] { return random() >> random() % 64; };
  LoadedProfile made;
  Profile& profile = made.profile;
  profile.origin = {number(), number(), number(), {{"target", "a \xff\n b"}}};
  profile.append(Event{"cpu-clock", "nanoseconds", 999});
  profile.append(Event{"faults"});
  Output output = Output::create(path);
  StippleWriter writer(profile, output);
  for (int i = 0; i < samples; ++i) {
    std::vector<FrameId> frames(random() % 6);
    for (FrameId& frame : frames) {
      const ModuleId module = profile.intern(Module{ModuleKind::kUser, fmt::format("/lib/{}", random() % 3), "ab12"});
      const uint64_t start = random() % 5 * 0x100;
      const bool named = random() % 3 != 0;
      const std::string name = named ? fmt::format("f{}", start) : placeholder_name(profile[module], start + 0x400000);
      const FunctionId function = profile.intern(Function{module, name, FileOffset(start), named, start == 0, "a.c"});
      frame = profile.intern(Frame{function, FileOffset(random() % 3 * 0x80), static_cast<uint32_t>(random() % 2)});
    }
    const std::string payload(random() % 3, 'x');
    const auto pid = static_cast<int32_t>(random() % 4) - 1;
    made.add({number(), number(), random() % 3 + 1, profile.intern_stack(frames),
              profile.intern(Thread{pid, pid * 2, "worker", "server"}), static_cast<EventId>(random() % 2),
              static_cast<uint32_t>(number()), as_bytes(payload)});
    writer.add(made.samples.back());
    if (random() % 10 != 0) continue;
    ++profile.quality[Counter::kLostRingFull];
    profile.quality.note(fmt::format("Note {}.", random() % 3));
    writer.checkpoint();
  }
  writer.finish();
  output.flush();
  return made;
}

TEST(FileFormat, KeepsEveryFieldOfEveryRow) {
  const Sandbox sandbox;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const LoadedProfile made = write_random(sandbox.path("file"), seed, 200);
    const LoadedProfile read = LoadedProfile::read(sandbox.path("file"));
    EXPECT_EQ(describe(read), describe(made));
    EXPECT_THAT(read.profile.modules(), ElementsAreArray(made.profile.modules()));
    EXPECT_THAT(read.profile.functions(), ElementsAreArray(made.profile.functions()));
    EXPECT_THAT(read.profile.frames(), ElementsAreArray(made.profile.frames()));
    EXPECT_THAT(read.profile.threads(), ElementsAreArray(made.profile.threads()));
    EXPECT_THAT(read.profile.events(), ElementsAreArray(made.profile.events()));
    EXPECT_EQ(read.profile.origin, made.profile.origin);
    EXPECT_EQ(read.profile.quality, made.profile.quality);
  }
}

TEST(FileFormat, ASecondProfileInTheFileIsNotPassedOverSilently) {
  const Sandbox sandbox;
  const auto whole = describe(write_random(sandbox.path("file"), 1, 30));
  const std::string bytes = sandbox.read("file");
  const LoadedProfile read = LoadedProfile::read(sandbox.write("joined", bytes + bytes));
  EXPECT_EQ(describe(read), whole);
  EXPECT_THAT(read.profile.quality.notes().back(), HasSubstr(fmt::format("at offset {}: more follows", bytes.size())));
}

// Whether a damaged copy of `whole` gives an error, or else its first samples and a note.
void expect_prefix(const std::string& path, const std::vector<std::string>& whole, size_t& longest) {
  try {
    const LoadedProfile read = LoadedProfile::read(path);
    const auto samples = describe(read);
    ASSERT_LE(samples.size(), whole.size());
    EXPECT_TRUE(std::equal(samples.begin(), samples.end(), whole.begin()));
    EXPECT_THAT(read.profile.quality.notes(), ::testing::Contains(HasSubstr("at offset")));
    EXPECT_GE(samples.size(), std::exchange(longest, samples.size()));
  } catch (const Error& error) {
    EXPECT_EQ(longest, 0) << error.what();
  }
}

TEST(FileFormat, AnyCutOrFlippedBitYieldsAllThatCameBefore) {
  const Sandbox sandbox;
  const auto whole = describe(write_random(sandbox.path("file"), 1, 30));
  const std::string bytes = sandbox.read("file");
  size_t before_cut = 0;
  size_t before_flip = 0;
  for (size_t place = kFileHeaderSize; place < bytes.size(); place += 11) {
    expect_prefix(sandbox.write("cut", bytes.substr(0, place)), whole, before_cut);
    std::string flipped = bytes;
    flipped[place] ^= 0x10;
    expect_prefix(sandbox.write("flipped", flipped), whole, before_flip);
  }
  EXPECT_EQ(before_cut, whole.size());
  EXPECT_EQ(before_flip, whole.size());
}

TEST(FileFormat, BlocksOfUnknownKindsAreSkipped) {
  const Sandbox sandbox;
  const auto whole = describe(write_random(sandbox.path("file"), 2, 30));
  const std::string_view contents = "from a later release";
  ByteWriter block;
  block.u16(999);
  block.u16(0);
  block.u32(static_cast<uint32_t>(contents.size()));
  block.u32(static_cast<uint32_t>(contents.size()));
  const uLong header_sum = crc32_z(0, block.view().data(), block.size());
  block.u32(static_cast<uint32_t>(crc32_z(header_sum, as_bytes(contents).data(), contents.size())));
  block.bytes(as_bytes(contents));
  const auto read =
      LoadedProfile::read(sandbox.write("new", sandbox.read("file").insert(kFileHeaderSize, as_text(block.view()))));
  EXPECT_EQ(describe(read), whole);
  EXPECT_EQ(read.profile.quality[Counter::kDamagedParts], 0);
}

TEST(FileFormat, ALaterVersionIsRefusedByItsNumber) {
  const Sandbox sandbox;
  write_random(sandbox.path("file"), 3, 1);
  sandbox.write("file", sandbox.read("file").replace(8, 1, "\x09"));
  EXPECT_THAT(sandbox.run("stipple info file").err, HasSubstr("format version 9"));
}

// Never record this file anew: it stands for those that users keep.
TEST(FileFormat, ARecordingOfVersion1OpensWhole) {
  const Sandbox sandbox;
  EXPECT_EQ(sandbox.output("stipple export --to folded $SOURCE/tests/recordings/version-1.stipple | sort"),
            sandbox.output("sort $SOURCE/tests/recordings/version-1.folded"));
}

}  // namespace
}  // namespace stipple::test
