// Files that are built here: every form and every kind of sample.
#include <gmock/gmock.h>

#include "model/details.h"
#include "perf_data/builder.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

void expect_two_libraries(const LoadedProfile& loaded) {
  EXPECT_EQ(loaded.by_stack(), (Counts{{"old+0x20;old+0x10", 1}, {"new+0x30", 1}}));
  EXPECT_EQ(loaded.by_event(), (Counts{{"cpu-clock", 1}, {"page-faults", 1}}));
  EXPECT_EQ(loaded.profile.origin.fact("architecture"), "s390x");
  EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], 0U);
}

TEST(Forms, AllGiveTheSameProfile) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const size_t attribute_size : {64, 128, 200}) {
      for (const uint32_t compression : {0, 81, 83}) {
        PerfFile file = two_libraries(order);
        file.attribute_size = attribute_size;
        file.long_size = attribute_size == 64 ? 4 : 8;
        if (compression != 0) file.compress(compression, 13);
        expect_two_libraries(read_bytes(file.file()));
        expect_two_libraries(read_bytes(file.pipe()));
        expect_two_libraries(read_bytes("PERFFILE" + file.file().substr(8)));
      }
    }
  }
}

TEST(Forms, GzipAndStandardInputChangeNothing) {
  const Sandbox sandbox;
  sandbox.write("a", two_libraries().file());
  const std::string plain = sandbox.output("stipple export --to folded a");
  EXPECT_THAT(plain, HasSubstr("old+0x20;old+0x10 1"));
  EXPECT_EQ(sandbox.output("gzip < a | stipple export --to folded -"), plain);
}

TEST(Forms, TheFilesOfADirectoryAreMergedByTime) {
  const Sandbox sandbox;
  PerfFile head, first, second;
  head.features[24] = head.number(1);
  head.map("/none/old", 0x1000, 0x1000);
  first.sample(0x1010, 10);
  first.sample(0x1030, 30);
  second.map("/none/new", 0x1000, 0x1000, 20);
  second.compress(81, 100);
  const std::string path = sandbox.write("d/data", head.file());
  sandbox.write("d/data.0", first.records);
  sandbox.write("d/data.1", second.records);
  sandbox.write("d/data.2", "");
  EXPECT_EQ(LoadedProfile::read(sandbox.path("d")).by_stack(), (Counts{{"old+0x10", 1}, {"new+0x30", 1}}));
  EXPECT_THAT(LoadedProfile::read(path).profile.quality.notes(), Contains(HasSubstr("name their directory")));
}

TEST(Forms, ADirectoryMayBringItsKernelsSymbols) {
  const Sandbox sandbox;
  PerfFile file;
  file.sample(0x9010, 10, "", kKernel);
  sandbox.write("d/data", file.file());
  sandbox.write("d/kcore_dir/kallsyms", "9000 T schedule\n");
  EXPECT_EQ(LoadedProfile::read(sandbox.path("d")).by_stack(), (Counts{{"schedule", 1}}));
}

TEST(Forms, SimpleperfsRecordsBringSymbolsAlsoWhenSplit) {
  PerfFile file, whole;
  whole.record(32769, 0, whole.number(16, 4) + "9000 T schedule\n");
  file.record(32772, 0, whole.records.substr(0, 11));
  file.record(32772, 0, whole.records.substr(11));
  file.record(32773, 0, "");
  file.map("/none/a", 0x1000, 0x1000);
  file.record(32770, 0, file.words({2, 7, 0x400000}) + std::string("/none/a", 8));
  file.record(32771, 0, file.words({0x400010, 4, 7}) + std::string("work\0\0\0", 8));
  file.sample(0x9010, 10, "", kKernel);
  file.sample(0x1013, 20);
  file.sample(0x1014, 30);
  EXPECT_EQ(read_bytes(file.file()).by_stack(), (Counts{{"schedule", 1}, {"work", 1}, {"a+0x14", 1}}));
}

TEST(Samples, ALeaderSamplesEachCounterByItsGrowth) {
  PerfFile file;
  const EventSpec leader{.fields = PERF_SAMPLE_READ, .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID};
  file.events = {leader, leader};
  file.events[1].config = PERF_COUNT_SW_PAGE_FAULTS;
  file.sample(1, 10, file.words({2, 1000, 1, 7, 2}));
  file.sample(1, 20, file.words({2, 2100, 1, 7, 2}));
  file.sample(1, 30, file.words({2, 3000, 1, 9, 2}));
  std::vector<Words> periods(2);
  for (const LoadedProfile loaded = read_bytes(file.file()); const Sample& sample : loaded.samples) {
    periods[index_of(sample.event)].push_back(sample.period);
  }
  EXPECT_THAT(periods, ElementsAre(Words{1000, 1100, 900}, Words{7, 2}));
}

TEST(Samples, LbrCallsAreTheStackAndAFullRecordIsMarkedCut) {
  PerfFile file;
  file.events = {{.fields = PERF_SAMPLE_BRANCH_STACK, .branch_type = PERF_SAMPLE_BRANCH_CALL_STACK}};
  file.features[28] = file.number(1, 4) + file.text("branches") + file.text("2");
  file.map("/none/a", 0x1000, 0x1000);
  file.sample(0x1310, 10, file.words({1, 0x1220, 0x1300, 0}));
  file.sample(0x1310, 20, file.words({2, 0x1220, 0x1300, 0, 0x1120, 0x1200, 0}));
  EXPECT_EQ(read_bytes(file.file()).by_stack(),
            (Counts{{"a+0x220;a+0x310", 1}, {"[truncated];a+0x120;a+0x220;a+0x310", 1}}));
}

TEST(Samples, DeferredUserFramesJoinTheirSample) {
  PerfFile file;
  file.events = {{.fields = PERF_SAMPLE_CALLCHAIN, .flags = {38}}};
  file.map("/none/a", 0x1000, 0x1000);
  for (const uint64_t cookie : {7, 7, 8}) {
    file.sample(0x9000, 10, file.words({4, PERF_CONTEXT_KERNEL, 0x9000, -uint64_t{640}, cookie}), kKernel);
  }
  file.kernel_record(22, kUser, file.words({7, 2, 0x1010, 0x1021}), 20);
  const LoadedProfile loaded = read_bytes(file.file());
  EXPECT_EQ(loaded.by_stack(),
            (Counts{{"a+0x20;a+0x10;[kernel.kallsyms]+0x9000", 2}, {"[kernel.kallsyms]+0x9000", 1}}));
  EXPECT_THAT(loaded.profile.quality.notes(), Contains("The user frames of 1 sample never came."));
}

TEST(Samples, BranchFlagsMeanTheSameInBothByteOrders) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    PerfFile file(order);
    file.events = {{.fields = PERF_SAMPLE_BRANCH_STACK}};
    file.sample(
        1, 10,
        file.words({1, 5, 6, order == std::endian::big ? uint64_t{1} << 63 | uint64_t{300} << 44 : 1 | 300 << 4}));
    const LoadedProfile loaded = read_bytes(file.file());
    Details details;
    details.decode(loaded.samples.at(0).payload);
    EXPECT_THAT(details.branches, ElementsAre(Branch{5, 6, Branch::kMispredicted | 300 << 4}));
  }
}

TEST(Samples, LossesThatPerfTellsTwiceCountOnce) {
  PerfFile file;
  file.events = {{.read_format = PERF_FORMAT_LOST}};
  file.sample(1, 10);
  file.kernel_record(PERF_RECORD_LOST, 0, file.words({1, 40}), 20);
  file.kernel_record(PERF_RECORD_LOST_SAMPLES, 0, file.words({3}), 30);
  file.kernel_record(PERF_RECORD_LOST_SAMPLES, 0, file.words({45}), 0);
  const LoadedProfile loaded = read_bytes(file.file());
  EXPECT_EQ(loaded.profile.quality[Counter::kLostByProducer], 45U);
  EXPECT_EQ(loaded.profile.quality[Counter::kLostByHardware], 3U);
}

TEST(Samples, IbsRegistersAreDecodedForTheRecordedProcessor) {
  PerfFile file;
  file.events = {{.type = 11, .config = 0, .fields = PERF_SAMPLE_RAW}};
  file.features[9] = file.text("AuthenticAMD,25,1,1");
  file.features[16] = file.number(1, 4) + file.number(11, 4) + file.text("ibs_op");
  // A valid op: a load that missed for 200 cycles, with its address.
  const uint64_t data3 = 1 | 1 << 7 | 1 << 17 | uint64_t{200} << 32;
  file.sample(0x1010, 10,
              file.number(60, 4) + file.number(0x1f, 4) + file.words({3 << 17, 0x1010, 0, 0, data3, 0x7000, 0}));
  const LoadedProfile loaded = read_bytes(file.file());
  Details details;
  details.decode(loaded.samples.at(0).payload);
  ASSERT_TRUE(details.ibs.has_value());
  EXPECT_EQ(details.ibs->family, 25U);
  EXPECT_EQ(details.data_address, 0x7000U);
  EXPECT_EQ(details.weight, 200U);
}

TEST(Samples, S390BlocksBecomeSamplesAtTheirOwnTime) {
  PerfFile file(std::endian::big);
  file.events = {{.type = PERF_TYPE_RAW, .config = 0xbd000}};
  file.record(70, 0, file.number(5, 4) + file.number(0, 4));
  file.map("/none/old", 0x1000, 0x1000);
  file.kernel_record(
      PERF_RECORD_FORK, 0,
      file.number(kPid, 4) + file.number(kPid, 4) + file.number(101, 4) + file.number(kPid, 4) + file.number(5), 5);
  file.map("/none/new", 0x1000, 0x1000, 2000);
  for (int i = 0; i < 3; ++i) file.round();
  constexpr uint64_t kBasic = uint64_t{1} << 48 | 1 << 30;
  std::string block = file.words(
      {kBasic | uint64_t{1} << 35, 0x1010, 0, 101, kBasic, 0xc2f1bc, 0, 101, kBasic | uint64_t{1} << 36, 0, 0, 0});
  block.resize(4032);
  block += file.words({32 << 16, 6, 4096, 0, 0, 0, uint64_t{1} << 63, 0});
  file.record(71, 0, file.words({4096, 0, 0, 0}) + file.number(4, 4) + file.number(0, 4));
  file.records += block;
  const LoadedProfile loaded = read_bytes(file.file());
  EXPECT_EQ(loaded.by_stack(), (Counts{{"old+0x10", 1}, {"[kernel.kallsyms]+0xc2f1bc", 1}}));
  EXPECT_EQ(loaded.samples.at(0).time, 1000U);
  EXPECT_EQ(loaded.samples.at(0).cpu, 4U);
  EXPECT_EQ(loaded.profile.quality[Counter::kLostByHardware], 6U);
  EXPECT_THAT(loaded.profile.quality.notes(), Contains(HasSubstr("waiting 1 time")));
}

}  // namespace
}  // namespace stipple::test
