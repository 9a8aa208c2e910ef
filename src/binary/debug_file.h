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

// Whether it has symbols or DWARF.
bool is_debug_file(const ElfFile& file);

// Where `directory` has the binary with this build id; its debug file ends in .debug.
std::string build_id_path(std::string_view directory, std::string_view id);

// Where a file may be that the DWARF of the binary at `binary_path` calls `name`, from the compiler's `directory`.
std::vector<std::string> companion_paths(const std::string& name, const std::string& directory,
                                         const std::string& binary_path, const DebugSearch& search);

// The debug file of `binary`, which was mapped as `path`: by build id, by .gnu_debuglink, then by its own name.
// A candidate whose build id or checksum differs is passed over.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const std::string& path, const DebugSearch& search);

// The name of the debug file that `binary` should have come with. Empty if it links to none, or is at a `path` that
// belongs to the distribution, whose debug packages are seldom installed.
std::string expected_debug_file(const ElfFile& binary, std::string_view path);

}  // namespace stipple
