#include "record/waiting/wait_account.h"

#include <algorithm>
#include <array>

#include "base/clock.h"

namespace stipple {
namespace {

// A longer wait is booked in parts, so that a recording that is cut short has most of it.
constexpr uint64_t kLongestPart = kSecond;
// A thread may still switch for a while after its exit record, as it frees its memory.
constexpr uint64_t kLongestExit = 5 * kSecond;
// No stack is read in a shorter wait.
constexpr uint64_t kShortestReadWait = kMillisecond;

}  // namespace

void WaitAccount::add(Task task, State state, uint64_t time) { threads_[task] = {state, time}; }

void WaitAccount::on_stack(Task task, StackId stack) {
  if (Wait& wait = threads_[task]; wait.state != State::kEnded) wait = {.stack = stack};
}

void WaitAccount::on_leave(Task task, uint64_t time, bool preempted) {
  Wait& wait = threads_[task];
  if (wait.state == State::kEnded) return;
  // A thread that has two sets of events leaves twice.
  const bool repeated = wait.is_on() && wait.since > last_loss_;
  const bool has_stack = wait.state == State::kRunning || repeated;
  wait = {preempted ? State::kPreempted : State::kBlocked, time, has_stack ? wait.stack : std::nullopt};
}

void WaitAccount::on_enter(Task task, uint64_t time) {
  Wait& wait = threads_[task];
  if (wait.state == State::kEnded) return;
  if (wait.state != State::kRunning) {
    look_for_stack(task, wait, time);
    book(task, wait, time);
  }
  wait = {};
}

void WaitAccount::on_sample(Task task) {
  if (Wait& wait = threads_[task]; wait.state != State::kEnded) wait = {};
}

void WaitAccount::on_exit(Task task, uint64_t time) { threads_[task] = {State::kEnded, time}; }

void WaitAccount::on_exec(int32_t pid) {
  const auto first = threads_.lower_bound({pid, INT32_MIN});
  const auto last = threads_.upper_bound({pid, INT32_MAX});
  if (first == last) return;
  threads_.erase(first, last);
  threads_[{pid, pid}] = {};
}

void WaitAccount::on_loss(uint64_t time) {
  // Any thread may have moved on to another wait.
  for (auto& [task, wait] : threads_) {
    if (wait.is_on() && !wait.doubtful) {
      look_for_stack(task, wait, time);
      book(task, wait, time);
    }
    wait.stack.reset();
    wait.requested = false;
    wait.doubtful = wait.is_on();
  }
  last_loss_ = time;
}

void WaitAccount::advance(uint64_t time) {
  for (auto& [task, wait] : threads_) {
    if (!wait.is_on()) continue;
    look_for_stack(task, wait, time);
    if (wait.since + kLongestPart <= time) book_if_sure(task, wait, time);
    if (!wait.requested && !is_whole(wait.stack)) witness_.request_stack(task);
    wait.requested = true;
  }
  std::erase_if(threads_, [&](const auto& entry) {
    return entry.second.state == State::kEnded && entry.second.since + kLongestExit < time;
  });
}

void WaitAccount::finish(uint64_t time) {
  for (auto& [task, wait] : threads_) {
    if (!wait.is_on()) continue;
    look_for_stack(task, wait, time);
    book_if_sure(task, wait, time);
  }
}

bool WaitAccount::is_whole(std::optional<StackId> stack) const {
  if (!stack) return false;
  FrameId root{};
  profile_.for_each_frame(*stack, [&](FrameId frame) { root = frame; });
  return *stack == StackId::kEmpty || profile_.function_of(root).name != marker_name(Marker::kTruncated);
}

// The kernel's copy ends at a page that was never touched, as in a buffer that a read has yet to fill. A later reading
// does not.
void WaitAccount::look_for_stack(Task task, Wait& wait, uint64_t time) {
  if (wait.since + kShortestReadWait > time || (wait.stack && !wait.requested)) return;
  const auto stack = witness_.stack_between(task, std::max(wait.since, last_loss_), time);
  if (!stack || (wait.stack && !is_whole(stack))) return;
  if (wait.doubtful) book(task, wait, last_loss_);
  wait.stack = stack;
  wait.doubtful = false;
}

// The thread's exit may be among the lost records.
void WaitAccount::book_if_sure(Task task, Wait& wait, uint64_t time) {
  if (!wait.doubtful || witness_.exists(task)) return book(task, wait, time);
  wait = {State::kEnded, time};
}

void WaitAccount::book(Task task, Wait& wait, uint64_t time) {
  if (time <= wait.since) return;
  const uint64_t length = time - std::exchange(wait.since, time);
  const ThreadId thread = witness_.row_of(task);
  if (own_ && task.first == own_->first && task.second != task.first && profile_[thread].name == own_->second) return;
  profile_.quality[Counter::kWaitingTime] += length;
  if (!wait.stack) profile_.quality[Counter::kWaitingWithoutStack] += length;
  if (wait.state != State::kBlocked) preempted_time_ += length;
  if (!wait.stack && !unknown_) unknown_ = profile_.intern_stack(std::array{profile_.intern(Marker::kWaiting)});
  sink_.add({.time = time,
             .period = length,
             .stack = wait.stack ? *wait.stack : *unknown_,
             .thread = thread,
             .event = event_});
}

}  // namespace stipple
