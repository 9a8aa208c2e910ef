#include "formats/pmclog/processes.h"

#include <algorithm>

#include "base/text.h"
#include "binary/kernel_image.h"

namespace stipple::pmclog {
namespace {

// No file has more code, so an address further from a mapping's start is not in it.
constexpr uint64_t kLongestCode = 1 << 30;

}  // namespace

Processes::Processes(const Layout& layout, const ReadOptions& options, Profile& profile)
    : layout_(layout),
      profile_(profile),
      images_(options, profile),
      unmapped_(images_.unmapped()),
      // An exported Linux profile has no mapping for its kernel.
      unmapped_kernel_(options.kallsyms.empty()
                           ? images_.nameless({ModuleKind::kKernel, "[kernel]"}, Counter::kUnnamedUnmapped)
                           : images_.linux_kernel()) {}

const Processes::File& Processes::program(std::string_view path) {
  if (const auto known = programs_.find(path); known != programs_.end()) return known->second;
  const std::string name(path);
  const auto elf = find_foreign_file({name}, images_.paths(), false);
  const auto placement = elf != nullptr ? place_program(*elf) : std::nullopt;
  CodeImage& image =
      placement ? images_.program(name) : images_.nameless({ModuleKind::kUser, name}, Counter::kUnnamedNoBinary);
  return programs_[name] = {&image, placement};
}

const Processes::File& Processes::kernel_object(std::string_view path) {
  if (const auto known = kernel_objects_.find(path); known != kernel_objects_.end()) return known->second;
  const Module module{ModuleKind::kKernel, std::string(path)};
  // Older kernels log only a file's name.
  for (const char* directory : {"", "/boot/kernel/", "/boot/modules/"}) {
    const auto elf = find_foreign_file({directory + module.path}, images_.paths(), true);
    if (elf == nullptr) continue;
    const Placement placement = place_kernel_object(*elf);
    auto symbols = KernelSymbols::of(kernel_image_symbols(*elf, RuntimeAddress(), FileOffset(), true));
    return kernel_objects_[module.path] = {&images_.listed(module, std::move(symbols), placement.anchor.value),
                                           placement};
  }
  return kernel_objects_[module.path] = {&images_.nameless(module, Counter::kUnnamedNoBinary)};
}

const Processes::Region* Processes::find(const Space& space, uint64_t address) {
  const auto after = space.upper_bound(address);
  return after != space.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

void Processes::unmap(Space& space, uint64_t start, uint64_t end) {
  if (end <= start) return;
  // What lies above the hole is known to be code only if the file says so.
  if (const Region* last = find(space, end); last != nullptr && last->file->placement) space.emplace(end, *last);
  const auto after = space.erase(space.lower_bound(start), space.lower_bound(end));
  if (after != space.begin()) std::prev(after)->second.end = std::min(std::prev(after)->second.end, start);
}

void Processes::map(Space& space, uint64_t start, const File& file) {
  uint64_t end = start + std::min(file.placement ? file.placement->length : kLongestCode, UINT64_MAX - start);
  const auto next = space.upper_bound(start);
  if (!file.placement && next != space.end()) end = std::min(end, next->first);
  unmap(space, start, end);
  space[start] = {end, start - (file.placement ? file.placement->offset.value : 0), &file};
}

void Processes::exec(const Record& record) {
  rename(record.pid, file_name(record.text));
  Space& space = processes_[record.pid].space;
  space.clear();
  const File& file = program(record.text);
  const bool has_bases = layout_.major() >= kLatestVersion;
  if (!file.placement) {
    if (record.loader_base != 0) map(space, record.loader_base, program("[runtime linker]"));
    return map(space, record.program_base, file);
  }
  const Placement& placement = *file.placement;
  if (has_bases || !placement.is_movable) {
    map(space, record.program_base + placement.anchor.value, file);
  } else if (placement.loader.empty()) {
    map(space, record.entry - (placement.entry - placement.anchor), file);
  } else {
    profile_.quality.note("Logs before version 10 do not say where exec puts a position-independent program.");
  }
  if (placement.loader.empty()) return;
  const File& loader = program(placement.loader);
  if (has_bases) {
    map(space, record.loader_base + (loader.placement ? loader.placement->anchor.value : 0), loader);
  } else if (loader.placement) {
    map(space, record.entry - (loader.placement->entry - loader.placement->anchor), loader);
  }
}

void Processes::rename(int32_t pid, std::string_view name) {
  processes_[pid].name = name;
  tasks_.erase(tasks_.lower_bound({pid, INT32_MIN}), tasks_.upper_bound({pid, INT32_MAX}));
}

void Processes::apply(const Record& record) {
  switch (record.type) {
    case Type::kMapIn:
      return map(space_of(record.pid), record.start,
                 record.pid == kKernelPid ? kernel_object(record.text) : program(record.text));
    case Type::kMapOut:
      return unmap(space_of(record.pid), record.start, record.end);
    case Type::kExec:
      return exec(record);
    case Type::kFork: {
      const Process parent = processes_[record.pid];
      processes_[record.child_pid].space = parent.space;
      return rename(record.child_pid, parent.name);
    }
    case Type::kExit:
    case Type::kExitCount:
      // The names stay, since the kernel is still sampled as it clears up.
      return processes_[record.pid].space.clear();
    case Type::kAttach:
      if (processes_[record.pid].name.empty()) rename(record.pid, file_name(record.text));
      return;
    case Type::kProcessCreate:
      if (processes_[record.pid].name != record.text) rename(record.pid, record.text);
      return;
    case Type::kThreadCreate:
      tasks_[{record.pid, record.tid}] = {std::string(record.text)};
      return;
    default:
      // An exited thread keeps its name too, until its id is used again.
      return;
  }
}

ThreadId Processes::thread_of(const Record& sample) {
  Task& task = tasks_[{sample.pid, sample.tid}];
  if (!task.row) {
    const std::string& process = processes_[sample.pid].name;
    task.row = profile_.intern(Thread{sample.pid, sample.tid, task.name.empty() ? process : task.name, process});
  }
  return *task.row;
}

StackId Processes::stack_of(const Record& sample) {
  const Space& user = processes_[sample.pid].space;
  bool in_kernel = (sample.flags & kUserMode) == 0;
  frames_.clear();
  for (ByteReader addresses = sample.addresses; !addresses.empty();) {
    const uint64_t address = read_address(addresses, layout_.word_size);
    bool is_caller = !frames_.empty();
    // Nothing marks where a chain leaves the kernel. Its first user address is where the thread was interrupted.
    if (in_kernel && is_caller) {
      const Region* own = layout_.word_size == 4 ? find(user, address) : nullptr;
      const bool is_own = own != nullptr && (own->file->placement || find(kernel_, address) == nullptr);
      in_kernel = is_caller = layout_.word_size == 4 ? !is_own : address >> 63 != 0;
    }
    const Region* region = find(in_kernel ? kernel_ : user, address - (is_caller ? 1 : 0));
    if (region == nullptr) {
      frames_.push_back(images_.frame(in_kernel ? unmapped_kernel_ : unmapped_, address, is_caller));
    } else {
      frames_.push_back(images_.frame(*region->file->image, address - region->bias, is_caller));
      sampled_without_file_ = sampled_without_file_ || !region->file->placement;
    }
  }
  return images_.stack(frames_);
}

void Processes::finish() {
  if (!sampled_without_file_) return;
  profile_.quality.note(
      "A log has neither symbols nor the sizes of mappings, so addresses in binaries that are not here count for the "
      "one mapped next below them; give --sysroot or --debug-dir.");
}

}  // namespace stipple::pmclog
