#include "unwind/arm64_instruction.h"

namespace stipple::arm64 {
namespace {

using Kind = Instruction::Kind;

struct Word {
  uint32_t bits;

  bool is(uint32_t mask, uint32_t pattern) const { return (bits & mask) == pattern; }
  int64_t field(int low, int width) const { return bits >> low & ((1U << width) - 1); }
  int64_t signed_field(int low, int width) const { return field(low, width) - (field(low + width - 1, 1) << width); }
  // The number 31 means the stack pointer in some fields, and zero in the others.
  uint8_t register_or_stack(int low) const { return static_cast<uint8_t>(field(low, 5)); }
  uint8_t register_or_zero(int low) const { return field(low, 5) == 31 ? kNoRegister : register_or_stack(low); }
};

Instruction writes(uint8_t first, uint8_t second = kNoRegister) { return {Kind::kOther, {first, second}}; }

Instruction decode_control(Word word) {
  if (word.is(0xfc000000, 0x14000000)) return {.kind = Kind::kJump, .number = 4 * word.signed_field(0, 26)};
  // bl; blr, with or without pointer authentication.
  if (word.is(0xfc000000, 0x94000000) || word.is(0xfefff000, 0xd63f0000)) return {Kind::kCall};
  // b.cond; cbz and cbnz; tbz and tbnz.
  if (word.is(0xff000000, 0x54000000) || word.is(0x7e000000, 0x34000000)) {
    return {.kind = Kind::kBranch, .number = 4 * word.signed_field(5, 19)};
  }
  if (word.is(0x7e000000, 0x36000000)) return {.kind = Kind::kBranch, .number = 4 * word.signed_field(5, 14)};
  // ret; retaa and retab.
  if (word.bits == 0xd65f03c0 || word.is(0xfffffbff, 0xd65f0bff)) return {Kind::kReturn};
  if (word.is(0xffe0001f, 0xd4000001)) return {Kind::kSystemCall};
  // mrs writes a register. Hints write none, but for those that sign the link register and so keep its address.
  if (word.is(0xffc00000, 0xd5000000)) return writes(word.field(21, 1) != 0 ? word.register_or_zero(0) : kNoRegister);
  return {Kind::kDeadEnd};
}

Instruction decode_access(Word word) {
  const bool is_vector = word.field(26, 1) != 0;
  const bool is_pair = word.is(0x3a000000, 0x28000000);
  const bool is_scaled = word.is(0x3b000000, 0x39000000);
  const uint8_t first = is_vector ? kNoRegister : word.register_or_zero(0);
  const uint8_t base = word.register_or_stack(5);
  if (!is_pair && !is_scaled && !word.is(0x3b200000, 0x38000000)) {
    if (word.is(0xbe800000, 0x0c800000)) return writes(base);  // ld1, st1 and their like, with a step.
    if (word.is(0x3fe00c00, 0x38200800)) return {};            // str with an index register.
    if (word.is(0x3fa00000, 0x08200000)) return writes(first, word.register_or_zero(word.field(22, 1) ? 10 : 16));
    return writes(first, word.is(0x3f000000, 0x08000000) ? word.register_or_zero(16) : kNoRegister);
  }

  const int64_t size = word.field(30, 2);
  const bool loads = word.field(22, is_pair || is_vector ? 1 : 2) != 0;
  Instruction access{loads ? Kind::kLoad : Kind::kStore, {first, kNoRegister}, base};
  int64_t mode = 0;
  if (is_pair) {
    if (!is_vector) access.registers[1] = word.register_or_zero(10);
    access.number = word.signed_field(15, 7) * (4 << (is_vector ? size : size / 2));
    mode = word.field(23, 2);
  } else if (is_scaled) {
    access.number = word.field(10, 12) << size;
  } else {
    access.number = word.signed_field(12, 9);
    mode = word.field(10, 2);
  }
  constexpr int64_t kPostIndex = 1;
  constexpr int64_t kPreIndex = 3;
  if (mode == kPostIndex || mode == kPreIndex) access.write_back = access.number;
  if (mode == kPostIndex) access.number = 0;
  // Less than a whole register is no address.
  const bool is_whole = is_pair ? size == 2 : size == 3 && word.field(23, 1) == 0;
  if (is_vector || is_whole) return access;
  if (!loads) return writes(access.write_back != 0 ? base : kNoRegister);
  return access.write_back != 0 && base >= kFramePointer ? Instruction{Kind::kDeadEnd}
                                                         : Instruction{Kind::kOther, access.registers};
}

Instruction decode_arithmetic(Word word) {
  const int64_t sign = word.field(30, 1) != 0 ? -1 : 1;
  const uint8_t target = word.register_or_stack(0);
  const uint8_t source = word.register_or_stack(5);
  if (word.is(0xbf800000, 0x91000000)) {
    return {Kind::kAdd, {target, kNoRegister}, source, sign * (word.field(10, 12) << 12 * word.field(22, 1))};
  }
  // A frame too large for an immediate: mov x12, #size, then sub sp, sp, x12.
  if (word.is(0xffe00000, 0xd2800000)) {
    return {Kind::kConstant, {word.register_or_zero(0), kNoRegister}, kNoRegister, word.field(5, 16)};
  }
  if (word.is(0xbfe0fc00, 0x8b206000)) return {Kind::kAddRegister, {target, word.register_or_zero(16)}, source, sign};
  if (word.is(0xffe0ffe0, 0xaa0003e0)) {  // mov
    return {Kind::kAdd, {word.register_or_zero(0), kNoRegister}, word.register_or_zero(16)};
  }
  // The other forms of add and sub that set no flags, and logic with an immediate but for ands.
  const bool may_write_stack = word.is(0x3f000000, 0x11000000) || word.is(0x3fe00000, 0x0b200000) ||
                               (word.is(0x1f800000, 0x12000000) && word.field(29, 2) != 3);
  return writes(may_write_stack ? target : word.register_or_zero(0));
}

}  // namespace

Instruction decode(uint32_t bits) {
  const Word word{bits};
  if (word.is(0x1c000000, 0x14000000)) return decode_control(word);
  if (word.is(0x0a000000, 0x08000000)) return decode_access(word);
  if (word.is(0x1c000000, 0x10000000) || word.is(0x0e000000, 0x0a000000)) return decode_arithmetic(word);
  if (word.is(0x0e000000, 0x0e000000)) {
    // Of the vector instructions, conversions and umov and smov may write a general register.
    const bool converts = word.is(0x5f20fc00, 0x1e200000) || word.is(0x5f200000, 0x1e000000);
    return writes(converts || word.is(0xbfe0ec00, 0x0e002c00) ? word.register_or_zero(0) : kNoRegister);
  }
  if (word.is(0xffa0f000, 0x04205000)) return writes(word.register_or_stack(0));  // addvl and addpl
  if (word.is(0x1e000000, 0x04000000)) return writes(word.register_or_zero(0));   // The rest of SVE.
  return {Kind::kDeadEnd};
}

}  // namespace stipple::arm64
