#include "formats/pmclog/splitter.h"
#include "legacy/log_builder.h"
#include "model/details.h"

namespace stipple::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kInKernel = 0;

class EveryProducer : public testing::TestWithParam<Producer> {
 protected:
  uint64_t kernel_start() const { return GetParam().word_size == 4 ? 0xc0400000 : 0xffffffff80200000; }

  Log log_{GetParam()};
};

std::vector<Producer> all_producers() {
  std::vector<Producer> producers;
  for (const uint32_t version : {3, 9, 10}) {
    for (const size_t size : {4, 8}) {
      for (const std::endian order : {std::endian::little, std::endian::big})
        producers.push_back({version, size, order});
    }
  }
  return producers;
}
INSTANTIATE_TEST_SUITE_P(Pmclog, EveryProducer, testing::ValuesIn(all_producers()), testing::PrintToStringParamName());

TEST_P(EveryProducer, ReadsEveryTypeOfRecord) {
  Log& log = log_;
  log.allocate(0x10001).allocate_named("PAGE_FAULT.ALL", false, 7);
  log.record(6, log.u32(Log::kCounter) + log.u32(10) + field("/bin/app", 12));
  log.map_in(-1, kernel_start(), "kernel").map_in(10, 0x200000, "/bin/app");
  if (log.is_old()) {
    log.record(4, log.u32(10) + log.address(0x200010) + log.u32(7) + log.u32(1));
  } else {
    log.record(20, log.u32(10) + log.u32(0) + field("app", 20));
    log.record(18, log.u32(1010) + log.u32(10) + log.u32(0) + log.padding() + field("worker", 20));
    log.sample(10, {0x200010}, 1, 7).record(19, log.u32(1010) + log.padding());
  }
  log.sample(10, {kernel_start() + 0x10, kernel_start() + 0x21, 0x200030, 0x200041}, kInKernel);
  log.count(8, 10, 1ULL << 33).count(8, 10, 5).count(10, 10, 9).record(13, log.u32(42) + log.padding());
  log.record(7, log.u32(Log::kCounter) + log.u32(10)).record(log.is_old() ? 1 : 2, "").record(log.is_old() ? 0 : 1, "");

  const LoadedProfile loaded = log.read();
  EXPECT_EQ(loaded.format, "pmclog");
  EXPECT_EQ(loaded.by_stack(), (Counts{{"app+0x10", 1}, {"app+0x40;app+0x30;kernel+0x20;kernel+0x10", 1}}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"CPU_CLK_UNHALTED_CORE", 1}, {"PAGE_FAULT.ALL", 1}}));
  const Sample& last = loaded.samples.back();
  const Profile& profile = loaded.profile;
  EXPECT_EQ(profile[last.thread], (log.is_old() ? Thread{10, -1, "app", "app"} : Thread{10, 1010, "worker", "app"}));
  EXPECT_EQ(last.cpu, 3);
  EXPECT_EQ(last.period, log.is_old() ? 1 : 20000);
  EXPECT_EQ(last.time - profile.origin.start_time, log.is_old() ? 7 : 5);
  EXPECT_EQ(profile.origin.start_date, log.is_old() ? 1'700'000'000'000'002'000 : 1'700'000'000'000'000'005);
  EXPECT_EQ(profile.origin.fact("count of CPU_CLK_UNHALTED_CORE"), "8589934597");
  EXPECT_EQ(profile.origin.fact("user data records"), "1");
  EXPECT_EQ(profile.quality[Counter::kLostByProducer], 1);
  EXPECT_EQ(profile.quality[Counter::kDamagedParts], 0);
  EXPECT_THAT(profile.quality.notes(), testing::Not(has_note("unknown type")));
}

TEST_P(EveryProducer, MappingsFollowMapsForksExecsAndExits) {
  log_.allocate(0x1000)
      .exec(10, "/bin/sh")
      .map_in(10, 0x50000000, "/lib/libc.so.7")
      .map_in(10, 0x48000000, "/lib/m.so");
  log_.fork(10, 11).map_out(10, 0x50000000, 0x50100000);
  log_.sample(10, {0x50000001}).sample(11, {0x50000002}).sample(11, {0x48000003});
  log_.exec(11, "/bin/ls").sample(11, {0x50000004}).sample(11, {0x200005}).exit(11).sample(11, {0x200006});
  const uint64_t module = kernel_start() + 0x2000000;
  log_.map_in(-1, kernel_start(), "kernel").map_in(-1, module, "zfs.ko").sample(10, {module + 7}, kInKernel);
  log_.map_out(-1, module, module + 0x1000).sample(10, {module + 8}, kInKernel);

  const LoadedProfile loaded = log_.read();
  std::vector<std::string> seen;
  seen.reserve(loaded.samples.size());
  for (const Sample& sample : loaded.samples) {
    seen.push_back(loaded.profile[sample.thread].name + " " + loaded.text_of(sample.stack));
  }
  EXPECT_THAT(seen, ElementsAre("sh [unknown]+0x50000001", "sh libc.so.7+0x2", "sh m.so+0x3", "ls [unknown]+0x50000004",
                                "ls ls+0x200005", "ls [unknown]+0x200006", "sh zfs.ko+0x7",
                                testing::StartsWith("sh [kernel]+0x")));
  EXPECT_EQ(loaded.profile.quality[Counter::kUnnamedUnmapped], 4);
}

TEST_P(EveryProducer, PiecesOfAnySizeGiveTheSameRecords) {
  log_.allocate(0x1000).map_in(1, 0x1000, "/sbin/init").sample(1, {1, 2, 3}).exit(1);
  const auto split = [&](size_t size) {
    std::vector<std::pair<uint64_t, std::string>> records;
    pmclog::Splitter splitter(GetParam().order, log_.is_old() ? 12 : 16);
    for (size_t at = 0; at < log_.bytes.size(); at += size) {
      splitter.feed(as_bytes(log_.bytes.substr(at, size)),
                    [&](uint64_t offset, Bytes record) { records.emplace_back(offset, as_text(record)); });
    }
    splitter.finish();
    return records;
  };
  const auto whole = split(log_.bytes.size());
  ASSERT_EQ(whole.size(), 5);
  for (size_t size = 1; size < log_.bytes.size(); ++size) ASSERT_EQ(split(size), whole) << size;
}

TEST_P(EveryProducer, WordSizeShowsInSamplesAlone) {
  EXPECT_EQ(log_.allocate(0x1000).sample(1, {0x10, 0x21}).sample(1, {0x30}).read().by_stack(),
            (Counts{{"[unknown]+0x20;[unknown]+0x10", 1}, {"[unknown]+0x30", 1}}));
}

TEST(Pmclog, SysrootNamesProgramsLoadersLibrariesKernelAndModules) {
  const Sandbox sandbox;
  link_library(sandbox, "root/libexec/ld-elf.so.1");
  link_library(sandbox, "root/lib/libc.so.7");
  link_program(sandbox, "root/bin/app", "-Wl,--no-as-needed,-I/libexec/ld-elf.so.1 root/lib/libc.so.7");
  link_code(sandbox, "root/bin/pie", "-pie -Wl,-e,first");
  link_program(sandbox, "root/boot/kernel/kernel");
  link_code(sandbox, "root/boot/modules/zfs.ko", "-c");
  constexpr uint64_t kKernel = 0xffffffff80200000;
  constexpr uint64_t kModule = 0xffffffff82000000;
  for (const uint32_t version : {3, 9, 10}) {
    Log log({version});
    log.allocate(0x1000).map_in(-1, kKernel, "kernel").map_in(-1, kModule, "zfs.ko");
    log.exec(1, "/bin/app", version == 10 ? 0x800000000 : 0x800001100).map_in(1, 0x800801000, "/lib/libc.so.7");
    // A return address at the very end of a function belongs to it.
    log.sample(1, {kModule + 0x100, kKernel + 0x1100, 0x800801100, 0x401100, 0x800001200}, kInKernel);
    log.sample(1, {0x800801200});
    if (version == 10) log.exec(2, "/bin/pie", 0, 0x30000000).sample(2, {0x30001100});

    const LoadedProfile loaded = log.read({.sysroot = sandbox.path("root")});
    std::string frames;
    loaded.profile.for_each_frame(loaded.samples[0].stack, [&](FrameId frame) {
      frames +=
          std::string(loaded.profile.module_of(frame).name()) + "!" + loaded.profile.function_of(frame).name + " ";
    });
    EXPECT_EQ(frames, "zfs.ko!second kernel!first libc.so.7!second app!first ld-elf.so.1!second ") << version;
    EXPECT_EQ(loaded.text_of(loaded.samples[1].stack), "[unknown]+0x800801200");
    EXPECT_EQ(loaded.by_stack()["second"], version == 10 ? 1 : 0);
  }
}

TEST(Pmclog, NeverUsesThisMachinesFilesUnasked) {
  const Sandbox sandbox;
  const std::string path = link_library(sandbox, "libc.so.7");
  EXPECT_EQ(Log().allocate(0x1000).map_in(1, 0x8000, path).sample(1, {0x9010}).read().by_stack(),
            (Counts{{"libc.so.7+0x1010", 1}}));
}

TEST(Pmclog, BuffersOfSeveralCpusAreMergedByTime) {
  constexpr uint64_t kSamples = 20000;  // Several stretches' worth.
  Log log;
  log.allocate(0x1000).map_in(1, 0x1000, "/bin/old");
  for (uint64_t i = 0; i < kSamples; ++i) {
    log.clock = 10000 + 10 * i;
    log.sample(1, {0x1010});
  }
  log.record(1, "").clock = 10000 + 10 * 5000 - 1;
  log.exec(1, "/bin/new", 0, 0x1000).sample(1, {0x1010});
  const LoadedProfile loaded = log.read();
  EXPECT_EQ(loaded.by_leaf_module(), (Counts{{"old", 5000}, {"new", kSamples - 5000 + 1}}));
  EXPECT_TRUE(std::ranges::is_sorted(loaded.samples, {}, &Sample::time));
}

TEST(Pmclog, MultipartSamplesCarryIbsRegisters) {
  constexpr uint64_t kLoadWithAddress = 1 | 1 << 17;
  // An unknown part of one word, an op of eight, then the chain.
  const std::vector<uint64_t> words{0x0001'0803'0109, 99, 0, 0x1010, 0, 0, kLoadWithAddress, 0xdada, 0, 0, 0x1010};
  const LoadedProfile loaded = Log().allocate(0x2001, 0, 0x300).sample(1, words, 3, 0x300).read();
  EXPECT_EQ(loaded.by_stack(), (Counts{{"[unknown]+0x1010", 1}}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"ibs_op", 1}}));
  Details details;
  details.decode(loaded.samples[0].payload);
  EXPECT_EQ(details.data_address, 0xdada);
}

TEST(PmclogDamage, ACutAnywhereKeepsWhatCameBefore) {
  const Sandbox sandbox;
  Log log;
  const size_t first_end = log.allocate(0x1000).sample(1, {1}).bytes.size();
  log.sample(1, {2});
  for (size_t size = 4; size < log.bytes.size(); ++size) {
    const std::string path = sandbox.write("log", log.bytes.substr(0, size));
    if (size == 112 || size == 152 || size == first_end) continue;  // Whole, if short, logs.
    if (size < first_end) {
      ASSERT_THAT(read_error(path), HasSubstr(" ends ")) << size;
      continue;
    }
    const LoadedProfile loaded = LoadedProfile::read(path);
    ASSERT_EQ(loaded.sample_count(), 1);
    ASSERT_THAT(loaded.profile.quality.notes(), has_note("offset " + std::to_string(first_end)));
  }
}

TEST(PmclogDamage, BadFramingEndsTheLogAndBadRecordsAreSkipped) {
  const Log good = Log().allocate(0x1000).sample(1, {1});
  const std::string offset = "offset " + std::to_string(good.bytes.size());
  for (const std::string& bad : {good.u32(0xee100000), good.u32(0x12100020), Log().bytes}) {
    Log log = good;
    log.bytes += bad;
    const LoadedProfile loaded = log.sample(1, {2}).read();
    EXPECT_EQ(loaded.sample_count(), 1);
    EXPECT_THAT(loaded.profile.quality.notes(), has_note(offset));
  }
  const LoadedProfile loaded = Log(good).record(16, good.u32(1) + good.u32(1)).record(77, "next").sample(1, {2}).read();
  EXPECT_EQ(loaded.sample_count(), 2);
  EXPECT_EQ(loaded.profile.quality[Counter::kLostUndecodable], 1);
  EXPECT_THAT(loaded.profile.quality.notes(), testing::AllOf(has_note(offset), has_note("1 record of unknown type")));
}

TEST(PmclogDamage, DevelopmentVersionsAreRefused) {
  const Sandbox sandbox;
  EXPECT_THAT(read_error(sandbox.write("log", Log({6}).bytes)), HasSubstr("development snapshot"));
}

}  // namespace
}  // namespace stipple::test
