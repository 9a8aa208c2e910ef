#pragma once

#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"

namespace stipple {

// As std::thread, with an error that says what failed.
template <class Work>
std::thread start_thread(Work work) try {
  return std::thread(std::move(work));
} catch (const std::system_error& error) {
  const bool in_new_namespace = error.code() == std::errc::invalid_argument;
  throw Error("cannot start a thread: {}; {}", error.code().message(),
              in_new_namespace ? "'unshare --pid' needs --fork" : "raise 'ulimit -u' or 'ulimit -v'");
}

}  // namespace stipple
