// Finds the binaries that running processes map, in whichever mount namespace, and keeps them within reach from their
// mapping to their first sample. By then the process, its container or the file's name may be gone.
//
// What always holds: a file is used only if it has the mapping's build id or, for want of one, its inode, size and
// date.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "resolve/host.h"

namespace stipple {

class LiveFiles {
 public:
  // `has_proc` says whether /proc has the processes under the numbers that they are given by here.
  explicit LiveFiles(bool has_proc) : has_proc_(has_proc) {}

  // As those of Host, for absolute paths.
  uint64_t version_of(const MapEvent& event, const ParentFinder& parent_of) const;
  bool hold(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of);
  std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range);
  static bool is_shadowed(const MappedFile& file);

 private:
  // One of the two. A descriptor costs less, but a container's debug file must be found while the container is there.
  struct Found {
    Descriptor descriptor{-1};
    std::unique_ptr<Binary> binary;

    explicit operator bool() const { return descriptor || binary; }
  };
  struct Held {
    Found found;
    int32_t pid;  // The last to map it.
    uint64_t time;
  };

  Found find(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of);
  Found find_in_root_of(int32_t pid, const MappedFile& file, bool maps_it);
  std::vector<int32_t> likely_neighbours(int32_t pid, const ParentFinder& parent_of) const;
  void release_unused(uint64_t time);

  bool has_proc_;
  std::map<MappedFile, Held> held_;
  std::vector<int32_t> residents_;  // Processes in whose roots files were found, the latest first.
  uint64_t next_release_ = 0;
};

}  // namespace stipple
