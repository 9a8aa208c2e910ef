// Chooses samples. Within one list any entry may match, and every list that is not empty must.
#pragma once

#include <regex.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"

namespace stipple {

// Nanoseconds from the start of the profile.
struct TimeRange {
  uint64_t from = 0;
  uint64_t until = UINT64_MAX;

  bool operator==(const TimeRange&) const = default;
};

struct FilterOptions {
  std::vector<std::string> events;
  std::vector<std::string> processes;  // Names or ids.
  std::vector<std::string> threads;
  std::vector<int> cpus;
  std::vector<std::string> modules;    // That the sample was taken in: names or paths.
  std::vector<std::string> functions;  // Anywhere on the stack.
  std::vector<std::string> focus;      // Patterns, of which some function on the stack matches one.
  std::vector<std::string> ignore;     // Patterns that none matches.
  std::vector<std::string> cgroups;    // Each with those below it.
  bool without_idle = false;
  bool without_waiting = false;
  std::vector<TimeRange> times;

  bool by_time() const { return !times.empty() && times != std::vector{TimeRange{}}; }
  bool by_thread() const { return without_idle || !processes.empty() || !threads.empty() || !cgroups.empty(); }
};

// Whether `wanted` is its name, with or without the parameter list. Local C++ functions need no scopes either.
bool is_function_named(const Function& function, std::string_view wanted);
// Whether `wanted` is `name` in any letter case, with or without its modifiers.
bool is_event_named(std::string_view name, std::string_view wanted);
bool is_event_among(std::string_view name, const std::vector<std::string>& wanted);

// Passes on the samples that match. Each stack, thread and event is judged once.
class Filter final : public SampleSink {
 public:
  Filter(FilterOptions options, const Profile& profile, SampleSink& next);

  void add(const Sample& sample) override;
  // Throws if the options name an event that the profile lacks, or ask for times that it does not have.
  void check() const;
  // How many samples it has passed on.
  uint64_t matched() const { return matched_; }
  // How many it has left out because they name no CPU to choose by.
  uint64_t without_cpu() const { return without_cpu_; }

 private:
  struct PatternCloser {
    void operator()(regex_t* pattern) const;
  };
  using Pattern = std::unique_ptr<regex_t, PatternCloser>;

  static std::vector<Pattern> compile(const std::vector<std::string>& texts);
  void pass_on(const Sample& sample);
  bool matches(const Sample& sample);
  Sample cut_to_time(Sample sample) const;
  bool matches_stack(StackId stack);
  bool matches_thread(ThreadId id);
  bool matches_event(EventId id);
  uint8_t marks_of(const Function& function) const;

  FilterOptions options_;
  const Profile& profile_;
  SampleSink& next_;
  std::vector<Pattern> focus_;
  std::vector<Pattern> ignore_;
  bool by_stack_;
  bool by_time_;
  std::optional<uint64_t> start_time_;
  bool saw_time_ = false;
  uint64_t matched_ = 0;
  uint64_t without_cpu_ = 0;
  std::vector<uint8_t> function_marks_;
  std::vector<uint8_t> stack_marks_;
  std::vector<bool> threads_;
  std::vector<bool> events_;
};

}  // namespace stipple
