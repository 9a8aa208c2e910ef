#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/sample.h"

namespace stipple {

// Notices which details samples have, so that a format tells the user of just those that it really dropped.
class DroppedDetails {
 public:
  enum Detail : uint8_t {
    kTimes = 1,
    kCpus = 2,
    kThreadIds = 4,  // Threads are told apart by their names alone.
    kPayloads = 8,
    kAll = kTimes | kCpus | kThreadIds | kPayloads,
  };

  // `unsupported` is the set of details that the format has no place for.
  explicit DroppedDetails(unsigned unsupported) : unsupported_(unsupported) {}

  void add(const Sample& sample) {
    if (!first_thread_) first_thread_ = sample.thread;
    seen_ |= (sample.time != 0 ? kTimes : 0) | (sample.cpu != kUnknownCpu ? kCpus : 0) |
             (sample.thread != *first_thread_ ? kThreadIds : 0) | (sample.payload.empty() ? 0 : kPayloads);
  }

  bool saw(Detail detail) const { return (seen_ & detail) != 0; }
  // One sentence, or none.
  std::vector<std::string> notes(const Profile& profile) const;

 private:
  unsigned unsupported_;
  unsigned seen_ = 0;
  std::optional<ThreadId> first_thread_;
};

}  // namespace stipple
