// What OProfile's tools know of a run: counts at places, and counts of calls, each in a context. A session's directory
// holds either OProfile's own sample files or the recordings of `stipple operf`, and both come out the same here.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/oprofile_tree/sample_path.h"
#include "formats/reader.h"

namespace stipple::compat {

constexpr const char* kOperfDirectory = "oprofile_data";

// Pointers lead into the Sessions that made the count, and equal things have equal pointers.
struct Place {
  const std::string* image = nullptr;  // As OProfile names it.
  FrameId frame{};                     // In the function that has the symbol.
  StackId stack = StackId::kEmpty;     // That frame, and those that were inlined into it.
};

struct PlaceCount {
  const oprofile::Context* context = nullptr;
  Place place;
  std::optional<Place> caller;  // With one, this counts calls and not samples.
  uint64_t count = 0;
};

// What reports on a recording keep apart. A recording has both anyway, so its name says what was asked for.
struct Separation {
  bool threads = false;
  bool cpus = false;
};
std::string recording_name(unsigned run, Separation separation);

class Sessions {
 public:
  struct Request {
    ReadOptions options;
    Separation separation;  // Beyond what each recording asks for.
    bool calls = false;
  };

  // Adds the session in `directory`.
  void read(const std::string& directory, const Request& request);

  Profile profile;
  std::vector<PlaceCount> counts;

 private:
  void read_tree(const std::string& directory, const Request& request);
  void read_recording(const std::string& path, const Request& request);
  Place copy_place(const Profile& source, StackId stack);

  std::set<oprofile::Context> contexts_;
  std::set<std::string> images_;
};

}  // namespace stipple::compat
