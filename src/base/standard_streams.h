#pragma once

namespace stipple {

// Keeps a file from getting the number of a standard stream that is closed, and so the messages meant for that.
// The stream still cannot be read or written, and is closed in a command that this process runs.
void reserve_closed_streams();

// For a read or write that failed. If the cause is that whoever shares the descriptor has made it non-blocking, this
// waits for the poll `event` and returns true. Otherwise errno stays as it is.
bool wait_until_ready(int descriptor, short event);

}  // namespace stipple
