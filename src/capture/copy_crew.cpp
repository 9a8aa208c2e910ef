#include "capture/copy_crew.h"

#include <cstring>
#include <system_error>

namespace stipple {

CopyCrew::~CopyCrew() {
  unclaimed_ = -1;
  unclaimed_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

bool CopyCrew::add_helper() try {
  helpers_.emplace_back([this] {
    for (; unclaimed_ >= 0; unclaimed_.wait(0)) take_part();
  });
  return true;
} catch (const std::system_error&) {
  return false;
}

void CopyCrew::copy(Bytes from, uint8_t* to) {
  if (from.empty()) return;
  if (helpers_.empty()) {
    std::memcpy(to, from.data(), from.size());
  } else {
    copies_.push_back({from, to});
  }
}

void CopyCrew::take_part() {
  for (int32_t left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    const auto& [from, to] = copies_[left - 1];
    std::memcpy(to, from.data(), from.size());
    if (--unfinished_ == 0) unfinished_.notify_one();
  }
}

void CopyCrew::finish() {
  if (copies_.empty()) return;
  unfinished_ = static_cast<int32_t>(copies_.size());
  unclaimed_ = static_cast<int32_t>(copies_.size());
  unclaimed_.notify_all();
  take_part();
  for (int32_t left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
  copies_.clear();
}

}  // namespace stipple
