// The files that say what to sample, and the events that they stand for in the planner's syntax.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "counterfs/file_tree.h"
#include "counterfs/hardware.h"

namespace stipple::counterfs {

struct Selection {
  std::string event;
  uint64_t counter = 0;  // The number that its samples have in the stream.
};

class Settings {
 public:
  // Adds its files to `tree`. With `reports_timer`, the tools are told that there is only a timer.
  Settings(Hardware hardware, bool reports_timer, FileTree& tree, std::function<bool()> is_running);
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;

  // What a recording that starts now samples. It rounds the IBS counts, as the driver does at that moment.
  std::vector<Selection> select();
  bool wants_branch_targets() const { return ibs_op_.branch_target != 0; }

  // A setting that takes any number, except while a recording runs.
  void add_plain(std::string path, uint64_t& value);

 private:
  struct CounterSettings {
    uint64_t enabled = 0;
    uint64_t event = 0;
    uint64_t count = 0;
    uint64_t unit_mask = 0;
    uint64_t kernel = 0;
    uint64_t user = 0;
    uint64_t extra = 0;
  };
  struct IbsSettings {
    uint64_t enable = 0;
    uint64_t max_count = 250'000;
    uint64_t variant = 0;  // rand_enable for fetches, dispatched_ops for ops.
    uint64_t branch_target = 0;
  };

  bool timer_is_enabled() const { return counters_.empty() || counters_[0].enabled == 0; }
  void add_timer();
  void add_counters();
  void add_ibs();
  void add_s390(bool with_old_names);
  std::string event_of(size_t number) const;

  Hardware hardware_;
  FileTree& tree_;
  std::function<bool()> is_running_;
  std::vector<CounterSettings> counters_;
  IbsSettings ibs_fetch_;
  IbsSettings ibs_op_;
  uint64_t sample_block_tables_ = 1;
};

}  // namespace stipple::counterfs
