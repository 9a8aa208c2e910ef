#include "resolve/frame_lines.h"

namespace stipple {

const FrameLines::Code& FrameLines::code_of(ModuleId id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  Code& code = entry->second;
  const Module& module = profile_[id];
  if (!is_new || module.kind != ModuleKind::kUser) return code;
  code.binary = host_.open({module.path, module.build_id}, {});
  if (code.binary == nullptr) return code;
  const ElfFile& file = code.binary->file();
  const ElfFile* debug = file.section(".debug_line") != nullptr ? &file : code.binary->debug_file();
  if (debug != nullptr) code.lines.emplace(*debug);
  return code;
}

SourceLine FrameLines::find(FrameId id) {
  const Frame& frame = profile_[id];
  const Function& function = profile_[frame.function];
  if (frame.line != 0 && !function.source.empty()) return {function.source, frame.line};
  const Code& code = code_of(function.module);
  const auto address = code.lines ? code.binary->file().to_link_address(frame.offset) : std::nullopt;
  const auto line = address ? code.lines->find(*address) : std::nullopt;
  return line ? SourceLine{std::string(line->file), line->number} : SourceLine();
}

}  // namespace stipple
