#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <zlib.h>

namespace stipple {

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, const std::string& path, const DebugSearch& search) {
  const std::string& id = binary.build_id();
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.handle(), &checksum);

  std::vector<std::string> candidates;
  if (id.size() > 2) {
    for (const std::string& directory : search.directories) {
      candidates.push_back(fmt::format("{}/.build-id/{}/{}.debug", directory, id.substr(0, 2), id.substr(2)));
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
    if (file == nullptr || (file->section(".symtab") == nullptr && file->section(".debug_info") == nullptr)) continue;
    if (id.empty() ? crc32_z(0, file->image().data(), file->image().size()) == checksum : file->build_id() == id) {
      return file;
    }
  }
  return nullptr;
}

}  // namespace stipple
