// Turns the moments at which threads leave and regain a CPU into samples of waiting. It takes them in time order and
// does no I/O.
//
// What always holds: a thread's samples never overlap, each ends at its time and lasts its period, and its stack was
// seen during that very wait or else is the marker for an unknown one.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "model/sample.h"

namespace stipple {

class WaitAccount {
 public:
  using Task = std::pair<int32_t, int32_t>;  // A process and one of its threads.

  // What is known of threads beyond their switches.
  class Witness {
   public:
    virtual ~Witness() = default;
    virtual ThreadId row_of(Task task) = 0;
    virtual bool exists(Task task) = 0;
    virtual void request_stack(Task task) = 0;
    // A stack that was read wholly between the two times.
    virtual std::optional<StackId> stack_between(Task task, uint64_t from, uint64_t until) = 0;
  };

  WaitAccount(Profile& profile, EventId event, Witness& witness, SampleSink& sink)
      : profile_(profile), event_(event), witness_(witness), sink_(sink) {}

  enum class State : uint8_t {
    kRunning,
    kRunnable,  // Found either on a CPU or waiting for one; its next record tells which.
    kBlocked,
    kPreempted,
    kEnded,
  };
  // A thread was created or found.
  void add(Task task, State state, uint64_t time);
  bool knows(Task task) const { return threads_.contains(task); }

  // The stack of a thread that is about to leave.
  void on_stack(Task task, StackId stack);
  void on_leave(Task task, uint64_t time, bool preempted);
  void on_enter(Task task, uint64_t time);
  // The thread was seen to run.
  void on_sample(Task task);
  void on_exit(Task task, uint64_t time);
  // Whichever thread called it now has the id of the process, and the others are gone.
  void on_exec(int32_t pid);
  // Records after `time` may be missing.
  void on_loss(uint64_t time);
  // All records before `time` have come. Asks for missing stacks, and books long waits so far.
  void advance(uint64_t time);
  void finish(uint64_t time);

  // The threads of this name in this process are the recorder's own, and their waits are not booked.
  void pass_over(int32_t pid, std::string_view name) { own_.emplace(pid, name); }

  uint64_t preempted_time() const { return preempted_time_; }
  bool had_losses() const { return last_loss_ != 0; }

 private:
  struct Wait {
    State state = State::kRunning;
    uint64_t since = 0;  // What came before is booked.
    std::optional<StackId> stack;
    bool requested = false;
    bool doubtful = false;  // Records were lost during it, and nothing has shown the thread since.

    bool is_on() const { return state == State::kBlocked || state == State::kPreempted; }
  };

  bool is_whole(std::optional<StackId> stack) const;
  void look_for_stack(Task task, Wait& wait, uint64_t time);
  void book(Task task, Wait& wait, uint64_t time);
  void book_if_sure(Task task, Wait& wait, uint64_t time);

  Profile& profile_;
  EventId event_;
  Witness& witness_;
  SampleSink& sink_;
  std::map<Task, Wait> threads_;
  std::optional<StackId> unknown_;
  std::optional<std::pair<int32_t, std::string>> own_;
  uint64_t last_loss_ = 0;
  uint64_t preempted_time_ = 0;
};

}  // namespace stipple
