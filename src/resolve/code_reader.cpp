#include "resolve/code_reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"

namespace stipple {
namespace {

using Kind = Instruction::Kind;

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
  const uint64_t written = to_nanoseconds(status.st_mtim);
  return recorded == 0 ? written : std::min(recorded, written);
}

}  // namespace

struct CodeReader::Code {
  // The function at `sampled`, or only that instruction if nothing says where functions start.
  std::vector<Instruction> disassemble(LinkAddress sampled) {
    CodeLayout* map = &module->map();
    const auto start = map->function_start(sampled);
    std::vector<Instruction> instructions;
    for (LinkAddress address = start.value_or(sampled);
         address <= sampled || (start && map->function_start(address) == start);
         address = address + instructions.back().size) {
      const Bytes bytes = module->binary().file().loaded_from(address);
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
    DebugInfo& info = module->debug_info();
    const auto checksums = info.checksums_at(address_of(code.instructions.front()));
    for (Instruction& instruction : code.instructions) {
      const DebugInfo::Line line = info.line_at(address_of(instruction));
      if (line.number == 0) continue;
      instruction.line = {std::string(line.file), line.number};
      if (const auto found = checksums.find(instruction.line.file); found != checksums.end())
        code.checksums.insert(*found);
    }
    code.entry = code.instructions.front().line;
  }

  ModuleCode* module = nullptr;
  std::string problem;  // Why there is no binary, or no disassembler for it.
  uint64_t built = 0;
  std::unique_ptr<Disassembler> disassembler;
};

CodeReader::CodeReader(const Profile& profile, ProfileCode& code, X86Syntax syntax)
    : profile_(profile), code_(code), syntax_(syntax) {}
CodeReader::~CodeReader() = default;

std::optional<FunctionCode> CodeReader::archived(const Function& function) const {
  const auto found = code_.archive.functions.find(CodeArchive::key_of(function));
  if (found == code_.archive.functions.end()) return std::nullopt;
  FunctionCode code = found->second.code;
  for (size_t i = 0; i < code.instructions.size() && syntax_ == X86Syntax::kIntel; ++i) {
    if (!found->second.intel[i].empty()) code.instructions[i].text = found->second.intel[i];
  }
  return code;
}

CodeReader::Code& CodeReader::code_of(ModuleId id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  if (!is_new) return *entry->second;
  Code& code = *(entry->second = std::make_unique<Code>());
  const Module& module = profile_[id];
  code.built = build_date(profile_, module);
  code.module = code_.of(profile_, id);
  if (code.module == nullptr || !code.module->has_code()) {
    code.problem = why_absent(module);
    if (code_.archive.present) code.problem += " The archive does not have this function; see 'stipple archive --all'.";
    return code;
  }
  try {
    code.disassembler = Disassembler::create(code.module->binary().file(), syntax_);
  } catch (const Error& error) {
    code.problem = fmt::format("There is no assembly: {}.", error.what());  // The lines are still worth showing.
  }
  return code;
}

FunctionCode CodeReader::read(FunctionId id, std::span<const FileOffset> sampled) {
  if (!sampled.empty() && sampled.front().value == 0) sampled = sampled.subspan(1);
  if (sampled.empty()) return {.notes = {"The profile has no instruction addresses for this function."}};
  const Function& function = profile_[id];
  if (auto stored = archived(function)) return std::move(*stored);
  Code& code = code_of(function.module);
  FunctionCode result{.built = code.built};
  if (!code.problem.empty()) result.notes.push_back(code.problem);

  const auto first = code.module != nullptr ? code.module->locate(function, sampled.front()) : std::nullopt;
  if (code.module != nullptr && !first)
    result.notes.emplace_back("The binary that was found does not have this function there.");
  const uint64_t shift = first ? first->value - sampled.front().value : 0;
  const bool found = code.module != nullptr && first;
  if (found && code.disassembler) {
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
  if (found) code.add_lines(result, shift);
  return result;
}

}  // namespace stipple
