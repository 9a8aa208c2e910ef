#include "formats/oprofile_tree/tree_images.h"

#include <gelf.h>
#include <sys/stat.h>

#include "base/text.h"
#include "binary/kernel_image.h"

namespace stipple::oprofile {
namespace {

constexpr uint64_t kPageSize = 4096;

// The inode of the file at `path` here if it is the recorded one, of which a tree keeps only the time; otherwise 0.
uint64_t local_inode(const std::string& path, uint64_t modified) {
  struct stat status {};
  const bool is_same = modified != 0 && stat(path.c_str(), &status) == 0 && uint64_t(status.st_mtime) == modified;
  return is_same ? status.st_ino : 0;
}

// OProfile's agents leave an object file, each of whose sections has the address at which its code was generated.
KernelSymbols generated_symbols(const ElfFile& file) {
  const ElfSection* table = file.section(".symtab");
  if (table == nullptr) return {};
  std::vector<KernelSymbolLine> lines;
  Elf_Data* data = elf_getdata(elf_getscn(file.handle(), table->index), nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(file.handle(), table->link, symbol.st_name);
    const size_t section = symbol.st_shndx - size_t{1};
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || section >= file.sections().size()) continue;
    lines.push_back({.address = file.sections()[section].address.value + symbol.st_value, .name = name, .code = true});
  }
  for (const ElfSection& section : file.sections()) lines.push_back({.address = section.address.value + section.size});
  return KernelSymbols::of(std::move(lines));
}

}  // namespace

TreeImages::TreeImages(std::string session, CodeImages& code) : session_(std::move(session)), code_(code) {
  if (code.paths().kallsyms.empty()) return;
  std::string text = read_file(code.paths().kallsyms).value_or("");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  for (const KernelSymbolLine& line : parse_kallsyms(text)) {
    if (!line.module.empty() && line.code) {
      // A module's code comes first in its pages.
      uint64_t& start = kernel_starts_.try_emplace(std::string(line.module), UINT64_MAX).first->second;
      start = std::min(start, line.address - line.address % kPageSize);
    } else if (line.name == "_stext" || (line.name == "_text" && !kernel_starts_.contains(""))) {
      kernel_starts_[""] = line.address;
    }
  }
}

TreeImage& TreeImages::find(ImageName name, bool is_kernel) {
  // A kernel image without a directory is under {kern} as a caller, but may be under {root} as a callee.
  if (is_kernel && name.name.rfind('/') == 0) name.name.erase(0, 1);
  return images_.try_emplace({name.name, name.start, name.symbol_file}, TreeImage{name, is_kernel}).first->second;
}

FrameId TreeImages::frame(TreeImage& image, uint64_t key, bool is_caller) {
  if (image.placement.code == nullptr) image.placement = place(image);
  return code_.frame(*image.placement.code, image.placement.base + key, is_caller);
}

TreeImage::Placement TreeImages::place(const TreeImage& image) {
  const std::string& path = image.name.name;
  if (image.name.start) return place_region(image.name);
  if (image.is_kernel) return place_kernel(path, image.modified);
  return {&code_.program(path, local_inode(path, image.modified) != 0)};
}

TreeImage::Placement TreeImages::place_region(const ImageName& name) {
  if (name.name == "[vdso]") return {&code_.nameless({ModuleKind::kUser, name.name}, Counter::kUnnamedNoBinary)};
  const auto [entry, is_new] = generated_.try_emplace(name.symbol_file, &code_.anonymous());
  if (const auto file = is_new ? ElfFile::open(session_ + "/" + name.symbol_file) : nullptr) {
    const Module module{ModuleKind::kAnonymous, std::string(file_name(name.symbol_file))};
    entry->second = &code_.listed(module, generated_symbols(*file), 0);
  }
  return {entry->second, *name.start};
}

TreeImage::Placement TreeImages::place_kernel(const std::string& name, uint64_t modified) {
  if (name == "no-vmlinux") return {&code_.linux_kernel()};
  const bool is_list = name == "/proc/kallsyms";
  const bool is_module = !name.starts_with('/') && !name.starts_with("vmlinu");
  const Module module{ModuleKind::kKernel, is_list ? "[kernel.kallsyms]" : is_module ? "[" + name + "]" : name};
  if (const auto start = kernel_starts_.find(is_module ? module.path : ""); start != kernel_starts_.end()) {
    return {&code_.linux_kernel(), start->second};
  }
  const std::string path = is_list ? "vmlinux" : is_module ? name + ".ko" : name;
  const auto file = find_foreign_file({.path = path, .inode = local_inode(path, modified)}, code_.paths(), true);
  if (const ElfSection* text = file != nullptr ? file->section(".text") : nullptr) {
    auto symbols = KernelSymbols::of(kernel_image_symbols(*file, RuntimeAddress(), FileOffset(), true));
    return {&code_.listed(module, std::move(symbols), text->address.value)};
  }
  return {&code_.nameless(module, Counter::kUnnamedKernel)};
}

}  // namespace stipple::oprofile
