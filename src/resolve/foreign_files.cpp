#include "resolve/foreign_files.h"

#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/clock.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr size_t kRecordedIdDigits = 40;

// A recorded id may be one of 16 or 8 bytes with zeros behind it.
std::vector<std::string> spellings_of(const std::string& id) {
  std::vector<std::string> spellings;
  for (const size_t digits : {id.size(), size_t{32}, size_t{16}}) {
    if (id.size() > 2 && is_same_build(id.substr(0, digits), id)) spellings.push_back(id.substr(0, digits));
  }
  return spellings;
}

// The places that the user has pointed to, and those that only a file with the right build id should be in.
std::vector<std::string> vouched_paths(const MappedFile& file, const ForeignPaths& paths) {
  std::vector<std::string> candidates;
  if (!paths.sysroot.empty()) candidates.push_back(paths.sysroot + "/" + file.path);
  for (const std::string& directory : paths.debug_directories) {
    candidates.push_back(directory + "/" + file.path);
    candidates.push_back(fmt::format("{}/{}", directory, file_name(file.path)));
  }
  const std::vector<std::string> directories = debug_search(paths).directories;
  for (const std::string& id : spellings_of(file.build_id)) {
    for (const std::string& directory : directories) {
      for (const char* ending : {"", "/elf", "/vdso", ".debug"}) {
        candidates.push_back(build_id_path(directory, id) + ending);
      }
    }
    const std::string entry = perf_cache_entry(id);
    if (!entry.empty()) candidates.insert(candidates.end(), {entry + "/elf", entry + "/vdso"});
  }
  return candidates;
}

bool is_recorded_file(const Descriptor& candidate, const MappedFile& file, uint64_t latest_date) {
  struct stat status {};
  if (!candidate || file.inode == 0 || fstat(candidate.get(), &status) != 0 || status.st_ino != file.inode)
    return false;
  // `cp` writes over a file, and leaves it its inode. The date of the inode will not do: perf's cache links to it.
  if (to_nanoseconds(status.st_mtim) > latest_date) return false;
  long generation = 0;
  const bool comparable = file.inode_generation != 0 && ioctl(candidate.get(), FS_IOC_GETVERSION, &generation) == 0;
  return !comparable || static_cast<uint32_t>(generation) == file.inode_generation;
}

}  // namespace

DebugSearch debug_search(const ForeignPaths& paths) {
  DebugSearch search{.root = paths.sysroot, .directories = paths.debug_directories};
  if (!paths.sysroot.empty()) search.directories.push_back(paths.sysroot + kSystemDebugDirectory);
  search.directories.emplace_back(kSystemDebugDirectory);
  return search;
}

bool is_same_build(std::string_view file_id, std::string_view recorded_id) {
  file_id = file_id.substr(0, std::max(kRecordedIdDigits, recorded_id.size()));
  return !file_id.empty() && recorded_id.starts_with(file_id) &&
         recorded_id.find_first_not_of('0', file_id.size()) == std::string_view::npos;
}

std::string perf_cache_entry(const std::string& build_id) {
  const char* home = std::getenv("HOME");
  return home == nullptr || build_id.size() <= 2 ? "" : build_id_path(std::string(home) + "/.debug", build_id);
}

std::unique_ptr<ElfFile> find_foreign_file(const MappedFile& file, const ForeignPaths& paths, bool symbols_suffice) {
  std::unique_ptr<ElfFile> found;
  // Returns whether the search is over.
  const auto consider = [&](const Descriptor& candidate) {
    auto elf = ElfFile::open(candidate);
    if (elf == nullptr || !(file.build_id.empty() || is_same_build(elf->build_id(), file.build_id))) return false;
    // A debug file has no code, and does not say where the code was in the binary.
    if (!symbols_suffice && !elf->sections().empty() && elf->section(".text") == nullptr) return false;
    found = std::move(elf);
    return !symbols_suffice || found->section(".symtab") != nullptr;
  };
  const Descriptor local = file.path.starts_with('/') ? open_regular_file(file.path) : Descriptor();
  if (!file.build_id.empty() && consider(local)) return found;
  for (const std::string& path : vouched_paths(file, paths)) {
    if (consider(open_regular_file(path))) return found;
  }
  if (is_recorded_file(local, file, paths.latest_date)) consider(local);
  return found;
}

}  // namespace stipple
