#include "resolve/code_reader.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "binary/demangle.h"
#include "binary/kernel_image.h"
#include "binary/line_table.h"
#include "binary/unit_sources.h"
#include "resolve/code_map.h"

namespace stipple {
namespace {

using Kind = Instruction::Kind;

bool is_kernel_itself(const Module& module) {
  return module.kind == ModuleKind::kKernel &&
         (module.path.starts_with("[kernel.kallsyms]") || module.name().starts_with("vmlinu"));
}

// Whether `place` is `name`, perhaps with a parameter list or an offset behind it.
bool is_in_function(std::string_view place, std::string_view name) {
  if (!place.starts_with(name)) return false;
  place.remove_prefix(name.size());
  return place.empty() || place.starts_with('(') || place.starts_with("+0x");
}

std::string why_absent(const Module& module) {
  if (module.kind == ModuleKind::kAnonymous) return "This code was in no file, so it cannot be shown.";
  if (is_kernel_itself(module)) return "The kernel's code is not here; give its vmlinux with --debug-dir.";
  if (module.kind == ModuleKind::kKernel) return "The code of kernel modules and BPF programs cannot be shown.";
  if (module.path.empty()) return "The profile does not say which file this code is in.";
  const auto other = ElfFile::open(module.path);
  const char* remedy = "give the recorded file with --debug-dir or --sysroot.";
  if (other == nullptr) return fmt::format("{} is not here; {}", module.path, remedy);
  if (module.build_id.empty()) {
    return fmt::format("The profile has no build id for {}, so the file here may be another; {}", module.path, remedy);
  }
  return fmt::format("{} has changed: its build id is {}, not {}; {}", module.path,
                     other->build_id().empty() ? "missing" : other->build_id(), module.build_id, remedy);
}

// The earliest date at which the binary is known to have existed.
uint64_t build_date(const Profile& profile, const Module& module) {
  const uint64_t recorded = profile.origin.start_date;
  struct stat status {};
  const auto file = ElfFile::open(module.path);
  if (!file || !is_same_build(file->build_id(), module.build_id) || stat(module.path.c_str(), &status) != 0) {
    return recorded;
  }
  const uint64_t written = status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec;
  return recorded == 0 ? written : std::min(recorded, written);
}

}  // namespace

struct CodeReader::Code {
  // Where the frame at `offset` of `function` is in the binary. Nothing if the binary does not have it there.
  std::optional<LinkAddress> locate(const Module& module, const Function& function, FileOffset offset) {
    if (module.kind == ModuleKind::kKernel) return locate_by_name(function, offset);
    const auto address = binary->file().to_link_address(offset);
    if (address && (!module.build_id.empty() || !function.named)) return address;
    // The user vouched for this file, and the name is all there is to check it by.
    if (address && map->function_start(*address) && is_in_function(map->name_at(*address), function.name)) {
      return address;
    }
    return locate_by_name(function, offset);
  }

  // For a frame with a run-time address, as in the kernel and in `perf script`. The name must be that of one function.
  std::optional<LinkAddress> locate_by_name(const Function& function, FileOffset offset) {
    if (symbols.empty()) {
      for (const auto& symbol : kernel_image_symbols(binary->file(), RuntimeAddress(), FileOffset(), true)) {
        if (symbol.code) symbols.emplace(demangle(symbol.name), LinkAddress(symbol.address));
      }
    }
    std::set<LinkAddress> starts;
    for (auto symbol = symbols.lower_bound(function.name);
         symbol != symbols.end() && symbol->first.starts_with(function.name); ++symbol) {
      if (is_in_function(symbol->first, function.name)) starts.insert(symbol->second);
    }
    if (starts.size() != 1 || function.start.value == 0 || offset < function.start) return std::nullopt;
    const LinkAddress address = *starts.begin() + (offset - function.start);
    return map->function_start(address) == *starts.begin() ? std::optional(address) : std::nullopt;
  }

  // The function at `sampled`, or only that instruction if nothing says where functions start.
  std::vector<Instruction> disassemble(LinkAddress sampled) {
    const auto start = map->function_start(sampled);
    std::vector<Instruction> instructions;
    for (LinkAddress address = start.value_or(sampled);
         address <= sampled || (start && map->function_start(address) == start);
         address = address + instructions.back().size) {
      const Bytes bytes = binary->file().loaded_from(address);
      if (bytes.empty()) break;
      auto [instruction, slot] = disassembler->decode(bytes, address);
      instruction.address = address;
      if (slot) instruction.target_name = map->name_in_slot(*slot);
      if (instruction.target &&
          (instruction.kind == Kind::kCall || map->function_start(*instruction.target) != start)) {
        instruction.target_name = map->name_at(*instruction.target);
      }
      instructions.push_back(std::move(instruction));
    }
    return instructions;
  }

  // `shift` turns an offset into a link address.
  void add_lines(FunctionCode& code, uint64_t shift) {
    const auto address_of = [&](const Instruction& one) { return LinkAddress(one.offset.value + shift); };
    const UnitSources::Unit& unit = units->unit_at(address_of(code.instructions.front()));
    std::map<std::string_view, std::string> paths;
    for (Instruction& instruction : code.instructions) {
      const auto line = lines->find(address_of(instruction));
      if (!line) continue;
      const auto [path, is_new] = paths.try_emplace(line->file);
      if (is_new) path->second = unit.whole_path(line->file);
      instruction.line = {path->second, line->number};
    }
    for (const auto& [name, path] : paths) {
      if (unit.checksums.contains(path)) code.checksums[path] = unit.checksums.at(path);
    }
    code.entry = code.instructions.front().line;
  }

  std::unique_ptr<Binary> binary;
  std::string problem;  // Why there is no binary, or no disassembler for it.
  uint64_t built = 0;
  std::unique_ptr<Disassembler> disassembler;
  std::optional<CodeLayout> map;
  std::optional<LineTable> lines;
  std::optional<UnitSources> units;
  std::multimap<std::string, LinkAddress> symbols;
};

CodeReader::CodeReader(const Profile& profile, const ForeignPaths& paths, X86Syntax syntax)
    : profile_(profile), syntax_(syntax), host_(paths, unused_) {}
CodeReader::~CodeReader() = default;

std::unique_ptr<Binary> CodeReader::open(const Module& module) {
  if (is_kernel_itself(module)) {
    return host_.open({module.path.starts_with('/') ? module.path : "vmlinux", module.build_id}, {});
  }
  return module.kind == ModuleKind::kUser ? host_.open({module.path, module.build_id}, {}) : nullptr;
}

CodeReader::Code& CodeReader::code_of(ModuleId id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  if (!is_new) return *entry->second;
  Code& code = *(entry->second = std::make_unique<Code>());
  const Module& module = profile_[id];
  code.built = build_date(profile_, module);
  code.binary = open(module);
  if (code.binary == nullptr) {
    code.problem = why_absent(module);
    return code;
  }
  const ElfFile& file = code.binary->file();
  code.map.emplace(*code.binary, module);
  if (const ElfFile* debug = file.section(".debug_line") != nullptr ? &file : code.binary->debug_file()) {
    code.lines.emplace(*debug);
    code.units.emplace(*debug);
  }
  try {
    code.disassembler = Disassembler::create(file, syntax_);
  } catch (const Error& error) {
    code.problem = fmt::format("There is no assembly: {}.", error.what());  // The lines are still worth showing.
  }
  return code;
}

FunctionCode CodeReader::read(FunctionId id, std::span<const FileOffset> sampled) {
  if (!sampled.empty() && sampled.front().value == 0) sampled = sampled.subspan(1);
  if (sampled.empty()) return {.notes = {"The profile has no instruction addresses for this function."}};
  const Function& function = profile_[id];
  const Module& module = profile_[function.module];
  Code& code = code_of(function.module);
  FunctionCode result{.built = code.built};
  if (!code.problem.empty()) result.notes.push_back(code.problem);

  const auto first = code.binary ? code.locate(module, function, sampled.front()) : std::nullopt;
  if (code.binary && !first) result.notes.emplace_back("The binary that was found does not have this function there.");
  const uint64_t shift = first ? first->value - sampled.front().value : 0;
  if (first && code.disassembler) {
    // Another tool may have given one name to several functions. Each is listed, but not what lies between them.
    for (const FileOffset offset : sampled) {
      const auto& listed = result.instructions;
      const LinkAddress address(offset.value + shift);
      if (!listed.empty() && address < listed.back().address + listed.back().size) continue;
      for (Instruction& instruction : code.disassemble(address)) {
        instruction.offset = FileOffset(instruction.address.value - shift);
        if (listed.empty() || instruction.offset > listed.back().offset) {
          result.instructions.push_back(std::move(instruction));
        }
      }
    }
  }
  for (const FileOffset offset : sampled) {
    const auto after = std::ranges::upper_bound(result.instructions, offset, {}, &Instruction::offset);
    if (after != result.instructions.begin() && offset - after[-1].offset < after[-1].size) continue;
    result.instructions.insert(after, {.kind = Kind::kAbsent, .offset = offset});
  }
  if (first && code.lines) code.add_lines(result, shift);
  return result;
}

}  // namespace stipple
