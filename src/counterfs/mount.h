#pragma once

#include <functional>
#include <string>

#include "counterfs/counter_files.h"
#include "counterfs/recorder_process.h"

namespace stipple::counterfs {

// Mounts the files with libfuse3, which is loaded now, for this user alone. Serves them on this thread until they are
// unmounted or a signal says so, and then ends any recording.
void serve(const std::string& directory, CounterFiles& files, RecorderProcess& recorder,
           const std::function<void()>& on_mounted);

}  // namespace stipple::counterfs
