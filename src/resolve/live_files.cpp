#include "resolve/live_files.h"

#include <elf.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "base/clock.h"
#include "capture/procfs.h"
#include "resolve/loaded_image.h"

namespace stipple {
namespace {

constexpr rlim_t kMostHeld = 512;
constexpr size_t kMostResidents = 16;
constexpr int kMostAncestors = 16;
// Longer than any sample waits to be resolved.
constexpr uint64_t kGrace = 5 * kSecond;
constexpr uint64_t kLongestLag = 60 * kSecond;
constexpr uint64_t kYouth = 3600 * kSecond;
constexpr off_t kLargestCopy = 1 << 20;
constexpr uint64_t kVersionOfNoFile = 1;

// These give stat() another device than they give a map record.
bool hides_its_device(const Descriptor& file) {
  struct statfs system {};
  return fstatfs(file.get(), &system) == 0 &&
         (system.f_type == OVERLAYFS_SUPER_MAGIC || static_cast<uint32_t>(system.f_type) == BTRFS_SUPER_MAGIC);
}

uint64_t version_in(const struct stat& status) { return to_nanoseconds(status.st_mtim) + status.st_size; }

// `cp` writes over a file, and leaves it its inode.
bool is_same_version(const Descriptor& candidate, const MappedFile& file) {
  struct stat status {};
  return file.version == 0 || (fstat(candidate.get(), &status) == 0 && version_in(status) == file.version);
}

// `own_view` is whether it was reached through the process that maps it.
bool is_same_inode(const Descriptor& candidate, const MappedFile& file, bool own_view) {
  struct stat status {};
  if (fstat(candidate.get(), &status) != 0 || status.st_ino != file.inode || !is_same_version(candidate, file))
    return false;
  if (!own_view && status.st_dev != file.device && !hides_its_device(candidate)) return false;
  // A rebuilt file often gets the number of the one it replaces, but never its generation.
  long generation = 0;
  return file.inode_generation == 0 || ioctl(candidate.get(), FS_IOC_GETVERSION, &generation) != 0 ||
         static_cast<uint32_t>(generation) == file.inode_generation;
}

// A map record has room for 20 bytes of a build id.
bool has_build_id(const ElfFile* elf, const MappedFile& file) {
  return elf != nullptr && elf->build_id().starts_with(file.build_id);
}

Descriptor open_if_same(const std::string& path, const MappedFile& file, bool own_view) {
  Descriptor candidate = open_regular_file(path);
  if (!candidate) return candidate;
  std::array<char, SELFMAG> magic{};
  const bool same = file.build_id.empty() ? is_same_inode(candidate, file, own_view) &&
                                                pread(candidate.get(), magic.data(), SELFMAG, 0) == SELFMAG &&
                                                std::string_view(magic.data(), SELFMAG) == ELFMAG
                                          : has_build_id(ElfFile::open(candidate).get(), file);
  return same ? std::move(candidate) : Descriptor();
}

// A file that was written lately may soon be overwritten in place, which would change a mapping of it too.
bool is_worth_copying(const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_size <= kLargestCopy &&
         to_nanoseconds(status.st_mtim) + kYouth > now(CLOCK_REALTIME);
}

std::unique_ptr<ElfFile> read_elf(const Descriptor& file) {
  if (!is_worth_copying(file)) return ElfFile::open(file);
  std::vector<uint8_t> bytes(std::clamp<off_t>(lseek(file.get(), 0, SEEK_END), 0, kLargestCopy));
  const ssize_t size = pread(file.get(), bytes.data(), bytes.size(), 0);
  return size > 0 ? ElfFile::from_image(Bytes(bytes).first(size)) : nullptr;
}

// `root` is empty for this process's own.
std::unique_ptr<Binary> to_binary(std::unique_ptr<ElfFile> elf, const MappedFile& file, const std::string& root) {
  if (!has_build_id(elf.get(), file)) return nullptr;
  DebugSearch search{.root = root, .directories = {kSystemDebugDirectory}};
  if (!root.empty()) search.directories.push_back(root + kSystemDebugDirectory);
  auto binary = std::make_unique<Binary>(std::move(elf), file.path, std::move(search));
  if (!root.empty()) binary->debug_file();
  return binary;
}

bool has_symbols(Binary& binary) {
  return binary.file().section(".symtab") != nullptr || binary.debug_file() != nullptr;
}

std::string root_of(int32_t pid) { return fmt::format("/proc/{}/root", living_thread(pid)); }

bool has_other_root(int32_t pid) {
  const auto differ = [](const std::string& theirs, const char* ours) {
    std::error_code error;
    return !std::filesystem::equivalent(theirs, ours, error) && !error && access(theirs.c_str(), F_OK) == 0;
  };
  const std::string proc = fmt::format("/proc/{}", living_thread(pid));
  return differ(proc + "/ns/mnt", "/proc/thread-self/ns/mnt") || differ(proc + "/root", "/");
}

// A file system without a disk gets the device number of one that was unmounted, and an overlay has no generations.
bool may_have_reused_numbers(const MapEvent& event) {
  struct stat own_root {};
  return event.inode_generation == 0 && major(event.device) == 0 && stat("/", &own_root) == 0 &&
         own_root.st_dev != event.device;
}

}  // namespace

LiveFiles::Found LiveFiles::find_in_root_of(int32_t pid, const MappedFile& file, bool maps_it) {
  const std::string root = root_of(pid);
  Descriptor descriptor = open_if_same(root + file.path, file, maps_it);
  if (!descriptor && maps_it) {
    // /proc/PID/maps puts the folder of a chroot before its paths.
    std::error_code ignored;
    const std::string folder = std::filesystem::read_symlink(root, ignored);
    if (folder.size() > 1 && file.path.starts_with(folder + "/")) {
      descriptor = open_if_same(root + file.path.substr(folder.size()), file, maps_it);
    }
  }
  if (!descriptor) return {};
  std::erase(residents_, pid);
  residents_.insert(residents_.begin(), pid);
  residents_.resize(std::min(residents_.size(), kMostResidents));
  return {.binary = to_binary(read_elf(descriptor), file, root)};
}

// A short process has ended before its records are read, but most likely shared its root with one that has not.
std::vector<int32_t> LiveFiles::likely_neighbours(int32_t pid, const ParentFinder& parent_of) const {
  std::vector<int32_t> others;
  for (pid = parent_of(pid); pid > 0 && others.size() < kMostAncestors; pid = parent_of(pid)) others.push_back(pid);
  others.insert(others.end(), residents_.begin(), residents_.end());
  return others;
}

LiveFiles::Found LiveFiles::find(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of) {
  if (Descriptor local = open_if_same(file.path, file, false)) {
    if (!is_worth_copying(local)) return {std::move(local)};
    return {.binary = to_binary(read_elf(local), file, "")};
  }
  if (!has_proc_) return {};
  if (Found found = find_in_root_of(range.pid, file, true)) return found;
  // The ways to a file that has lost its name. Only root may take the first.
  const int32_t tid = living_thread(range.pid);
  for (const std::string& path : {fmt::format("/proc/{}/map_files/{:x}-{:x}", tid, range.start.value, range.end.value),
                                  fmt::format("/proc/{}/exe", tid)}) {
    if (const Descriptor unnamed = open_if_same(path, file, true)) {
      return {.binary = to_binary(read_elf(unnamed), file, root_of(range.pid))};
    }
  }
  for (const int32_t pid : likely_neighbours(range.pid, parent_of)) {
    if (Found found = find_in_root_of(pid, file, false)) return found;
  }
  return {};
}

// What is held keeps its disk space and its file system busy.
void LiveFiles::release_unused(uint64_t time) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  if (!held_.empty() && held_.size() >= std::min(kMostHeld, descriptors.rlim_cur / 8)) {
    held_.erase(std::ranges::min_element(held_, {}, [](const auto& entry) { return entry.second.time; }));
  }
  if (time < next_release_) return;
  next_release_ = time + kGrace;
  std::erase_if(held_, [&](const auto& entry) {
    return entry.second.time + kGrace < time && kill(entry.second.pid, 0) != 0 && errno == ESRCH;
  });
}

uint64_t LiveFiles::version_of(const MapEvent& event, const ParentFinder& parent_of) const {
  if (!event.build_id.empty() || !event.path.starts_with('/')) return 0;
  struct stat status {};
  const auto is_at = [&](const std::string& root) {
    return stat((root + std::string(event.path)).c_str(), &status) == 0 && status.st_ino == event.inode;
  };
  const auto is_seen_by = [&](int32_t pid) { return has_proc_ && is_at(root_of(pid)); };
  if (!is_at("") && !is_seen_by(event.pid)) {
    if (!has_proc_ || !may_have_reused_numbers(event) || access(root_of(event.pid).c_str(), F_OK) == 0) return 0;
    // Its container may have gone with it, and an earlier one may have had another file under the same numbers.
    if (std::ranges::none_of(likely_neighbours(event.pid, parent_of), is_seen_by)) return kVersionOfNoFile;
  }
  // If it was written after it was mapped, no file has the version that is wanted.
  const uint64_t lag = now() - event.time;
  const bool is_newer =
      event.time != 0 && lag < kLongestLag && now(CLOCK_REALTIME) - to_nanoseconds(status.st_mtim) < lag;
  return is_newer ? event.time : version_in(status);
}

bool LiveFiles::hold(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of) {
  const uint64_t time = now();
  if (const auto known = held_.find(file); known != held_.end()) {
    known->second.pid = range.pid;
    known->second.time = time;
    return true;
  }
  release_unused(time);
  Found found = find(file, range, parent_of);
  return found && held_.emplace(file, Held{std::move(found), range.pid, time}).second;
}

std::unique_ptr<Binary> LiveFiles::open(const MappedFile& file, const MappedRange& range) {
  auto held = held_.extract(file);
  Found found = held ? std::move(held.mapped().found) : find(file, range, [](int32_t) { return kUnknownId; });
  if (found.descriptor && is_same_version(found.descriptor, file)) {
    found.binary = to_binary(ElfFile::open(found.descriptor), file, "");
  }
  if (!has_proc_) return std::move(found.binary);
  if (!found.binary) {
    const MappedRange living{living_thread(range.pid), range.start, range.end};
    return to_binary(read_loaded_image(file, living), file, root_of(range.pid));
  }
  // The host may have the same build as a container, and only the container its symbols.
  if (!has_symbols(*found.binary) && has_other_root(range.pid)) {
    Found own = find_in_root_of(range.pid, file, true);
    if (own.binary && has_symbols(*own.binary)) return std::move(own.binary);
  }
  return std::move(found.binary);
}

bool LiveFiles::is_shadowed(const MappedFile& file) {
  return access(file.path.c_str(), F_OK) == 0 && !open_if_same(file.path, file, false);
}

}  // namespace stipple
