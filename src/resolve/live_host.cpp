#include "resolve/live_host.h"

#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#include <array>

#include "binary/running_kernel.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

bool is_same_inode(const Descriptor& candidate, const MappedFile& file) {
  struct stat status {};
  if (fstat(candidate.get(), &status) != 0 || status.st_ino != file.inode) return false;
  // A rebuilt file often gets the number of the one it replaces, but never its generation.
  long generation = 0;
  return file.inode_generation == 0 || ioctl(candidate.get(), FS_IOC_GETVERSION, &generation) != 0 ||
         static_cast<uint32_t>(generation) == file.inode_generation;
}

std::unique_ptr<ElfFile> open_mapped_file(const MappedFile& file, const MappedRange& range) {
  // The path as seen from here, as the process sees it, and the ways to a file that has lost its name.
  for (const std::string& path :
       {file.path, fmt::format("/proc/{}/root{}", range.pid, file.path),
        fmt::format("/proc/{}/map_files/{:x}-{:x}", range.pid, range.start.value, range.end.value),
        fmt::format("/proc/{}/exe", range.pid)}) {
    const Descriptor candidate = open_regular_file(path);
    if (!candidate || (file.build_id.empty() && !is_same_inode(candidate, file))) continue;
    auto elf = ElfFile::open(candidate);
    // A map record has room for 20 bytes of a build id.
    if (elf != nullptr && elf->build_id().starts_with(file.build_id)) return elf;
  }
  return nullptr;
}

}  // namespace

LiveHost::LiveHost() {
  utsname names{};
  uname(&names);
  machine_ = names.machine;
}

std::unique_ptr<Binary> LiveHost::open(const MappedFile& file, const MappedRange& range) {
  std::unique_ptr<ElfFile> elf;
  if (file.path.starts_with('/')) elf = open_mapped_file(file, range);
  if (file.path == "[vdso]") elf = running_kernel_vdso();
  if (elf == nullptr) return nullptr;
  return std::make_unique<Binary>(std::move(elf), file.path, DebugSearch{.directories = {kSystemDebugDirectory}});
}

std::optional<KernelSymbol> LiveHost::kernel_symbol(RuntimeAddress address) {
  if (!kernel_symbols_) kernel_symbols_ = running_kernel_symbols();
  return kernel_symbols_->find(address);
}

void LiveHost::describe_process(int32_t pid, RawSink& sink) { stipple::describe_process(pid, sink); }

std::string LiveHost::thread_name(int32_t tid) { return tid == 0 ? "swapper" : stipple::thread_name(tid); }

void LiveHost::touch_stack(int32_t tid, uint64_t start) {
  // Reading maps the shared zero page, which costs the process no memory. The kernel stops at the end of the stack.
  constexpr uint64_t kPageSize = 4096;
  std::array<char, 17> bytes{};
  std::array<iovec, bytes.size()> pages{};
  for (size_t i = 0; i < pages.size(); ++i) pages[i] = {reinterpret_cast<void*>(start + i * kPageSize), 1};
  const iovec local{bytes.data(), bytes.size()};
  process_vm_readv(tid, &local, 1, pages.data(), pages.size(), 0);
}

}  // namespace stipple
