#include <Zydis/Zydis.h>

#include <array>

#include "binary/disassembler.h"
#include "binary/shared_library.h"

namespace stipple {
namespace {

Instruction::Kind kind_of(ZydisInstructionCategory category) {
  if (category == ZYDIS_CATEGORY_CALL) return Instruction::Kind::kCall;
  const bool jumps = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
  return jumps ? Instruction::Kind::kJump : Instruction::Kind::kPlain;
}

class ZydisDisassembler final : public Disassembler {
 public:
  ZydisDisassembler(bool is_64_bit, X86Syntax syntax) : syntax_(syntax) {
    ZydisDecoderInit(&decoder_, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisFormatterInit(&formatter_,
                       syntax == X86Syntax::kAtt ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    // Numbers as objdump writes them.
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
                               ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
      ZydisFormatterSetProperty(&formatter_, padding, ZYDIS_PADDING_DISABLED);
    }
  }

  Decoded decode(Bytes code, LinkAddress address) override {
    ZydisDecodedInstruction found;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    std::array<char, 256> text;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder_, code.data(), code.size(), &found, operands.data())) ||
        ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter_, &found, operands.data(), found.operand_count_visible,
                                                    text.data(), text.size(), address.value, nullptr))) {
      return undecoded(code, 1);
    }
    Decoded decoded{{.kind = kind_of(found.meta.category), .size = found.length, .text = text.data()}};
    const bool is_indirect = decoded.instruction.kind != Instruction::Kind::kPlain &&
                             found.operand_count_visible == 1 && operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    std::string& written = decoded.instruction.text;
    // Zydis leaves out the star with which AT&T's syntax marks these.
    if (is_indirect && syntax_ == X86Syntax::kAtt && written.find('*') == std::string::npos) {
      written.insert(written.rfind(' ') + 1, 1, '*');
    }
    ZyanU64 target = 0;
    if (decoded.instruction.kind != Instruction::Kind::kPlain && found.operand_count_visible > 0 &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&found, operands.data(), address.value, &target))) {
      (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? decoded.slot : decoded.instruction.target) = LinkAddress(target);
    }
    return decoded;
  }

 private:
  SharedLibrary library_{
      fmt::format("libZydis.so.{}.{}", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION), ZYDIS_VERSION_MINOR(ZYDIS_VERSION)),
      "disassemble x86"};
  STIPPLE_IMPORT(library_, ZydisDecoderInit);
  STIPPLE_IMPORT(library_, ZydisDecoderDecodeFull);
  STIPPLE_IMPORT(library_, ZydisFormatterInit);
  STIPPLE_IMPORT(library_, ZydisFormatterSetProperty);
  STIPPLE_IMPORT(library_, ZydisFormatterFormatInstruction);
  STIPPLE_IMPORT(library_, ZydisCalcAbsoluteAddress);
  X86Syntax syntax_;
  ZydisDecoder decoder_{};
  ZydisFormatter formatter_{};
};

}  // namespace

std::unique_ptr<Disassembler> create_x86_disassembler(bool is_64_bit, X86Syntax syntax) {
  return std::make_unique<ZydisDisassembler>(is_64_bit, syntax);
}

}  // namespace stipple
