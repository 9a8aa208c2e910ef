#include "record/whole_stacks.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

// How long a sample waits for a stop that has yet to be requested.
constexpr uint64_t kLongestDebt = 100 * kMillisecond;
// The draining thread answers well within this, unless it has failed.
constexpr std::chrono::seconds kLongestAnswer{3};

// A moment later, a thread is as likely to be spending time. It is not as likely to be missing the cache.
bool measures_time(const PlannedEvent& planned) {
  const std::string& name = planned.event.name;
  const bool is_cycles = name.starts_with("cycles") || name.starts_with("cpu-cycles");
  return (is_cycles || (planned.event.is_time() && name != Event::kWaiting)) && !planned.attribute.exclude_user;
}

}  // namespace

void plan_whole_stacks(const SamplingRequest& request, std::vector<PlannedEvent>& plan) {
  if (request.memory || request.transactions || request.branch_kinds() != 0 ||
      std::ranges::none_of(plan, measures_time)) {
    throw UsageError(
        "--whole-stacks reads a stack a moment after its sample, so it needs a clock or cycles in user code, without "
        "--mem, -b, -j or --transaction");
  }
  for (PlannedEvent& planned : plan) {
    if (measures_time(planned)) planned.attribute.wakeup_events = 1;
  }
}

WholeStacks::WholeStacks(Session& session, RecordQueue& queue, RecordDecoder& decoder, ThreadStopper& stopper,
                         Host& host, const Quality& quality)
    : session_(session), queue_(queue), stopper_(stopper), host_(host), reader_(quality) {
  const std::vector<PlannedEvent>& plan = session.plan();
  for (size_t i = 0; i < plan.size(); ++i) {
    if (measures_time(plan[i])) events_.push_back(reported_as(plan, i));
  }
  session.report_to(*this);
  decoder.divert_samples([this](const RawSample& sample, RawSink& sink) { deliver(sample, sink); });
}

Drained WholeStacks::drain() {
  Drained drained;
  const auto drain_rings = [&] { drained.urgent |= session_.drain(queue_).urgent; };
  stopper_.serve([&](StoppedThread& stopped) {
    // What the thread did before it stopped comes first. This also keeps the rings clear between long copies.
    drain_rings();
    read(stopped);
  });
  drain_rings();
  request_stops();
  if (reader_.has_backlog()) queue_.hand_over();
  return drained;
}

void WholeStacks::on_record(Bytes record) {
  if (finished_) return;
  ByteReader body(record, std::endian::native);
  const RecordHeader header = RecordHeader::read(body);
  if (header.type == PERF_RECORD_SAMPLE) return inspect_sample(record);
  const bool executes = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  const bool maps_code = header.type == PERF_RECORD_MMAP2 && (header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (!executes && !maps_code && header.type != PERF_RECORD_EXIT) return;
  const int32_t pid = body.i32();
  const int32_t ended = header.type == PERF_RECORD_EXIT ? body.at(body.position() + 4).i32() : executes ? pid : 0;
  // A sample is named by the code that was mapped at its own time, so a stack from after a change is of no use to it.
  for (auto& [tid, thread] : threads_) {
    if (header.type == PERF_RECORD_EXIT ? tid == ended : thread.pid == pid) write_off(thread);
  }
  threads_.erase(ended);
}

void WholeStacks::inspect_sample(Bytes record) {
  const RecordLayout& layout = session_.layouts().of_record(record);
  if (std::ranges::count(events_, layout.event) == 0) return;
  ByteReader body = ByteReader(record, std::endian::native).at(kRecordHeaderSize);
  SampleFields fields;
  fields.read_head(body, layout);
  fields.read_tail(body, layout);
  if (fields.stack_room == 0 || fields.stack.size() != fields.stack_room || !fields.read_values.empty()) return;

  auto entry = threads_.find(fields.tid);
  if (entry == threads_.end()) {
    entry = threads_.emplace(fields.tid, DeepThread{fields.pid, ThreadWatch(fields.pid, fields.tid)}).first;
  }
  DeepThread& thread = entry->second;
  thread.window = fields.stack.size();
  const uint64_t stack_pointer =
      ByteReader(fields.user_registers, std::endian::native).at(8 * kStackPointerIndex).u64();
  // The kernel also fills the window from whatever lies above a stack.
  if (!outgrows_window(thread, stack_pointer)) return;
  thread.wants_stop = true;
  thread.debts.push_back({fields.time});
  const std::lock_guard lock(mutex_);
  claims_.push_back({fields.tid, fields.time, thread.debts.back().answer.get_future()});
}

bool WholeStacks::outgrows_window(DeepThread& thread, uint64_t stack_pointer) const {
  if (!thread.area.contains(stack_pointer)) {
    thread.area = StackArea::find(thread.watch.read("maps"), stack_pointer, thread.thread_pointer.value_or(0));
  }
  // Only a stop tells a thread's own stack from a coroutine's.
  StackArea area = thread.area;
  area.is_own |= !thread.thread_pointer;
  return reader_.extent(area, stack_pointer) > (area.is_own ? thread.window : kFullWindow);
}

void WholeStacks::request_stops() {
  const uint64_t time = now();
  for (auto& [tid, thread] : threads_) {
    if (thread.request.is_open(time)) continue;
    write_off(thread, time - kLongestDebt);
    if (!std::exchange(thread.wants_stop, false) || thread.debts.empty() || reader_.is_full()) continue;
    // A thread that has gone to sleep is left asleep.
    const auto times = thread.watch.times();
    if (times && thread.watch.state().runnable) thread.request = account_.request(tid, thread.watch, *times);
  }
}

void WholeStacks::read(StoppedThread& stopped) {
  const auto entry = threads_.find(stopped.tid());
  if (entry == threads_.end()) return;
  DeepThread& thread = entry->second;
  const ThreadRegisters& registers = stopped.registers();
  const uint64_t requested = thread.request.time;
  const bool is_first = !std::exchange(thread.thread_pointer, registers.thread_pointer);
  if (is_first) thread.area = {};
  const bool is_deep = stopped.was_working() && outgrows_window(thread, registers.stack_pointer);
  const Snapshot snapshot = is_deep && !thread.debts.empty() ? reader_.read(stopped, thread.area) : nullptr;
  thread.wants_stop = false;
  if (!account_.release(stopped, thread.request, thread.watch.times().value_or(thread.request.times))) return;
  if (snapshot == nullptr) return;
  replaced_ += thread.debts.size();
  // All but the sample that caused this stop, and those that came while it was on its way.
  const auto earlier = std::ranges::count_if(thread.debts, [&](const Debt& debt) { return debt.time < requested; });
  replaced_late_ += std::max<int64_t>(earlier - 1, 0);
  for (Debt& debt : thread.debts) debt.answer.set_value(snapshot);
  thread.debts.clear();
}

void WholeStacks::write_off(DeepThread& thread, uint64_t time) {
  for (; !thread.debts.empty() && thread.debts.front().time < time; thread.debts.pop_front()) {
    thread.debts.front().answer.set_value(nullptr);
  }
}

void WholeStacks::deliver(const RawSample& sample, RawSink& sink) {
  std::future<Snapshot> answer;
  if (const std::lock_guard lock(mutex_);
      !claims_.empty() && claims_.front().tid == sample.tid && claims_.front().time == sample.time) {
    answer = std::move(claims_.front().answer);
    claims_.pop_front();
  }
  if (answer.valid()) {
    const Snapshot snapshot = answer.wait_for(kLongestAnswer) == std::future_status::ready ? answer.get() : nullptr;
    if (snapshot != nullptr) return reader_.deliver(sample, *snapshot, sink);
    left_cut_ += reader_.deliver_is_cut(sample, sink) ? 1 : 0;
    return;
  }
  if (!reader_.deliver_is_cut(sample, sink) || std::ranges::count(events_, sample.event) == 0) return;
  // It was cut and yet did not look deep: it is a coroutine's, or a large frame has pages that were never touched.
  const UserState& user = *sample.user;
  if (user.stack_filled_window) return reader_.reach_beyond(user.stack.size());
  host_.touch_stack(sample.tid, user.registers[kStackPointerIndex] + user.stack.size());
}

void WholeStacks::finish() {
  finished_ = true;
  for (auto& [tid, thread] : threads_) write_off(thread);
  stopper_.settle();
}

void WholeStacks::report(Quality& quality) const {
  account_.report(quality);
  if (quality[Counter::kStops] == 0 && quality[Counter::kCutWindow] == 0) return;
  std::string note = fmt::format("--whole-stacks replaced {} with the stack of the stopped thread ({})",
                                 count_of(replaced_, "deep sample"), account_.summary());
  if (replaced_late_ > 0) note += fmt::format(", {} of them at a later sample's stop", with_commas(replaced_late_));
  if (left_cut_ > 0) {
    note += fmt::format("; for {} more, no stop found the thread deep in time", with_commas(left_cut_));
  }
  if (quality[Counter::kCutWindow] > left_cut_) {
    note += "; other events and the first samples on a coroutine's stack or in a large frame stay cut";
  }
  quality.note(note + ".");
}

}  // namespace stipple
