#include "cli/compat/image_details.h"

#include <sys/stat.h>

#include <algorithm>

namespace stipple::compat {

ImageDetails::ImageDetails(const Profile& profile, const ReadOptions& options)
    : profile_(profile), host_({options.sysroot, options.debug_directories, options.kallsyms}, unused_) {}

ImageDetails::Image& ImageDetails::image_of(const Function& function) {
  const auto [entry, is_new] = images_.try_emplace(function.module);
  const Module& module = profile_[function.module];
  if (!is_new || module.kind != ModuleKind::kUser) return entry->second;
  MappedFile file{module.path, module.build_id};
  // OProfile keeps no build id. If its reader took names from a file, it has found that file to be the recorded one.
  const bool has_names = std::ranges::any_of(
      profile_.functions(), [&](const Function& other) { return other.module == function.module && other.named; });
  if (struct stat status{}; has_names && module.build_id.empty() && stat(module.path.c_str(), &status) == 0) {
    file.inode = status.st_ino;
  }
  entry->second.binary = host_.open(file, {});
  return entry->second;
}

std::optional<LinkAddress> ImageDetails::link_address(const Function& function, FileOffset offset) {
  const Image& image = image_of(function);
  return image.binary != nullptr ? image.binary->file().to_link_address(offset) : std::nullopt;
}

uint64_t ImageDetails::address(const Function& function, FileOffset offset) {
  return link_address(function, offset).value_or(LinkAddress(offset.value)).value;
}

std::optional<DebugInfo::Line> ImageDetails::line(const Function& function, FileOffset offset) {
  const auto linked = link_address(function, offset);
  if (!linked) return std::nullopt;
  Image& image = image_of(function);
  if (!image.lines) image.lines.emplace(*image.binary, nullptr);
  const DebugInfo::Line found = image.lines->line_at(*linked);
  return found.number != 0 ? std::optional(found) : std::nullopt;
}

std::string ImageDetails::mangled_name(const Function& function) {
  const auto start = link_address(function, function.start);
  const auto symbol = start ? image_of(function).binary->find_symbol(*start) : std::nullopt;
  return symbol && symbol->start == *start ? std::string(symbol->name) : function.name;
}

}  // namespace stipple::compat
