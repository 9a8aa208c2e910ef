#pragma once

#include <memory>
#include <vector>

#include "model/sample.h"

namespace stipple {

struct TallyRow {
  StackId stack = StackId::kEmpty;
  ThreadId thread{};
  uint32_t cpu = kUnknownCpu;
  Weight weight;
};

// Adds up the samples that have the same event and stack and, if asked, the same thread or CPU. Every view starts here.
class Tally final : public SampleSink {
 public:
  Tally(bool by_thread, bool by_cpu);
  ~Tally() override;

  void add(const Sample& sample) override;
  // In the order of their first samples.
  std::span<const TallyRow> rows(EventId event) const;
  // Gives each row to `sink` as one sample, which has no time.
  void replay(SampleSink& sink) const;
  bool by_thread() const { return by_thread_; }
  bool by_cpu() const { return by_cpu_; }

 private:
  struct Table;

  bool by_thread_;
  bool by_cpu_;
  std::unique_ptr<Table> table_;
};

}  // namespace stipple
