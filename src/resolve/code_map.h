#pragma once

#include <map>
#include <optional>
#include <string>

#include "binary/binary.h"
#include "model/profile.h"
#include "unwind/function_index.h"

namespace stipple {

// Which function each address of a binary belongs to, with the names that a profile gives them.
class CodeLayout {
 public:
  CodeLayout(Binary& binary, Module module) : binary_(binary), module_(std::move(module)), unwound_(binary.file()) {}

  // By its symbol, its stub or its unwind table. Nothing if none of them tells.
  std::optional<LinkAddress> function_start(LinkAddress address);
  // As "parse", "parse+0x1c" or "strlen@plt".
  std::string name_at(LinkAddress address);
  // The function whose address the loader stores in the global offset table's `slot`; empty if there is none.
  std::string name_in_slot(LinkAddress slot);

 private:
  struct Slot {
    const char* symbol = nullptr;
    LinkAddress target;  // If it has no symbol.
  };

  void read_slots();
  std::string s390_stub_name(LinkAddress address);

  Binary& binary_;
  Module module_;
  FunctionIndex unwound_;
  std::optional<std::map<uint64_t, Slot>> slots_;
};

}  // namespace stipple
