#pragma once

#include <functional>

#include "formats/oprofile_tree/sample_path.h"
#include "formats/reader.h"

namespace stipple {

// The trees of sample files that operf and OProfile's daemon write.
extern const Reader oprofile_tree_reader;

namespace oprofile {

// The samples at one place or, with a caller, how often that was seen directly above it.
struct TreeCount {
  struct End {
    const ImageName* image = nullptr;
    FrameId frame{};
  };

  const Context& context;
  End place;
  std::optional<End> caller;
  uint64_t count = 0;
};

// Gives the counts of the session in the directory `session` as its files hold them, without making stacks of them.
void read_counts(const std::string& session, const ReadOptions& options, Profile& profile,
                 const std::function<void(const TreeCount&)>& visit);
// The recordings that `stipple operf` has left in a session's directory, by name.
std::vector<std::string> recordings_in(const std::string& session);
// Whether OProfile's own programs have left samples there.
bool has_sample_files(const std::string& session);
// The session that `path` stands for: itself, or the current one below any directory up to that in which operf ran.
std::optional<std::string> find_session(const std::string& path);
// Whether `folder` is a "samples" directory, in which "current" lies beside older sessions.
bool holds_sessions(const std::string& folder);

}  // namespace oprofile
}  // namespace stipple
