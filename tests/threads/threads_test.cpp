// Drives each part that has threads, for the sanitizers to watch. Those slow it down many times, so each test waits
// for what it needs, and nothing here depends on how many samples arrive or when.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstring>

#include "capture/perf_event.h"
#include "capture/record_queue.h"
#include "capture/thread_stopper.h"
#include "top/terminal.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;

TEST(RecordQueue, HandsOverEveryRecordOnceAndInOrder) {
  constexpr uint64_t kRecords = 20'000;
  constexpr size_t kSize = 256;
  RecordQueue queue;
  uint64_t in_order = 0;
  std::thread resolver([&] {
    for (std::vector<RecordBatch> batches; queue.exchange(batches);) {
      for (const RecordBatch& batch : batches) {
        for (ByteReader records(batch.bytes(), std::endian::native); !records.empty();) {
          in_order += records.part(kSize).u64() == in_order ? 1 : 0;
        }
      }
    }
  });
  for (uint64_t number = 0; number < kRecords; ++number) {
    // All of them together are far less than the queue holds.
    std::memcpy(queue.reserve(kSize), &number, sizeof number);
    queue.commit(kSize);
    if (number % 5000 < 100) queue.hand_over();
  }
  queue.close();
  resolver.join();
  EXPECT_EQ(in_order, kRecords);
}

// ./job burns, waits and starts processes until the file `stop` is there. `await` repeats a command until it succeeds.
class Threads : public Terminal {
 protected:
  void SetUp() override {
    if (const KernelSupport support = KernelSupport::probe(); support.refusal != 0) {
      GTEST_SKIP() << support.explain_refusal();
    }
    sandbox.write("job", "#!/bin/sh\nwhile [ -e job -a ! -e stop ]; do shares 0.1; deep 600 0.1; sleep 0.05; done\n");
    sandbox.output("chmod +x job");
  }

  std::string run(std::string_view script) const {
    return sandbox.output(fmt::format(R"(
      trap 'touch stop; kill $(jobs -p) 2>/dev/null || true' EXIT
      has_samples() {{ stipple report "$1" >report 2>&1 && grep -q half report; }}
      {})",
                                      script));
  }

  // Records the job until its samples have reached the file, and checks that the file is then ended as it should be.
  void expect_recording(std::string_view flags) const {
    run(fmt::format(R"(stipple record -F 199 {} -- ./job 2>log & recorder=$!
      await 'has_samples profile.stipple'; touch stop; wait $recorder)",
                    flags));
    expect_whole("profile.stipple");
  }

  void expect_whole(std::string_view path) const {
    EXPECT_THAT(sandbox.output(fmt::format("stipple report {}", path)),
                testing::AllOf(HasSubstr("half"), testing::Not(HasSubstr("damaged"))));
  }
};

TEST_F(Threads, TheRecorderDrainsAndResolves) { expect_recording("-e cpu-clock"); }

TEST_F(Threads, TheRecorderReadsWaitingThreads) { expect_recording("-e cpu-clock --wall"); }

TEST_F(Threads, TheRecorderStopsDeepThreads) {
  if (const std::string refusal = ThreadStopper::refusal(); !refusal.empty()) GTEST_SKIP() << refusal;
  expect_recording("-e cpu-clock --whole-stacks");
}

TEST_F(Threads, TheAgentRotatesAndIsScraped) {
  run(R"sh(./job & stipple agent -p $! --rotate 1 --listen 0 2>log & agent=$!
    await 'grep -qs serving log'; url=$(sed -n 's/.*serving //p' log)
    await 'curl -sf --noproxy "*" -o scraped "$url?seconds=1" && has_samples scraped'
    await '(($(ls profiles | wc -l) >= 3))'; kill $agent; wait $agent)sh");
  expect_whole("profiles");
}

TEST_F(Threads, TheCounterFilesStartAndStopARecording) {
  if (geteuid() != 0 || access("/dev/fuse", R_OK | W_OK) != 0) GTEST_SKIP() << "it needs root and /dev/fuse";
  run(R"(mkdir fs; stipple counterfs fs --timer -o out -- ./job 2>log & server=$!
    await 'test -e fs/enable'; echo 1 > fs/enable
    await 'cat fs/stats/cpu*/sample_received >/dev/null; has_samples out'
    echo 0 > fs/enable; kill $server; wait $server)");
  expect_whole("out");
}

TEST_F(Threads, TopDrawsAndSavesWhileItRecords) {
  start("stipple top -F 199 -e cpu-clock --interval 0.2 -- ./job");
  ASSERT_TRUE(shows("Live.* half\n"));
  press("w Enter");
  ASSERT_TRUE(shows("Wrote [0-9,]+ samples? to profile.stipple"));
  press("q");
  ASSERT_TRUE(shows("status 0"));
  expect_whole("profile.stipple");
}

}  // namespace
}  // namespace stipple::test
