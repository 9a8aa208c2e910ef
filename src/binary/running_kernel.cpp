#include "binary/running_kernel.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"

namespace stipple {
namespace {

constexpr std::string_view kCachePrefix = "kernel-symbols-";

bool is_ours(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & 0077) == 0;
}

// Empty if there is no private place, as when root runs with another user's HOME.
std::string cache_directory() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache == nullptr && home == nullptr) return "";
  std::filesystem::path parent = cache != nullptr ? cache : std::string(home) + "/.cache";
  struct stat status {};
  if (stat(parent.parent_path().c_str(), &status) == 0 && status.st_uid == geteuid()) mkdir(parent.c_str(), 0700);
  if (stat(parent.c_str(), &status) != 0 || (status.st_uid != geteuid() && (status.st_mode & S_ISVTX) == 0)) return "";
  const std::string directory = parent / "stipple";
  mkdir(directory.c_str(), 0700);
  return is_ours(directory) ? directory : "";
}

// Changes with the boot, and with each module's name, size and address, but not with its count of users.
std::string cache_name() {
  std::string state = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  if (state.empty()) return "";
  const std::string modules = read_file("/proc/modules").value_or("");
  for (const std::string_view line : split(modules, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() >= 6) state += fmt::format("{} {} {}\n", fields[0], fields[1], fields[5]);
  }
  return fmt::format("{}{:016x}", kCachePrefix, XXH3_64bits(state.data(), state.size()));
}

// Failing to store costs only time in the next run.
void store(const std::string& directory, const std::string& name, Bytes table) {
  for (const std::string& stale : list_directory(directory)) {
    if (stale.starts_with(kCachePrefix)) unlink(fmt::format("{}/{}", directory, stale).c_str());
  }
  const std::string path = directory + "/" + name;
  std::string draft = path + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file || !write_all(file.get(), table) || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
}

}  // namespace

KernelSymbols running_kernel_symbols() {
  const std::string directory = cache_directory();
  const std::string name = directory.empty() ? "" : cache_name();
  if (!name.empty()) {
    KernelSymbols cached = KernelSymbols::map(open_regular_file(directory + "/" + name));
    if (!cached.empty()) return cached;
  }
  KernelSymbols symbols = KernelSymbols::parse(read_file("/proc/kallsyms").value_or(""));
  if (!name.empty() && !symbols.empty()) store(directory, name, symbols.table());
  return symbols;
}

std::unique_ptr<ElfFile> running_kernel_vdso() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  // The section headers are the image's last part.
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  return ElfFile::from_image({reinterpret_cast<const uint8_t*>(header), size});
}

}  // namespace stipple
