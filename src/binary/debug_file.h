#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace stipple {

constexpr const char* kSystemDebugDirectory = "/usr/lib/debug";

// Where to look for the separate debug file of a binary.
struct DebugSearch {
  std::string root;                      // Put before the binary's own directory.
  std::vector<std::string> directories;  // Laid out as /usr/lib/debug is.
};

// The debug file of `binary`, which was mapped as `path`: by build id, then by .gnu_debuglink.
// A candidate whose build id or checksum differs is passed over.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const std::string& path, const DebugSearch& search);

}  // namespace stipple
