#include "unwind/throwers.h"

#include <elf.h>

#include "binary/plt.h"

namespace stipple {

bool is_thrower(std::string_view name) {
  return name == "_Unwind_RaiseException" || name == "_Unwind_Resume" || name == "_Unwind_Resume_or_Rethrow" ||
         name == "_Unwind_ForcedUnwind";
}

bool may_call_thrower(Binary& binary, LinkAddress return_address) {
  constexpr uint8_t kDirectCall = 0xe8;
  constexpr size_t kCallSize = 5;
  ByteReader call(binary.file().loaded_from(return_address - kCallSize));
  if (binary.file().machine() != EM_X86_64 || call.remaining() < kCallSize || call.u8() != kDirectCall) return true;
  const LinkAddress target = return_address + call.i32();
  if (const auto stub = find_plt_stub(binary.file(), target)) {
    const size_t ending = stub->name.find("@plt");
    return ending == std::string::npos || is_thrower(std::string_view(stub->name).substr(0, ending));
  }
  // A thrower that was seen has a symbol, so a function without one is something else.
  const auto symbol = binary.find_symbol(target);
  return symbol && is_thrower(symbol->name);
}

}  // namespace stipple
