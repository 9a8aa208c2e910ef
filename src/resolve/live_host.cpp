#include "resolve/live_host.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tuple>

#include "binary/running_kernel.h"
#include "capture/process_memory.h"
#include "capture/procfs.h"
#include "resolve/loaded_image.h"

namespace stipple {

LiveHost::LiveHost(const JobCgroup* job)
    : job_(job), has_proc_(is_proc_ours()), sees_all_processes_(is_in_first_pid_namespace()) {
  utsname names{};
  uname(&names);
  machine_ = names.machine;
}

std::unique_ptr<Binary> LiveHost::open(const MappedFile& file, const MappedRange& range) {
  if (file.path.starts_with('/')) return files_.open(file, range);
  auto elf = file.path == "[vdso]" ? running_kernel_vdso() : nullptr;
  if (file.path == kNarrowVdso && has_proc_) elf = read_vdso({living_thread(range.pid), range.start, range.end});
  if (elf == nullptr) return nullptr;
  return std::make_unique<Binary>(std::move(elf), file.path, DebugSearch{.directories = {kSystemDebugDirectory}});
}

bool LiveHost::hold(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of) {
  return file.path.starts_with('/') ? files_.hold(file, range, parent_of) : file.path == kNarrowVdso;
}

std::string LiveHost::cgroup_path(uint64_t id, int32_t tid, std::string_view recorded) {
  if (job_ != nullptr && id == job_->id()) return job_->path();
  if (!cgroups_) cgroups_.emplace();
  return cgroups_->path_of(id, has_proc_ ? tid : kUnknownId, recorded);
}

std::optional<KernelSymbol> LiveHost::kernel_symbol(RuntimeAddress address) {
  if (!kernel_symbols_) kernel_symbols_ = running_kernel_symbols();
  return kernel_symbols_->find(address);
}

void LiveHost::describe_process(int32_t pid, RawSink& sink) {
  if (has_proc_) stipple::describe_process(pid, sink);
}

std::string LiveHost::thread_name(int32_t tid) {
  if (tid == 0) return sees_all_processes_ ? "swapper" : "[outside]";
  return has_proc_ ? stipple::thread_name(tid) : "";
}

void LiveHost::touch_stack(int32_t tid, uint64_t start) {
  // The stack pointer may be below the stack's mapping. A read through /proc makes that grow, where any other fails and
  // leaves a warning in the kernel's log.
  if (has_proc_) {
    const Descriptor memory(::open(fmt::format("/proc/{}/mem", tid).c_str(), O_RDONLY | O_CLOEXEC));
    char byte = 0;
    std::ignore = pread(memory.get(), &byte, 1, static_cast<off_t>(start));
  }
  touch_stack_pages(tid, start);
}

}  // namespace stipple
