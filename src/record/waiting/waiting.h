// The waiting time of a live recording. Switch records give each wait's length. Its stack comes from a sample that the
// kernel takes at the switch or, for a user who may not have those, from the thread while it is still blocked.
//
// It belongs to the resolving thread, and stands between the resolver and the recording's sink.
#pragma once

#include <set>
#include <span>

#include "capture/session.h"
#include "capture/target.h"
#include "pmu/plan.h"
#include "record/waiting/stack_reader.h"
#include "record/waiting/wait_account.h"
#include "resolve/resolver.h"

namespace stipple {

// As plan_sampling, with a timer among the events, and with Event::kWaiting as the last.
Plan plan_waiting(SamplingRequest request, const Target& target, const SamplingSite& site);

class Waiting final : public SampleSink, private WaitAccount::Witness {
 public:
  // The session has a plan from plan_waiting, and is not drained once this is gone.
  Waiting(Session& session, const Target& target, bool user_only, Profile& profile, SampleSink& next);

  // Before the first record, once the events are on. `resolver` is the one that feeds this sink.
  void start(Resolver& resolver, std::span<const int32_t> running_processes, int32_t command_pid);
  // Takes each record before the resolver does.
  void on_record(Bytes record);
  void add(const Sample& sample) override;
  void finish(uint64_t time);

 private:
  using Task = WaitAccount::Task;

  ThreadId row_of(Task task) override { return resolver_->thread_row(task.first, task.second); }
  bool exists(Task task) override { return activity_of(task.second) != ThreadActivity::kGone; }
  void request_stack(Task task) override { reader_.request(task.second); }
  std::optional<StackId> stack_between(Task task, uint64_t from, uint64_t until) override;

  void add_found(Task task);
  void on_task(uint32_t type, ByteReader body);
  void on_progress(uint64_t time);
  StackId without_scheduler(StackId stack);

  Profile& profile_;
  SampleSink& next_;
  Resolver* resolver_ = nullptr;
  EventId event_;
  bool is_command_;
  bool user_only_;
  std::set<int32_t> single_threads_;  // Those that are followed without their siblings and children.
  std::set<int32_t> whole_processes_;
  StackReader reader_;
  WaitAccount account_{profile_, event_, *this, next_};
  StackId* reading_ = nullptr;  // While set, the resolver's next sample is only wanted for its stack.
  std::vector<bool> scheduler_functions_;
  uint64_t latest_time_ = 0;
  uint64_t next_advance_ = 0;
};

}  // namespace stipple
