#include "binary/disassembler.h"

#include <capstone/capstone.h>
#include <elf.h>

#include <algorithm>

#include "base/text.h"
#include "binary/shared_library.h"

namespace stipple {
namespace {

using Kind = Instruction::Kind;

// Capstone's own groups leave out many branches of both architectures, so these go by the mnemonic.
Kind arm64_kind(std::string_view name) {
  if (name == "bl" || name == "blr") return Kind::kCall;
  const bool jumps = name == "b" || name == "br" || name.starts_with("b.") || name == "cbz" || name == "cbnz" ||
                     name == "tbz" || name == "tbnz";
  return jumps ? Kind::kJump : Kind::kPlain;
}

Kind s390_kind(std::string_view name) {
  if (name == "brasl" || name == "bras" || name == "basr") return Kind::kCall;
  // Only the relative jumps and the compare-and-jumps have a j.
  const bool jumps = name.find('j') != std::string_view::npos || name.starts_with("brc") || name.starts_with("brx");
  return jumps ? Kind::kJump : Kind::kPlain;
}

// A direct branch has its target as the last operand.
std::optional<LinkAddress> last_operand(std::string_view operands) {
  operands.remove_prefix(operands.find_last_of(" #") + 1);
  const auto number =
      operands.starts_with("0x") ? parse_number<uint64_t>(operands.substr(2), 16) : parse_number<uint64_t>(operands);
  return number ? std::optional(LinkAddress(*number)) : std::nullopt;
}

class CapstoneDisassembler final : public Disassembler {
 public:
  explicit CapstoneDisassembler(cs_arch architecture) : architecture_(architecture) {
    const cs_mode mode = architecture == CS_ARCH_SYSZ ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
    if (cs_open(architecture, mode, &handle_) != CS_ERR_OK) throw Error("Capstone was built without this architecture");
  }
  CapstoneDisassembler(const CapstoneDisassembler&) = delete;
  CapstoneDisassembler& operator=(const CapstoneDisassembler&) = delete;
  ~CapstoneDisassembler() override { cs_close(&handle_); }

  Decoded decode(Bytes code, LinkAddress address) override {
    const bool is_s390 = architecture_ == CS_ARCH_SYSZ;
    // On s390 the first two bits give the length, so an unknown instruction does not hide the next.
    const size_t length = !is_s390 ? 4 : code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;
    const uint8_t* next = code.data();
    size_t left = std::min(code.size(), length);
    cs_insn found{};
    if (left < length || !cs_disasm_iter(handle_, &next, &left, &address.value, &found)) return undecoded(code, length);
    Instruction instruction{.kind = is_s390 ? s390_kind(found.mnemonic) : arm64_kind(found.mnemonic),
                            .size = found.size,
                            .text = std::string(trim(fmt::format("{} {}", found.mnemonic, found.op_str)))};
    if (instruction.kind != Kind::kPlain) instruction.target = last_operand(found.op_str);
    return {instruction};
  }

 private:
  SharedLibrary library_{fmt::format("libcapstone.so.{}", CS_API_MAJOR), "disassemble arm64 and s390x"};
  STIPPLE_IMPORT(library_, cs_open);
  STIPPLE_IMPORT(library_, cs_close);
  STIPPLE_IMPORT(library_, cs_disasm_iter);
  cs_arch architecture_;
  csh handle_ = 0;
};

}  // namespace

std::unique_ptr<Disassembler> Disassembler::create(const ElfFile& file, X86Syntax syntax) {
  switch (file.machine()) {
    case EM_X86_64:
    case EM_386:
      return create_x86_disassembler(file.machine() == EM_X86_64, syntax);
    case EM_AARCH64:
      return std::make_unique<CapstoneDisassembler>(CS_ARCH_ARM64);
    case EM_S390:
      return std::make_unique<CapstoneDisassembler>(CS_ARCH_SYSZ);
  }
  throw Error("only x86, arm64 and s390x can be disassembled, and this is ELF machine {}", file.machine());
}

Disassembler::Decoded Disassembler::undecoded(Bytes code, size_t size) {
  code = code.first(std::min(size, code.size()));
  std::string text = ".byte";
  for (const uint8_t byte : code) text += fmt::format(" {:#04x},", byte);
  text.pop_back();
  return {{.kind = Kind::kUndecoded, .size = static_cast<uint32_t>(code.size()), .text = text}};
}

}  // namespace stipple
