// Chooses the rate that keeps the agent's CPU time under a share of one CPU. It reads no clock itself.
//
// A file costs a fixed amount, to open events and binaries, and an amount for each sample. Scaling the rate as if all
// were for the samples approaches the aim from one side, and so never swings about it.
#pragma once

#include <cstdint>

namespace stipple::agent {

class Budget {
 public:
  struct Reading {
    uint64_t time = 0;
    uint64_t cpu_time = 0;
  };

  // A `share` of 0 is no limit.
  Budget(double share, uint64_t wanted_rate) : share_(share), wanted_rate_(wanted_rate), rate_(wanted_rate) {}

  uint64_t rate() const { return rate_; }
  // Whether the last file was over the budget even at the lowest rate.
  bool is_out_of_reach() const { return out_of_reach_; }

  void begin_file(Reading reading) { file_start_ = debt_start_ = reading; }
  // Call it every now and then. Returns whether the rate must fall without waiting for the file's end.
  bool is_overdrawn(Reading reading);
  // Sets the rate for the next file.
  void end_file(Reading reading);

 private:
  double share_;
  uint64_t wanted_rate_;
  uint64_t rate_;
  Reading file_start_;
  Reading debt_start_;  // The agent has been over its budget since.
  bool overdrawn_ = false;
  bool out_of_reach_ = false;
};

}  // namespace stipple::agent
