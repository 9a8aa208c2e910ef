#include "stops.h"

#include "capture/thread_stopper.h"

namespace stipple::test {
namespace {

using Percentages = std::map<std::string, double>;

// Each stack is spelled out only once: some have ten thousand frames.
Percentages percent_by_stack(const LoadedProfile& profile) {
  std::map<StackId, double> times;
  double total = 0;
  for (const Sample& sample : profile.samples) {
    times[sample.stack] += static_cast<double>(sample.period);
    total += static_cast<double>(sample.period);
  }
  Percentages stacks;
  for (const auto& [stack, time] : times) stacks[";" + profile.text_of(stack) + ";"] += 100 * time / total;
  return stacks;
}

double percent_among(const Percentages& stacks, const StackTest& test) {
  double sum = 0;
  for (const auto& [stack, share] : stacks) sum += test(stack) ? share : 0;
  return sum;
}

}  // namespace

void Stopping::SetUp() {
  if (const std::string refusal = ThreadStopper::refusal(); !refusal.empty()) GTEST_SKIP() << refusal;
  sandbox.output("cp $(command -v deep locked phases) .");
}

std::string Stopping::with_whole_stacks() const {
  // Where an ordinary user may not have perf events, the flag would have nothing to do.
  const bool user_may = read_number("/proc/sys/kernel/perf_event_paranoid").value_or(3) <= 2;
  const std::string user = as_ordinary_user();
  return (user_may ? user : "") + " ./stipple record --whole-stacks ";
}

std::string Stopping::without_events() const { return as_ordinary_user() + " ./locked ./stipple record "; }

double percent_of_time(const LoadedProfile& profile, const StackTest& test) {
  return percent_among(percent_by_stack(profile), test);
}

double percent_whole(const LoadedProfile& profile) { return 100 - percent_of_time(profile, has("[truncated]")); }

std::string descents(int count) {
  std::string frames;
  for (int i = 0; i < count; ++i) frames += "descend;";
  return frames;
}

void expect_true_to_deep(const LoadedProfile& profile, int depth) {
  const Percentages stacks = percent_by_stack(profile);
  const StackTest cut = has("[truncated]");
  EXPECT_LE(percent_among(stacks, cut), 3);
  for (const std::string side : {"a", "b"}) {
    const StackTest in_leaf = has("leaf_" + side);
    const StackTest right = has(fmt::format("main;root_{0};{1}leaf_{0}", side, descents(depth)));
    const auto wrong = [&](std::string_view stack) { return in_leaf(stack) && !right(stack) && !cut(stack); };
    EXPECT_GT(percent_among(stacks, right), 25);
    EXPECT_EQ(percent_among(stacks, wrong), 0);
  }
}

}  // namespace stipple::test
