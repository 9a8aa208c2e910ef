#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"

namespace stipple::agent {

struct Retention {
  uint64_t bytes = 0;
  uint64_t age = 0;

  // A file is ended at this size, so that deleting one never costs much of the history.
  uint64_t largest_file() const { return bytes / 8; }
};

// An agent's folder. Its files are named by the date at which they begin, and it touches no others.
// It keeps no list, so files may be moved away at any time.
class Store {
 public:
  // Creates the folder if need be. Throws if another agent has it.
  Store(std::string folder, Retention retention);

  std::string path_for(uint64_t date) const;
  // Deletes the oldest files, until none is too old and the one being written, `open_file`, has room to grow.
  void prune(const std::string& open_file) const;

 private:
  // By their dates.
  std::vector<std::string> files() const;

  std::string folder_;
  Retention retention_;
  Descriptor lock_;
};

}  // namespace stipple::agent
