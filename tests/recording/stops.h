// For the two ways of recording that stop threads.
#pragma once

#include "recorded.h"

namespace stipple::test {

class Stopping : public Recording {
 protected:
  // Skips where threads cannot be stopped.
  void SetUp() override;
  // The words that record what follows them as an ordinary user, who can find the workloads here.
  std::string with_whole_stacks() const;
  std::string without_events() const;
};

// The share of the sampled time, which is not that of the samples where their weights differ.
double percent_of_time(const LoadedProfile& profile, const StackTest& test);
double percent_whole(const LoadedProfile& profile);
// `count` frames of descend(), each with a semicolon behind it.
std::string descents(int count);
// Checks a profile of the workload `deep`: nearly all is whole, and no stack contradicts the program.
void expect_true_to_deep(const LoadedProfile& profile, int depth);

}  // namespace stipple::test
