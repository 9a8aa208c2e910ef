#include "resolve/foreign_host.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "binary/debuginfod.h"
#include "binary/running_kernel.h"

namespace stipple {
namespace {

void check_directory(const std::string& path) {
  if (access((path + "/").c_str(), X_OK) != 0) throw Error("cannot search {}: {}", path, describe_errno());
}

}  // namespace

ForeignHost::ForeignHost(ForeignPaths paths, Quality& quality) : paths_(std::move(paths)), quality_(quality) {
  if (!paths_.sysroot.empty()) check_directory(paths_.sysroot);
  for (const std::string& directory : paths_.debug_directories) check_directory(directory);
}

void ForeignHost::date_by(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) paths_.latest_date = to_nanoseconds(status.st_mtim);
}

std::unique_ptr<Binary> ForeignHost::find_binary(const MappedFile& file) const {
  auto elf = file.path == "[vdso]" ? running_kernel_vdso() : nullptr;
  const bool same =
      elf != nullptr && (file.build_id.empty() ? kernel_.is_running() : is_same_build(elf->build_id(), file.build_id));
  if (!same) elf = find_foreign_file(file, paths_, false);
  if (elf == nullptr && paths_.servers != nullptr && file.path.starts_with('/')) {
    elf = paths_.servers->fetch(Debuginfod::Kind::kExecutable, file.build_id, file_name(file.path));
  }
  return elf != nullptr ? std::make_unique<Binary>(std::move(elf), file.path, debug_search(paths_)) : nullptr;
}

std::unique_ptr<Binary> ForeignHost::open(const MappedFile& file, const MappedRange& /*range*/) {
  auto binary = find_binary(file);
  if (binary == nullptr && file.path.starts_with('/')) {
    quality_.note("Some recorded binaries are not here, or not known to be the same; give --sysroot or --debug-dir.");
  }
  return binary;
}

std::optional<KernelSymbol> ForeignHost::find_symbol(const KernelMapping* mapping, RuntimeAddress address) {
  auto symbol = kernel_.find(mapping, address);
  if (!symbol && paths_.kallsyms.empty()) {
    quality_.note("Some of the recorded kernel's symbols are not here; give --kallsyms, --sysroot or --debug-dir.");
  }
  return symbol;
}

}  // namespace stipple
