#include "resolve/profile_code.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/debuginfod.h"
#include "binary/dwarf_file.h"

namespace stipple {
namespace {

// Without a build id, the file at a path is the recorded one if this is the recorded machine, the recorder saw it
// there, and it has been neither written nor renamed since the recording began. Returns its inode, or 0.
uint64_t untouched_inode(const std::string& path, const Origin& origin) {
  utsname names{};
  struct stat status {};
  if (uname(&names) != 0 || origin.fact("host") != names.nodename || stat(path.c_str(), &status) != 0) return 0;
  if (origin.facts.contains(shadowed_fact(path))) return 0;
  return to_nanoseconds(status.st_ctim) < origin.start_date ? status.st_ino : 0;
}

}  // namespace

std::unique_ptr<Binary> ProfileCode::open(const Module& module, const Origin& origin) {
  const bool is_kernel = is_kernel_itself(module);
  if ((!is_kernel && module.kind != ModuleKind::kUser) || module.path.empty()) return nullptr;
  MappedFile file{is_kernel && !module.path.starts_with('/') ? "vmlinux" : module.path, module.build_id};
  if (file.build_id.empty()) file.inode = untouched_inode(file.path, origin);
  const auto fetch_debug_file = [&](const std::string& id) {
    return paths_.servers != nullptr ? paths_.servers->fetch(Debuginfod::Kind::kDebugFile, id, module.name()) : nullptr;
  };
  if (auto binary = host_.open(file, {})) {
    const auto has_own = [&] { return binary->debug_file() != nullptr && has_dwarf(*binary->debug_file()); };
    if (paths_.servers == nullptr || has_dwarf(binary->file()) || has_own()) return binary;
    if (auto fetched = fetch_debug_file(binary->file().build_id())) binary->set_debug_file(std::move(fetched));
    return binary;
  }
  auto debug = find_foreign_file(file, paths_, true);
  if (debug == nullptr) debug = fetch_debug_file(file.build_id);
  return debug != nullptr ? std::make_unique<Binary>(std::move(debug), file.path, debug_search(paths_)) : nullptr;
}

ModuleCode* ProfileCode::of(const Profile& profile, ModuleId id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  if (auto binary = is_new ? open(profile[id], profile.origin) : nullptr) {
    entry->second = std::make_unique<ModuleCode>(profile[id], std::move(binary), paths_.servers);
  }
  return entry->second.get();
}

SourceLine ProfileCode::line_of(const Profile& profile, FrameId id) {
  const Frame& frame = profile[id];
  const Function& function = profile[frame.function];
  if (frame.line != 0 && !function.source.empty()) return {function.source, frame.line};
  ModuleCode* code = frame.offset.value != 0 ? of(profile, function.module) : nullptr;
  if (code == nullptr) return {};
  const auto address = code->locate(function, frame.offset);
  const DebugInfo::Line line = address ? code->debug_info().line_at(*address) : DebugInfo::Line();
  return line.number != 0 ? SourceLine{std::string(line.file), line.number} : SourceLine();
}

std::vector<std::string> ProfileCode::notes(const Profile& profile) const {
  std::vector<std::string> notes;
  for (const auto& [id, code] : modules_) {
    const DebugInfo* info = code != nullptr ? code->opened_debug_info() : nullptr;
    if (info == nullptr) continue;
    const std::string name = printable(profile[id].name());
    if (!info->missing_files().empty()) {
      notes.push_back(
          fmt::format("Inlined frames of {} are missing for lack of the right {}; --debug-dir finds such files.", name,
                      some_of(info->missing_files())));
    }
    if (!info->damage().empty()) {
      notes.push_back(fmt::format("Lines of {} may be missing, as its DWARF is damaged: {}.", name, info->damage()));
    }
  }
  return notes;
}

}  // namespace stipple
