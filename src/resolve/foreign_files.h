// Finds here the files of a machine that was recorded by another tool.
//
// What always holds: where the recording gives a build id, only a file with that id is used. Where it gives none, a
// file is used if the user has pointed to it, or if it is at the recorded path, has the recorded inode
// and has not been written since the recording.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "resolve/host.h"

namespace stipple {

class Debuginfod;

// Each is empty unless the user gave it.
struct ForeignPaths {
  std::string sysroot;                         // A copy of the recorded machine's files.
  std::vector<std::string> debug_directories;  // Binaries and debug files, by build id or by name.
  std::string kallsyms;                        // A copy of the recorded machine's /proc/kallsyms.
  Debuginfod* servers = nullptr;
  uint64_t latest_date = UINT64_MAX;  // Not from the user: the recording was over by then.
};

// Where these paths have debug files.
DebugSearch debug_search(const ForeignPaths& paths);

// Whether a file's build id is the recorded one, which may have been cut or padded to 20 bytes.
bool is_same_build(std::string_view file_id, std::string_view recorded_id);

// Where `perf record` keeps its copies of what has this build id; empty if there can be no such place.
std::string perf_cache_entry(const std::string& build_id);

// The file itself or, if `symbols_suffice`, preferably its debug file. Null if there is none.
std::unique_ptr<ElfFile> find_foreign_file(const MappedFile& file, const ForeignPaths& paths, bool symbols_suffice);

}  // namespace stipple
