// Reads any profile that the stipple command reads, and records the calling process. Needs C++17.
//
// Later releases only add to this header. Every failure is a std::runtime_error whose text is fit for a user.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stipple::api {

// As "1.2.3".
std::string_view version();

struct Frame {
  std::string_view function;  // Demangled; "module+0xSTART" without a symbol; or a marker such as "[truncated]".
  std::string_view module;    // The binary's path. Empty for a marker.
  std::string_view source;    // Empty, and `line` is 0, where the profile has none.
  uint32_t line = 0;
  uint64_t offset = 0;  // Of the instruction in the binary's file.
  bool in_kernel = false;
  bool inlined = false;
};

// A sample and all its views are valid only during the call that delivers it.
struct Sample {
  std::string_view event;  // Such as "cpu-clock", "cycles" or "waiting".
  std::string_view unit;   // What `period` counts, such as "nanoseconds"; empty for occurrences.
  uint64_t period = 0;     // How much of the event this stands for.
  uint64_t count = 0;      // More than 1 where the file has added up equal samples.
  uint64_t time = 0;       // In nanoseconds; 0 where the file keeps none.
  int32_t cpu = -1;        // Each id is -1 where the file does not say.
  int32_t pid = -1;
  int32_t tid = -1;
  std::string_view process;
  std::string_view thread;
  std::string_view cgroup;
  std::vector<Frame> stack;  // Innermost first.
};

// How far a profile can be trusted.
struct Summary {
  std::string format;
  uint64_t samples = 0;
  uint64_t lost = 0;
  std::string grade;    // "good", "fair" or "poor".
  std::string verdict;  // The lines that the command prints, with each shortfall's cause and remedy.
};

// Streams the samples of a file or directory of any format to `visit`, which may be empty. What `visit` throws ends
// the reading. A damaged file yields all that comes before the damage, and its verdict says so.
Summary read_profile(const std::string& path, const std::function<void(const Sample&)>& visit);

struct RecordingOptions {
  uint64_t frequency = 999;  // Samples a second.
  std::string events;        // As `record -e` takes them. Empty for cycles, or else the timer.
  bool wall = false;         // Adds the time that threads wait.
};

// Records all threads of the calling process, and the children that they start, into a .stipple file. It works on
// threads of its own, named "stipple", and leaves the process's signals and limits as they are.
class Recording {
 public:
  // Sampling is on when this returns. A file that is already at `path` is kept as `path`.old.
  explicit Recording(const std::string& path, const RecordingOptions& options = {});
  Recording(Recording&& other) noexcept;
  Recording& operator=(Recording&& other) noexcept;
  // Stops, and passes over any failure.
  ~Recording();

  // Completes the file, or throws what kept it from being written. Call it once.
  Summary stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace stipple::api
