#include "unwind/x86_instruction.h"

#include <algorithm>

#include "base/error.h"

namespace stipple::x86 {
namespace {

using Kind = Instruction::Kind;
using Result = std::optional<Instruction>;

constexpr bool within(uint8_t code, uint8_t low, uint8_t high) { return code >= low && code <= high; }

// The operands that a ModRM byte selects.
struct Operands {
  int reg = kNoRegister;
  int direct = kNoRegister;  // The second operand, if it is a register.
  int base = kNoRegister;    // Its base, if it is memory at base + displacement.
  bool relative = false;     // It is memory at the next instruction + displacement.
  int64_t displacement = 0;

  int group() const { return reg & 7; }
};

class Decoder {
 public:
  explicit Decoder(Bytes code) : code_(code) {}

  Result decode() {
    uint8_t opcode = code_.u8();
    for (; std::string_view("\x66\xf2\xf3\xf0\x2e\x3e\x64\x65").find(char(opcode)) != std::string_view::npos;
         opcode = code_.u8()) {
      short_operand_ = short_operand_ || opcode == 0x66;
    }
    if (within(opcode, 0x40, 0x4f)) {
      rex_ = opcode;
      opcode = code_.u8();
    }
    Result result = opcode == 0x0f ? two_byte(code_.u8()) : one_byte(opcode);
    if (result) result->length = code_.position();
    return result;
  }

 private:
  bool wide() const { return (rex_ & 8) != 0; }
  int in_opcode(uint8_t opcode) const { return (opcode & 7) | (rex_ & 1) << 3; }
  int64_t byte() { return static_cast<int8_t>(code_.u8()); }
  int64_t immediate() { return short_operand_ && !wide() ? static_cast<int16_t>(code_.u16()) : code_.i32(); }

  Operands operands() {
    const uint8_t modrm = code_.u8();
    const int mode = modrm >> 6;
    Operands result{.reg = (modrm >> 3 & 7) | (rex_ & 4) << 1};
    if (mode == 3) {
      result.direct = in_opcode(modrm);
      return result;
    }
    const bool has_sib = (modrm & 7) == 4;
    const uint8_t sib = has_sib ? code_.u8() : 0;
    const int base = in_opcode(has_sib ? sib : modrm);
    const bool no_base = mode == 0 && (base & 7) == 5;
    const bool indexed = has_sib && ((sib >> 3 & 7) != 4 || (rex_ & 2) != 0);
    result.relative = no_base && !has_sib;
    if (!no_base && !indexed) result.base = base;
    if (mode == 1) result.displacement = byte();
    if (mode == 2 || no_base) result.displacement = code_.i32();
    return result;
  }

  static Result writes(int target) { return Instruction{.target = target}; }
  Result writes(int target, size_t immediate_size) {
    code_.skip(immediate_size);
    return writes(target);
  }
  size_t immediate_size(bool one_byte) const { return one_byte ? 1 : short_operand_ && !wide() ? 2 : 4; }
  Result adds(int target, int source, int64_t number) const {
    return wide() && source != kNoRegister ? Instruction{Kind::kAdd, target, source, number} : writes(target);
  }

  // add, or, adc, sbb, and, sub, xor and cmp, in their six forms.
  Result arithmetic(uint8_t opcode) {
    if ((opcode & 7) >= 6) return std::nullopt;
    if ((opcode & 7) >= 4) return writes(kNoRegister, immediate_size((opcode & 1) == 0));
    const Operands operand = operands();
    if (opcode >= 0x38) return writes(kNoRegister);
    return writes((opcode & 2) != 0 ? operand.reg : operand.direct);
  }

  Result arithmetic_with_immediate(uint8_t opcode) {
    const Operands operand = operands();
    const int64_t number = opcode == 0x81 ? immediate() : byte();
    if (operand.group() == 7) return writes(kNoRegister);
    if (opcode == 0x80 || (operand.group() != 0 && operand.group() != 5)) return writes(operand.direct);
    return adds(operand.direct, operand.direct, operand.group() == 0 ? number : -number);
  }

  Result move(uint8_t opcode) {
    const Operands operand = operands();
    if (opcode == 0x8d) return adds(operand.reg, operand.base, operand.displacement);
    if (opcode == 0x89 && wide() && operand.reg == kFramePointer && operand.base == kStackPointer) {
      return Instruction{.kind = Kind::kSave, .number = operand.displacement};
    }
    if (opcode == 0x8b && wide() && operand.reg == kFramePointer && operand.base == kFramePointer &&
        operand.displacement == 0) {
      return Instruction{Kind::kRestore, kFramePointer};
    }
    if (opcode == 0x89) return adds(operand.direct, operand.reg, 0);
    if (opcode == 0x8b) return adds(operand.reg, operand.direct, 0);
    return writes(opcode == 0x88 ? operand.direct : operand.reg);
  }

  Result unary(uint8_t opcode) {
    const Operands operand = operands();
    const int group = operand.group();
    if (opcode <= 0xf7) {
      if (group <= 1) return writes(kNoRegister, immediate_size(opcode == 0xf6));
      return writes(group <= 3 ? operand.direct : kNoRegister);
    }
    if (group <= 1) return writes(operand.direct);
    if (group == 2) return Instruction{.kind = Kind::kCall};
    if (group == 6) return Instruction{.kind = Kind::kPush, .source = operand.direct};
    if (group != 4) return std::nullopt;
    if (!operand.relative) return Instruction{.kind = Kind::kComputedJump};
    return Instruction{.kind = Kind::kJumpThroughSlot, .number = operand.displacement};
  }

  Result one_byte(uint8_t opcode) {
    if (opcode < 0x40) return arithmetic(opcode);
    if (within(opcode, 0x50, 0x57)) return Instruction{.kind = Kind::kPush, .source = in_opcode(opcode)};
    if (within(opcode, 0x58, 0x5f)) return Instruction{.kind = Kind::kPop, .target = in_opcode(opcode)};
    if (within(opcode, 0x70, 0x7f)) return Instruction{.kind = Kind::kBranch, .number = byte()};
    if (within(opcode, 0x88, 0x8b) || opcode == 0x8d || opcode == 0x63) return move(opcode);
    if (within(opcode, 0xa4, 0xa7) || within(opcode, 0xaa, 0xaf)) return writes(kNoRegister);
    if (within(opcode, 0xb0, 0xb7)) return writes(in_opcode(opcode), 1);
    if (within(opcode, 0xb8, 0xbf)) return writes(in_opcode(opcode), wide() ? 8 : immediate_size(false));
    if (within(opcode, 0xd0, 0xd3)) return writes(operands().direct);
    // clang-format off
    switch (opcode) {
      case 0x68: return Instruction{.kind = Kind::kPush, .number = immediate()};
      case 0x6a: return Instruction{.kind = Kind::kPush, .number = byte()};
      case 0x69: case 0x6b: return writes(operands().reg, immediate_size(opcode == 0x6b));
      case 0x80: case 0x81: case 0x83: return arithmetic_with_immediate(opcode);
      case 0x84: case 0x85: operands(); return writes(kNoRegister);
      case 0x90: case 0x98: case 0x99: return writes(kNoRegister);
      case 0xa8: case 0xa9: return writes(kNoRegister, immediate_size(opcode == 0xa8));
      case 0xc0: case 0xc1: case 0xc6: case 0xc7: return writes(operands().direct, immediate_size(opcode != 0xc7));
      case 0xc2: return Instruction{.kind = Kind::kReturn, .number = code_.u16()};
      case 0xc3: return Instruction{.kind = Kind::kReturn};
      case 0xc4: case 0xc5: case 0x62: return vector(opcode);
      case 0xc9: return Instruction{.kind = Kind::kLeave};
      case 0xe8: return Instruction{.kind = Kind::kCall, .number = code_.i32()};
      case 0xe9: return Instruction{.kind = Kind::kJump, .number = code_.i32()};
      case 0xeb: return Instruction{.kind = Kind::kJump, .number = byte()};
      case 0xf6: case 0xf7: case 0xfe: case 0xff: return unary(opcode);
      default: return std::nullopt;
    }
    // clang-format on
  }

  // Instructions behind a VEX or EVEX prefix. The few that write a general register never get the stack pointer, and
  // code that lets them have the frame pointer restores it before it returns.
  Result vector(uint8_t prefix) {
    const uint8_t first = code_.u8();
    const int map = prefix == 0xc5 ? 1 : first & 7;
    code_.skip(prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
    const uint8_t opcode = code_.u8();
    if (map == 1 && opcode == 0x77) return writes(kNoRegister);  // vzeroupper
    if (map < 1 || map > 3) return std::nullopt;
    operands();
    return writes(kNoRegister, map == 3 || (map == 1 && takes_immediate(opcode)) ? 1 : 0);
  }

  static bool takes_immediate(uint8_t opcode) {
    return within(opcode, 0x70, 0x73) || opcode == 0xc2 || within(opcode, 0xc4, 0xc6);
  }

  Result two_byte(uint8_t opcode) {
    if (opcode == 0x38 || opcode == 0x3a) {
      code_.skip(1);
      operands();
      return writes(kNoRegister, opcode == 0x3a ? 1 : 0);
    }
    // bt and its kin, cmpxchg and xadd.
    if (opcode == 0xa3 || opcode == 0xba || within(opcode, 0xb0, 0xb1) || within(opcode, 0xc0, 0xc1)) {
      return writes(operands().direct, opcode == 0xba ? 1 : 0);
    }
    if (opcode == 0x05) return writes(kNoRegister);  // syscall
    if (within(opcode, 0x80, 0x8f)) return Instruction{.kind = Kind::kBranch, .number = code_.i32()};
    if (within(opcode, 0x90, 0x9f) || opcode == 0x7e) return writes(operands().direct);
    if (within(opcode, 0x40, 0x50) || within(opcode, 0xb6, 0xb8) || within(opcode, 0xbc, 0xbf) || opcode == 0xaf ||
        opcode == 0x2c || opcode == 0x2d || opcode == 0xd7) {
      return writes(operands().reg);
    }
    // Vector instructions, prefetches and long no-ops, which write no general register.
    const bool has_immediate = takes_immediate(opcode);
    if (!has_immediate && !within(opcode, 0x10, 0x1f) && !within(opcode, 0x28, 0x2f) && !within(opcode, 0x51, 0x76) &&
        opcode != 0x7f && !within(opcode, 0xd0, 0xfe)) {
      return std::nullopt;
    }
    operands();
    return writes(kNoRegister, has_immediate ? 1 : 0);
  }

  ByteReader code_;
  uint8_t rex_ = 0;
  bool short_operand_ = false;
};

}  // namespace

std::optional<Instruction> decode(Bytes code) {
  // Searches often run off the code, and an exception costs as much as a hundred instructions do.
  if (code.empty()) return std::nullopt;
  try {
    return Decoder(code).decode();
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

bool ends_with_call(Bytes code) {
  constexpr size_t kLongestCall = 7;  // Without prefixes, which do not change whether it is one.
  for (size_t length = 2; length <= std::min(kLongestCall, code.size()); ++length) {
    const Bytes tail = code.last(length);
    if (tail[0] != 0xe8 && tail[0] != 0xff) continue;
    const auto instruction = decode(tail);
    if (instruction && instruction->kind == Kind::kCall && instruction->length == length) return true;
  }
  return false;
}

}  // namespace stipple::x86
