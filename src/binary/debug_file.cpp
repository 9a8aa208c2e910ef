#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "binary/dwarf_file.h"

namespace stipple {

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
  for (const std::string& candidate : candidates) {
    auto file = ElfFile::open(candidate);
    if (file == nullptr || (file->section(".symtab") == nullptr && !has_dwarf(*file))) continue;
    if (id.empty() ? crc32_z(0, file->image().data(), file->image().size()) == checksum : file->build_id() == id) {
      return file;
    }
  }
  return nullptr;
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
