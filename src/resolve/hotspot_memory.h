#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "base/file.h"
#include "binary/elf_file.h"

namespace stipple {

// The memory of a running HotSpot JVM, whose structures it describes itself, for debuggers, in gHotSpotVMStructs.
// Whatever cannot be read or is not described throws FormatError.
class HotspotMemory {
 public:
  // `library` is libjvm.so, which was loaded `bias` bytes above its link addresses.
  HotspotMemory(const Descriptor& memory, const ElfFile& library, uint64_t bias);

  // A field's offset or, if it is static, its address, by the first of its names, such as "Klass::_name", that this
  // version knows. A type's name gives its size.
  uint64_t place(std::initializer_list<std::string_view> names) const;
  bool has(std::string_view name) const { return places_.contains(name); }

  uint64_t number(uint64_t address, size_t size = 8) const;
  uint64_t field(uint64_t object, std::string_view name, size_t size = 8) const {
    return number(object + place({name}), size);
  }
  std::string text(uint64_t address, size_t size) const;
  std::string c_string(uint64_t address) const;

 private:
  const Descriptor& memory_;
  std::map<std::string, uint64_t, std::less<>> places_;
};

}  // namespace stipple
