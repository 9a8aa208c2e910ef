// Machine code as text. Zydis decodes x86, as Capstone 4 does not know a quarter of glibc's AVX-512 instructions;
// Capstone decodes the rest. Each library is loaded when it is first needed.
#pragma once

#include <memory>

#include "binary/elf_file.h"
#include "model/function_code.h"

namespace stipple {

enum class X86Syntax : uint8_t { kAtt, kIntel };

class Disassembler {
 public:
  struct Decoded {
    Instruction instruction;          // With its kind, size, text and target.
    std::optional<LinkAddress> slot;  // Where an indirect jump or call loads its target from, if that is fixed.
  };

  // Throws if the file's architecture is not supported, or its library is not installed.
  static std::unique_ptr<Disassembler> create(const ElfFile& file, X86Syntax syntax);
  virtual ~Disassembler() = default;

  // The instruction at the start of `code`, which is not empty. Unknown bytes come back as data.
  virtual Decoded decode(Bytes code, LinkAddress address) = 0;

 protected:
  static Decoded undecoded(Bytes code, size_t size);
};

std::unique_ptr<Disassembler> create_x86_disassembler(bool is_64_bit, X86Syntax syntax);

}  // namespace stipple
