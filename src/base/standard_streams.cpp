#include "base/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace stipple {

void reserve_closed_streams() {
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    // A new descriptor gets the lowest free number.
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

bool wait_until_ready(int descriptor, short event) {
  if (errno != EAGAIN || (fcntl(descriptor, F_GETFL) & O_NONBLOCK) == 0) return false;
  pollfd ready{descriptor, event, 0};
  return TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) == 1;
}

}  // namespace stipple
