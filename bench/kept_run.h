#pragma once

#include <string>
#include <vector>

#include "base/clock.h"
#include "record/recorder.h"

namespace stipple {

// The records of a command that was sampled in user mode, for benchmarks to play again.
struct KeptRun {
  RecordLayouts layouts;
  std::vector<std::vector<uint8_t>> records;

  static KeptRun of(const std::vector<std::string>& words) {
    Command command(words);
    const RecordOptions options{.target = {.command = words, .may_create_cgroup = false},
                                .sampling = {.events = {"cpu-clock:u"}}};
    const KernelSupport support = KernelSupport::probe();
    Session session(plan_recording(options, support).events, support);
    const Attachment attachment = attach(options.target, &command, support, session);
    KeptRun run{session.layouts()};
    RecordQueue queue;
    std::vector<RecordBatch> batches;
    session.start();
    for (command.release(); !command.ending();) {
      session.wait(-1, 20 * kMillisecond);
      session.drain(queue);
      queue.hand_over();
      queue.exchange(batches);
      for (const RecordBatch& batch : batches) {
        batch.for_each([&](Bytes record, Bytes /*next*/) { run.records.emplace_back(record.begin(), record.end()); });
      }
    }
    return run;
  }
};

}  // namespace stipple
