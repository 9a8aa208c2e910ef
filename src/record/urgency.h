#pragma once

namespace stipple {

// Asks the scheduler to run the calling thread as soon as it wakes, by whatever means this user has. A small ring holds
// only a few milliseconds of samples, and a busy machine would otherwise keep the thread waiting for longer.
void make_thread_urgent();

}  // namespace stipple
