#include "formats/code_images.h"

#include <absl/container/flat_hash_map.h>
#include <sys/stat.h>

#include <map>
#include <tuple>

#include "binary/demangle.h"
#include "resolve/code_module.h"
#include "resolve/foreign_host.h"
#include "resolve/kernel_code.h"

namespace stipple {

struct CodeImage {
  Module module;
  Counter cause = Counter::kUnnamedNoSymbol;  // Why a frame in it has no name.
  bool is_linux_kernel = false;
  std::optional<CodeModule> file;
  KernelSymbols symbols;
  uint64_t base = 0;
  absl::flat_hash_map<uint64_t, FrameId> frames;
};

struct CodeImages::State {
  State(const ReadOptions& options, Profile& target)
      : profile(target), paths{options.sysroot, options.debug_directories, options.kallsyms} {}

  // Calls prepare(CodeImage&) only if the image is new.
  template <class Prepare>
  CodeImage& image(const Module& module, uint64_t variant, Prepare prepare) {
    const auto [entry, is_new] = images.try_emplace({module.kind, module.path, variant});
    if (is_new) {
      entry->second.module = module;
      prepare(entry->second);
    }
    return entry->second;
  }

  FrameId resolve(CodeImage& image, FileOffset offset, bool in_call) {
    if (image.is_linux_kernel) return kernel.site_at(RuntimeAddress(offset.value)).frame;
    if (image.file) return image.file->add_site(offset, in_call, {}).frame;
    const ModuleId module = profile.intern(image.module);
    const auto symbol = image.symbols.find(RuntimeAddress(image.base) + offset.value);
    if (!symbol) return table.frame(table.unnamed_function(module, offset.value, offset, image.cause), offset);
    const Function function{module, demangle(symbol->name), FileOffset(symbol->start.value - image.base)};
    return table.frame(profile.intern(function), offset);
  }

  Profile& profile;
  ForeignPaths paths;
  ForeignHost host{paths, profile.quality};
  FrameTable table{profile};
  KernelCode kernel{host, table};
  std::map<std::tuple<ModuleKind, std::string, uint64_t>, CodeImage> images;
  std::vector<std::optional<Counter>> causes;  // By frame. FrameTable counts only one sample at a time.
};

CodeImages::CodeImages(const ReadOptions& options, Profile& profile)
    : state_(std::make_unique<State>(options, profile)) {}
CodeImages::~CodeImages() = default;

const ForeignPaths& CodeImages::paths() const { return state_->paths; }

CodeImage& CodeImages::program(const std::string& path, bool is_local) {
  return state_->image({ModuleKind::kUser, path}, is_local ? 1 : 0, [&](CodeImage& image) {
    MappedFile file{path};
    if (struct stat status{}; is_local && stat(path.c_str(), &status) == 0) file.inode = status.st_ino;
    if (find_foreign_file(file, paths(), false) == nullptr) image.cause = Counter::kUnnamedNoBinary;
    image.file.emplace(std::move(file), ModuleKind::kUser, state_->host, state_->table);
  });
}

CodeImage& CodeImages::listed(const Module& module, KernelSymbols symbols, uint64_t base) {
  // Each list is another image, even under one name: two processes' generated code, say.
  return state_->image(module, UINT64_MAX - state_->images.size(), [&](CodeImage& image) {
    image.symbols = std::move(symbols);
    image.base = base;
  });
}

CodeImage& CodeImages::nameless(const Module& module, Counter cause) {
  return state_->image(module, 2, [&](CodeImage& image) { image.cause = cause; });
}

CodeImage& CodeImages::linux_kernel() {
  return state_->image({ModuleKind::kKernel}, 0, [](CodeImage& image) {
    image.is_linux_kernel = true;
    image.cause = Counter::kUnnamedKernel;
  });
}

CodeImage& CodeImages::anonymous() {
  return nameless({ModuleKind::kAnonymous, "[anonymous]"}, Counter::kUnnamedAnonymous);
}

CodeImage& CodeImages::unmapped() { return nameless({ModuleKind::kAnonymous, "[unknown]"}, Counter::kUnnamedUnmapped); }

FrameId CodeImages::frame(CodeImage& image, uint64_t offset, bool is_caller) {
  if (is_caller && offset > 0) --offset;
  const auto [entry, is_new] = image.frames.try_emplace(offset);
  if (!is_new) return entry->second;
  const FrameId id = entry->second = state_->resolve(image, FileOffset(offset), is_caller);
  state_->causes.resize(state_->profile.frames().size());
  if (!state_->profile.function_of(id).named) state_->causes[index_of(id)] = image.cause;
  return id;
}

StackId CodeImages::stack(std::span<const FrameId> frames, uint64_t samples) {
  Profile& profile = state_->profile;
  for (const FrameId frame : frames) {
    if (profile.module_of(frame).kind == ModuleKind::kMarker) continue;
    profile.quality[Counter::kFrames] += samples;
    if (const auto cause = state_->causes[index_of(frame)]) profile.quality[*cause] += samples;
  }
  return profile.intern_stack(frames);
}

}  // namespace stipple
