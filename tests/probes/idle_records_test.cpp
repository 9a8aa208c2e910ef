// What the proof of idleness needs from the rings and the decoder.
#include <gmock/gmock.h>

#include "capture/record_decoder.h"
#include "capture/ring.h"
#include "resolve/live_host.h"
#include "resolve/resolver.h"
#include "support/profiles.h"

namespace stipple::test {
namespace {

struct SwitchRecord {
  perf_event_header header{PERF_RECORD_SWITCH_CPU_WIDE, 0, sizeof(SwitchRecord)};
  std::array<int32_t, 2> other{};
  std::array<int32_t, 2> own{};
  uint64_t time = 0;
  std::array<uint32_t, 2> cpu{};
  uint64_t identifier = 0;
};

struct MockListener : CpuListener {
  MOCK_METHOD(void, on_sample, (const RawSample&), (override));
  MOCK_METHOD(void, on_switch, (uint64_t, uint32_t, int32_t, int32_t), (override));
  MOCK_METHOD(void, on_loss, (), (override));
  MOCK_METHOD(void, on_progress, (uint64_t), (override));
};

TEST(IdleRecords, BothRecordsOfASwitchTellTheSame) {
  LoadedProfile loaded;
  LiveHost host;
  const auto resolver = Resolver::create(host, loaded.profile, loaded);
  const RecordLayouts layouts;
  RecordDecoder decoder(layouts, *resolver);
  MockListener listener;
  decoder.report_to(listener);
  EXPECT_CALL(listener, on_switch(500, 3, 42, 0)).Times(2);
  std::array<SwitchRecord, 2> records{
      {{.own = {42, 43}, .time = 500, .cpu = {3}}, {.other = {42, 43}, .time = 500, .cpu = {3}}}};
  records[0].header.misc = PERF_RECORD_MISC_SWITCH_OUT;
  for (const SwitchRecord& record : records) decoder.decode({reinterpret_cast<const uint8_t*>(&record), sizeof record});
}

TEST(IdleRecords, OnlyTheLastRecordOfAFullRingMayHaveAGapBehindIt) {
  constexpr size_t kRingSize = 4096;
  const std::vector<SwitchRecord> memory(kRingSize / sizeof(SwitchRecord) + 1);
  for (const size_t written : {memory.size() / 2, memory.size() - 1}) {
    perf_event_mmap_page control{};
    control.data_head = written * sizeof(SwitchRecord);
    Ring ring(control, {reinterpret_cast<const uint8_t*>(memory.data()), kRingSize});
    ring.refresh();
    for (size_t read = 1; read <= written; ++read, ring.pop()) {
      EXPECT_EQ(ring.ends_at_overflow(), read == memory.size() - 1) << read;
    }
  }
}

}  // namespace
}  // namespace stipple::test
