#include "cli/agent/progress.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"

namespace stipple::agent {

void Progress::add_file(const File& file) {
  const std::lock_guard lock(mutex_);
  std::erase_if(files_, [](const auto& known) { return known.expired(); });
  files_.push_back(file);
  for (auto& [end, files] : waits_) files.push_back(file);
}

bool Progress::is_awaited(uint64_t time) {
  const std::lock_guard lock(mutex_);
  return !waits_.empty() && waits_.begin()->first <= time;
}

void Progress::advance(uint64_t time) {
  const std::lock_guard lock(mutex_);
  written_ = std::max(written_, time);
  changed_.notify_all();
}

void Progress::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::vector<Progress::File> Progress::wait_for(uint64_t time, const std::function<bool()>& is_wanted) {
  std::unique_lock lock(mutex_);
  const auto wait = waits_.insert({time, {}});
  for (const auto& known : files_) {
    if (File file = known.lock()) wait->second.push_back(std::move(file));
  }
  while (!closed_ && written_ < time && is_wanted()) changed_.wait_for(lock, std::chrono::seconds(1));
  std::vector<File> files = std::move(waits_.extract(wait).mapped());
  if (written_ < time) throw Error("{}", closed_ ? "the agent is stopping" : "the client has closed its connection");
  return files;
}

}  // namespace stipple::agent
