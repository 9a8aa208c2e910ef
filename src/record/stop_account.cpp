#include "record/stop_account.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "capture/procfs.h"

namespace stipple {

std::string short_transfer_warning(uint64_t stops) {
  return fmt::format(
      "{} may have cut a read or write short. A program that does not carry on with the rest, such as unbuffered "
      "Python, has then lost data; check its output.",
      count_of(stops, "stop"));
}

bool StopAccount::Request::is_open(uint64_t at) const { return time != 0 && at < time + kSecond; }

StopAccount::Request StopAccount::request(int32_t tid, const ThreadWatch& watch, const ThreadWatch::Times& times) {
  if (stopper_.request(tid)) return {now(), times};
  // A thread that has just ended is refused, too.
  if (errno == EPERM && refused_.empty() && !watch.state().ended) refused_ = thread_name(tid);
  return {};
}

bool StopAccount::release(StoppedThread& thread, Request& request, const ThreadWatch::Times& times) {
  ++stops_;
  if (thread.cut_transfer()) ++short_transfers_;
  if (request.time != 0) {
    // It would have waited for a CPU in any case.
    const uint64_t elapsed = now() - request.time;
    const uint64_t reading = thread.has_repeated_read() ? times.on_cpu - request.times.on_cpu : 0;
    stopped_time_ += elapsed - std::min(elapsed, times.in_queue - request.times.in_queue + reading);
  }
  request = {};
  return thread.release();
}

void StopAccount::report(Quality& quality) const {
  quality[Counter::kStops] = stops_;
  quality[Counter::kStoppedTime] = stopped_time_;
  quality[Counter::kShortTransfers] = short_transfers_;
  if (short_transfers_ != 0) quality.note(short_transfer_warning(short_transfers_));
  if (!was_refused()) return;
  quality.note(fmt::format(
      "Some threads could not be stopped, first '{}': they are traced already, set-user-ID or not dumpable.",
      printable(refused_)));
}

std::string StopAccount::summary() const {
  return fmt::format("{}, {:.3f} s in all", count_of(stops_, "stop"), to_seconds(stopped_time_));
}

}  // namespace stipple
