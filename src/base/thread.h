#pragma once

#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"

namespace stipple {

[[noreturn]] inline void fail_to_start_thread(const std::system_error& error) {
  const bool in_new_namespace = error.code() == std::errc::invalid_argument;
  throw Error("cannot start a thread: {}; {}", error.code().message(),
              in_new_namespace ? "'unshare --pid' needs --fork" : "raise 'ulimit -u', 'ulimit -v' or 'ulimit -d'");
}

// As std::thread and std::async, with an error that says what failed.
template <class Work>
std::thread start_thread(Work work) try {
  return std::thread(std::move(work));
} catch (const std::system_error& error) {
  fail_to_start_thread(error);
}

template <class... Work>
auto start_task(Work&&... work) try {
  return std::async(std::launch::async, std::forward<Work>(work)...);
} catch (const std::system_error& error) {
  fail_to_start_thread(error);
}

}  // namespace stipple
