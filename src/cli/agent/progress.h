#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/file.h"

namespace stipple::agent {

// Which files are being written, and how far they are complete, on the samples' clock. The threads that write them
// tell it, and scrapes wait for it.
class Progress {
 public:
  // Whoever holds one can read it, also once it has been moved or deleted.
  using File = std::shared_ptr<const Descriptor>;

  // It counts as being written for as long as it is held.
  void add_file(const File& file);
  // Whether writing all samples before `time` would end a wait.
  bool is_awaited(uint64_t time);
  void advance(uint64_t time);
  // Ends every wait, now and later.
  void close();

  // Waits until all samples before `time` are written, and returns the files that were written to meanwhile. Throws if
  // it is closed first, or once `is_wanted`, which is asked now and then, says no.
  std::vector<File> wait_for(uint64_t time, const std::function<bool()>& is_wanted);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<const Descriptor>> files_;
  std::multimap<uint64_t, std::vector<File>> waits_;  // By their ends.
  uint64_t written_ = 0;
  bool closed_ = false;
};

}  // namespace stipple::agent
