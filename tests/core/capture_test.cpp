#include <gmock/gmock.h>

#include "capture/cgroup.h"
#include "capture/ring_merge.h"
#include "capture/ring_sizes.h"
#include "resolve/address_space.h"

namespace stipple {
namespace {

using ::testing::ElementsAre;

// Plays the kernel's part in a ring that is small enough for records to wrap.
struct FakeRing {
  void write_sample(uint64_t time) {
    ByteWriter record;
    record.u32(PERF_RECORD_SAMPLE);
    record.u16(0);
    record.u16(48);
    for (const uint64_t word : {uint64_t{1}, uint64_t{0x400000}, uint64_t{7}, time, uint64_t{0}}) record.u64(word);
    for (const uint8_t byte : record.view()) data[control.data_head++ % data.size()] = byte;
  }

  perf_event_mmap_page control{};
  std::array<uint8_t, 256> data{};
};

TEST(RingMerge, TakesRecordsInTimeOrderAcrossTheWrapAndFreesTheirRoom) {
  std::array<FakeRing, 2> kernel;
  std::vector<Ring> rings{{kernel[0].control, kernel[0].data}, {kernel[1].control, kernel[1].data}};
  for (uint64_t base = 0; base < 100; base += 10) {
    for (const uint64_t time : {1, 4, 5}) kernel[0].write_sample(base + time);
    for (const uint64_t time : {2, 3, 6}) kernel[1].write_sample(base + time);
    std::vector<uint64_t> times;
    merge_rings(rings, false, [&](const Ring& ring) { return times.emplace_back(ring.time() - base) != 0; });
    EXPECT_THAT(times, ElementsAre(1, 2, 3, 4, 5, 6));
    for (Ring& ring : rings) ring.release();
    for (const FakeRing& ring : kernel) EXPECT_EQ(ring.control.data_tail, ring.control.data_head);
  }
}

TEST(RingMerge, ARefusedRecordStaysInItsRing) {
  FakeRing kernel;
  std::vector<Ring> rings{{kernel.control, kernel.data}};
  for (const uint64_t time : {1, 2}) kernel.write_sample(time);
  merge_rings(rings, false, [](const Ring& ring) { return ring.time() < 2; });
  EXPECT_EQ(rings[0].time(), 2);
}

TEST(RingSizes, TheWindowShrinksOnlyWhenTheRingWouldHoldTooLittleTime) {
  EXPECT_EQ(RingSizes::within(512 << 10, 999).window, kFullWindow);
  const RingSizes fast = RingSizes::within(512 << 10, 10'000);
  EXPECT_LT(fast.window, 8192);
  EXPECT_EQ(fast.window % 8, 0);
  EXPECT_LE(RingSizes::wanted(999, 256).ring * 256, 256 << 20);
}

TEST(RingSizes, AtTenThousandHertzTheReaderMayWakeEightyMillisecondsLate) {
  const RingSizes sizes = RingSizes::wanted(10'000, 2);
  EXPECT_EQ(sizes.window, kFullWindow);
  EXPECT_GE((sizes.ring - sizes.watermark) / sizes.window, 800);
}

TEST(Cgroups, TheHierarchyIsTheOneThatHasPerfEvents) {
  const std::string unified = "30 1 0:26 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw\n";
  const std::string old = "31 1 0:27 /box /sys/fs/cgroup/perf_event rw shared:5 - cgroup cgroup rw,perf_event\n";
  EXPECT_EQ(CgroupHierarchy::parse(unified, "0::/user.slice\n")->own_directory, "/sys/fs/cgroup/unified/user.slice");
  EXPECT_EQ(CgroupHierarchy::parse(unified + old, "3:perf_event:/box/job\n0::/\n")->own_directory,
            "/sys/fs/cgroup/perf_event/job");
  EXPECT_FALSE(CgroupHierarchy::parse(old, "3:perf_event:/boxer\n"));
  EXPECT_FALSE(CgroupHierarchy::parse("", "0::/\n"));
}

TEST(AddressSpace, ANewMappingSplitsTheOneThatItCovers) {
  AddressSpace space;
  space.map({RuntimeAddress(0x1000), RuntimeAddress(0x4000), FileOffset(0x10000)});
  space.map({RuntimeAddress(0x2000), RuntimeAddress(0x3000), FileOffset(0x50000)});
  const auto offset = [&](uint64_t address) {
    const Mapping* mapping = space.find(RuntimeAddress(address));
    return mapping != nullptr ? mapping->offset_of(RuntimeAddress(address)).value : 0;
  };
  EXPECT_THAT((std::vector{offset(0xfff), offset(0x1fff), offset(0x2000), offset(0x3000), offset(0x4000)}),
              ElementsAre(0, 0x10fff, 0x50000, 0x12000, 0));
}

}  // namespace
}  // namespace stipple
