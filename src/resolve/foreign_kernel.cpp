#include "resolve/foreign_kernel.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "binary/kernel_image.h"
#include "binary/running_kernel.h"

namespace stipple {
namespace {

std::string running_kernel_build_id() try {
  constexpr uint32_t kBuildIdNote = 3;
  const std::string notes = read_file("/sys/kernel/notes").value_or("");
  for (ByteReader reader(as_bytes(notes), std::endian::native); !reader.empty();) {
    const uint64_t name_size = reader.u32();
    const uint64_t size = reader.u32();
    const uint32_t type = reader.u32();
    const std::string_view name = reader.padded_string((name_size + 3) / 4 * 4);
    const Bytes value = reader.bytes((size + 3) / 4 * 4).first(size);
    if (type == kBuildIdNote && name == "GNU") return to_hex(value);
  }
  return "";
} catch (const FormatError&) {
  return "";
}

// Moves symbols to where the kernel was in the recorded boot. Where the modules were then is not known.
KernelSymbols place(std::vector<KernelSymbolLine> lines, const KernelMapping* kernel) {
  if (kernel != nullptr && !kernel->anchor.empty() && kernel->offset.value != 0) {
    const auto anchor = std::ranges::find(lines, kernel->anchor, &KernelSymbolLine::name);
    if (const uint64_t shift = anchor == lines.end() ? 0 : kernel->offset.value - anchor->address) {
      std::erase_if(lines, [](const KernelSymbolLine& line) { return !line.module.empty(); });
      for (KernelSymbolLine& line : lines) line.address += shift;
    }
  }
  return KernelSymbols::of(std::move(lines));
}

// Whether the code in `symbols` starts, or ends, exactly at `address`.
bool is_edge(const KernelSymbols& symbols, RuntimeAddress address) {
  return symbols.find(address).has_value() != symbols.find(address - 1).has_value();
}

// Whether "[snd_pcm]" in a symbol list is what was mapped from "/lib/modules/.../snd-pcm.ko.xz" or "[snd-pcm]".
bool is_same_module(std::string_view listed, std::string_view path) {
  std::string name(file_name(path));
  if (!name.starts_with('[')) name = "[" + name.substr(0, name.find(".ko")) + "]";
  std::ranges::replace(name, '-', '_');
  return name == listed;
}

}  // namespace

ForeignKernel::ForeignKernel(const ForeignPaths& paths) : paths_(paths) {
  if (paths.kallsyms.empty()) return;
  auto text = read_file(paths.kallsyms);
  if (!text) throw Error("cannot read {}: {}", paths.kallsyms, describe_errno());
  if (text->starts_with("\x1f\x8b")) throw Error("{} is compressed; expand it with gunzip first", paths.kallsyms);
  list_text_ = text->starts_with("\xef\xbb\xbf") ? text->substr(3) : std::move(*text);
  if (parse_kallsyms(list_text_).empty()) {
    throw Error("{} holds no kernel addresses; copy /proc/kallsyms as root, who alone may see them", paths.kallsyms);
  }
}

void ForeignKernel::offer_list(std::string kallsyms) {
  if (!list_text_.empty()) return;
  list_text_ = std::move(kallsyms);
  list_.reset();
}

void ForeignKernel::set_system(std::string release, const std::string& host_name) {
  utsname here{};
  is_running_ = uname(&here) == 0 && release == here.release && host_name == here.nodename;
  release_ = std::move(release);
}

bool ForeignKernel::is_running() const {
  if (!release_.empty() || !text_) return is_running_;
  const KernelSymbols running = running_kernel_symbols();
  return is_edge(running, text_->first) && is_edge(running, text_->second);
}

KernelSymbols ForeignKernel::load_list(const KernelMapping* kernel) {
  if (!list_text_.empty()) return place(parse_kallsyms(list_text_), kernel);
  if (kernel == nullptr || kernel->offset.value == 0) return {};
  const std::string& id = kernel->file.build_id;
  if (id.empty() || is_same_build(running_kernel_build_id(), id)) {
    // Without a build id, code that starts and ends at the same addresses tells that it is this kernel.
    KernelSymbols running = running_kernel_symbols();
    if (is_edge(running, RuntimeAddress(kernel->offset.value)) &&
        (!id.empty() || is_running_ || is_edge(running, kernel->end))) {
      return running;
    }
    if (id.empty()) return {};
    if (!running.empty()) return place(parse_kallsyms(read_file("/proc/kallsyms").value_or("")), kernel);
  }
  const std::string entry = perf_cache_entry(id);
  return entry.empty() ? KernelSymbols() : place(parse_kallsyms(read_file(entry + "/kallsyms").value_or("")), kernel);
}

KernelSymbols ForeignKernel::load_image(const KernelMapping& mapping) const {
  std::vector<std::string> names{mapping.file.path};
  if (!mapping.anchor.empty()) {
    // Where the kernel was put at boot is hidden.
    if (mapping.offset.value == 0) return {};
    names.insert(names.end(), {"vmlinux", "/boot/vmlinux-" + release_, "/usr/lib/debug/boot/vmlinux-" + release_,
                               "/usr/lib/debug/lib/modules/" + release_ + "/vmlinux"});
  }
  for (const std::string& name : names) {
    if (const auto file = find_foreign_file({name, mapping.file.build_id}, paths_, true)) {
      return place(kernel_image_symbols(*file, mapping.start, mapping.offset, !mapping.anchor.empty()), &mapping);
    }
  }
  return {};
}

std::optional<KernelSymbol> ForeignKernel::find(const KernelMapping* mapping, RuntimeAddress address) {
  const bool is_anchored = mapping != nullptr && !mapping->anchor.empty();
  if (!list_ || (is_anchored && !list_is_placed_)) {
    list_ = load_list(is_anchored ? mapping : nullptr);
    list_is_placed_ = is_anchored;
  }
  auto symbol = list_->find(address);
  if (mapping == nullptr) return symbol;
  if (symbol && (symbol->module.empty() || is_anchored || is_same_module(symbol->module, mapping->file.path))) {
    return symbol;
  }
  const auto [image, is_new] = images_.try_emplace({mapping->file.path, mapping->start.value});
  if (is_new) image->second = load_image(*mapping);
  return image->second.find(address);
}

}  // namespace stipple
