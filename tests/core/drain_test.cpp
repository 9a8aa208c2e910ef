#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <random>

#include "base/clock.h"
#include "base/file.h"
#include "capture/process_memory.h"
#include "capture/ring_drain.h"
#include "capture/sample_fields.h"

namespace stipple {
namespace {

constexpr uint64_t kWindow = 8192;
constexpr uint64_t kStackPointer = 0x7000;
constexpr int kRegisters = std::popcount(kUserRegisters);

RecordLayouts live_layouts() {
  RecordLayouts layouts;
  layouts.add(
      {.sample_type = kLiveFields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, .user_registers = kUserRegisters});
  return layouts;
}

// Plays the kernel's part for one CPU.
struct FakeCpu {
  void write_sample(uint64_t time, const std::string& stack, uint16_t mode = PERF_RECORD_MISC_USER) {
    ByteWriter record;
    record.u32(PERF_RECORD_SAMPLE);
    record.u16(mode);
    record.u16(72 + 8 * kRegisters + kWindow);
    for (const uint64_t word : {uint64_t{1}, uint64_t{0x400000}, uint64_t{7}, time, uint64_t{0}}) record.u64(word);
    record.u64(PERF_SAMPLE_REGS_ABI_64);
    for (int i = 0; i < kRegisters; ++i) record.u64(kStackPointer);
    record.u64(kWindow);
    record.bytes(as_bytes(stack));
    record.zeros(kWindow - stack.size());
    record.u64(stack.size());
    for (const uint8_t byte : record.view()) data[control.data_head++ % data.size()] = byte;
  }

  perf_event_mmap_page control{};
  std::vector<uint8_t> data = std::vector<uint8_t>(32 << 10);
};

std::vector<std::string> stacks_in(RecordQueue& queue, const RecordLayout& layout) {
  std::vector<RecordBatch> batches;
  queue.hand_over();
  EXPECT_TRUE(queue.exchange(batches));
  std::vector<std::string> stacks;
  for (const RecordBatch& batch : batches) {
    batch.for_each([&](Bytes record, Bytes /*next*/) {
      ByteReader body = ByteReader(record, std::endian::native).at(kRecordHeaderSize);
      SampleFields fields;
      fields.read_head(body, layout);
      fields.read_tail(body, layout);
      stacks.emplace_back(as_text(fields.stack));
    });
  }
  return stacks;
}

TEST(Drain, OnlyARingThatWasNearlyFullAtItsLastWriteMayHideLosses) {
  RecordLayouts layouts = live_layouts();
  FakeCpu cpu;
  cpu.data.resize(256 << 10);
  RingDrain drain({Ring(cpu.control, cpu.data)}, layouts);
  RecordQueue queue;
  uint64_t time = 0;
  const auto hides_losses_after = [&](int samples) {
    for (int i = 0; i < samples; ++i) cpu.write_sample(++time, "a stack.");
    drain.drain(queue, true);
    return drain.may_hide_losses();
  };
  EXPECT_FALSE(hides_losses_after(0));
  EXPECT_FALSE(hides_losses_after(20));
  EXPECT_TRUE(hides_losses_after(25));  // A sample of 64 KiB would not have fitted behind these.
  EXPECT_TRUE(hides_losses_after(0));
  EXPECT_FALSE(hides_losses_after(1));
}

class Helpers : public ::testing::TestWithParam<int> {};

TEST_P(Helpers, EveryStackArrivesWholeAndInOrder) {
  RecordLayouts layouts = live_layouts();
  std::deque<FakeCpu> cpus(64);
  std::vector<Ring> rings;
  rings.reserve(cpus.size());
  for (FakeCpu& cpu : cpus) rings.emplace_back(cpu.control, cpu.data);
  RingDrain drain(std::move(rings), layouts);
  for (int i = 0; i < GetParam(); ++i) ASSERT_TRUE(drain.crew().add_helper());

  std::minstd_rand random(GetParam() + 1);
  RecordQueue queue;
  uint64_t time = 0;
  // Each ring wraps within the second round.
  for (int round = 0; round < 5; ++round) {
    std::vector<std::string> written;
    for (size_t i = 0; i < 3 * cpus.size(); ++i) {
      written.push_back(std::to_string(++time) + std::string(random() % 1000 * 8, static_cast<char>('a' + i % 26)));
      cpus[i % cpus.size()].write_sample(time, written.back());
    }
    EXPECT_FALSE(drain.drain(queue, true).queue_full);
    for (const FakeCpu& cpu : cpus) EXPECT_EQ(cpu.control.data_tail, cpu.control.data_head);
    EXPECT_TRUE(stacks_in(queue, layouts[0]) == written) << "in round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(RingDrain, Helpers, ::testing::Values(0, 1, 3));

TEST(RingDrain, AnEmptyStackIsUrgentUnlessTheKernelRuns) {
  const RecordLayouts layouts = live_layouts();
  FakeCpu cpu;
  RingDrain drain({Ring(cpu.control, cpu.data)}, layouts);
  RecordQueue queue;
  cpu.write_sample(1, "", PERF_RECORD_MISC_KERNEL);
  EXPECT_FALSE(drain.drain(queue, true).urgent);
  cpu.write_sample(2, "");
  EXPECT_TRUE(drain.drain(queue, true).urgent);
}

TEST(RingDrain, AStackEndsInItsAuxiliaryVectorOrElseIsUrgentOnce) {
  const auto stack_with = [](uint64_t random_bytes) {
    ByteWriter stack;
    stack.zeros(800);
    for (const uint64_t word : std::array<uint64_t, 6>{AT_RANDOM, random_bytes, AT_HWCAP2, 2, AT_EXECFN, 0x8000}) {
      stack.u64(word);
    }
    stack.zeros(4096 - stack.size());
    return std::string(as_text(stack.view()));
  };
  const std::string first = stack_with(kStackPointer + 900);
  const std::string other = stack_with(0x123456);
  RecordLayouts layouts = live_layouts();
  FakeCpu cpu;
  RingDrain drain({Ring(cpu.control, cpu.data)}, layouts);
  RecordQueue queue;
  std::vector<bool> urgent;
  for (const std::string& stack : {first, first, other, other, first}) {
    cpu.write_sample(urgent.size() + 1, stack);
    urgent.push_back(drain.drain(queue, true).urgent);
  }
  EXPECT_THAT(urgent, ::testing::ElementsAre(false, false, true, false, false));
  const std::string kept = first.substr(0, 880);
  EXPECT_TRUE(stacks_in(queue, layouts[0]) == std::vector({kept, kept, other, other, kept}));
}

ByteWriter map_record(uint64_t inode, std::string_view path) {
  ByteWriter record;
  record.u64(PERF_RECORD_MMAP2);
  record.zeros(40);
  record.u64(inode);
  record.zeros(16);
  record.bytes(as_bytes(path));
  record.zeros(8);
  return record;
}

TEST(Haste, AFileIsUrgentOnceASecondAndGeneratedCodeAlways) {
  Haste haste;
  EXPECT_TRUE(haste.maps_new_code(map_record(1, "/bin/sh").view(), 1));
  EXPECT_FALSE(haste.maps_new_code(map_record(1, "/bin/sh").view(), 2));
  EXPECT_TRUE(haste.maps_new_code(map_record(2, "/bin/sh").view(), 3));
  EXPECT_TRUE(haste.maps_new_code(map_record(1, "/bin/sh").view(), kSecond));
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(haste.maps_new_code(map_record(0, "//anon").view(), kSecond));
}

TEST(ProcessMemory, AReadEndsAtTheFirstPageThatIsNotThere) {
  const size_t page = getpagesize();
  const MappedMemory memory(2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  ASSERT_EQ(mprotect(memory.bytes().data() + page, page, PROT_NONE), 0);
  const auto start = reinterpret_cast<uint64_t>(memory.bytes().data());
  std::vector<uint8_t> out(page);
  if (read_process_memory(getpid(), start, out) < 0) GTEST_SKIP() << "this kernel refuses process_vm_readv";
  EXPECT_EQ(read_process_memory(getpid(), start + page - 24, out), 24);
  EXPECT_EQ(read_process_memory(getpid(), start + page, out), -1);
}

}  // namespace
}  // namespace stipple
