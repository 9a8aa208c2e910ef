#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "binary/dwarf_file.h"

namespace stipple {
namespace {

// An absolute link below another root means a place below that root.
std::unique_ptr<ElfFile> open_in_root(const std::string& path, const std::string& root) {
  std::error_code ignored;
  const bool is_below = !root.empty() && path.starts_with(root);
  const std::filesystem::path target = is_below ? std::filesystem::read_symlink(path, ignored) : "";
  auto file = target.is_absolute() ? ElfFile::open(root + target.string()) : nullptr;
  return file != nullptr ? std::move(file) : ElfFile::open(path);
}

}  // namespace

bool is_debug_file(const ElfFile& file) { return file.section(".symtab") != nullptr || has_dwarf(file); }

std::string build_id_path(std::string_view directory, std::string_view id) {
  return fmt::format("{}/.build-id/{}/{}", directory, id.substr(0, 2), id.substr(2));
}

std::vector<std::string> companion_paths(const std::string& name, const std::string& directory,
                                         const std::string& binary_path, const DebugSearch& search) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(binary_path).parent_path();
  const fs::path file = fs::path(name).filename();
  std::vector<std::string> paths;
  for (const fs::path& path : {folder / directory / name, folder / name, folder / file, folder / ".debug" / name}) {
    if (!search.root.empty()) paths.push_back(search.root + "/" + path.string());
    paths.push_back(path);
  }
  for (const std::string& other : search.directories) {
    paths.push_back(fmt::format("{}/{}", other, name));
    paths.push_back(other / file);
  }
  return paths;
}

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const std::string& path, const DebugSearch& search) {
  const std::string& id = binary.build_id();
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum);

  std::vector<std::string> candidates;
  if (id.size() > 2) {
    for (const std::string& directory : search.directories) {
      candidates.push_back(build_id_path(directory, id) + ".debug");
    }
  }
  if (link != nullptr) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    candidates.push_back(search.root + folder + link);
    candidates.push_back(search.root + folder + ".debug/" + link);
    for (const std::string& directory : search.directories) {
      candidates.push_back(fmt::format("{}/{}{}", directory, folder, link));
      candidates.push_back(fmt::format("{}/{}", directory, link));
    }
  }
  // A copy from before it was stripped serves as well.
  for (const std::string& directory : search.directories) {
    if (id.empty() || directory.ends_with(kSystemDebugDirectory)) continue;
    candidates.push_back(fmt::format("{}/{}", directory, path));
    candidates.push_back(fmt::format("{}/{}", directory, file_name(path)));
  }
  // The binary itself may be among them, with its symbols and without its DWARF.
  std::unique_ptr<ElfFile> only_symbols;
  for (const std::string& candidate : candidates) {
    auto file = open_in_root(candidate, search.root);
    if (file == nullptr || !is_debug_file(*file)) continue;
    if (id.empty() ? crc32_z(0, file->image().data(), file->image().size()) != checksum : file->build_id() != id)
      continue;
    if (has_dwarf(*file)) return file;
    if (only_symbols == nullptr) only_symbols = std::move(file);
  }
  return only_symbols;
}

std::string expected_debug_file(const ElfFile& binary, std::string_view path) {
  constexpr std::array kSystemFolders{"/usr/",   "/bin/",  "/sbin/", "/lib/", "/lib32/",
                                      "/lib64/", "/boot/", "/snap/", "/nix/"};
  const auto holds = [path](const char* folder) { return path.starts_with(folder); };
  if (!holds("/") || (std::ranges::any_of(kSystemFolders, holds) && !holds("/usr/local/"))) return "";
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum);
  return link != nullptr ? link : "";
}

}  // namespace stipple
