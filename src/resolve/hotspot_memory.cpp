#include "resolve/hotspot_memory.h"

#include <gelf.h>

#include "base/error.h"
#include "binary/jit_log.h"

namespace stipple {
namespace {

constexpr std::string_view kPrefix = "gHotSpotVM";
constexpr size_t kLongestName = 128;
constexpr int kMostEntries = 10'000;

// The link addresses of the variables that describe the tables, by their names without the prefix.
std::map<std::string, uint64_t> find_variables(const ElfFile& library) {
  std::map<std::string, uint64_t> variables;
  const ElfSection* table = library.section(".dynsym");
  if (table == nullptr) return variables;
  Elf_Data* data = elf_getdata(elf_getscn(library.handle(), table->index), nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(library.handle(), table->link, symbol.st_name);
    if (name != nullptr && std::string_view(name).starts_with(kPrefix)) {
      variables[name + kPrefix.size()] = symbol.st_value;
    }
  }
  return variables;
}

}  // namespace

HotspotMemory::HotspotMemory(const Descriptor& memory, const ElfFile& library, uint64_t bias) : memory_(memory) {
  const auto variables = find_variables(library);
  const auto value_of = [&](const std::string& name) {
    const auto found = variables.find(name);
    if (found == variables.end()) throw FormatError("it does not export {}{}", kPrefix, name);
    return number(found->second + bias);
  };
  const auto name_at = [&](ByteReader pointer) {
    return std::string(ByteReader(library.loaded_from(LinkAddress(pointer.u64() - bias))).c_string());
  };
  // Each table ends with an entry that names no type.
  const auto read_table = [&](const std::string& table, auto add) {
    const uint64_t stride = std::min<uint64_t>(value_of(table + "EntryArrayStride"), kLongestName);
    const uint64_t type = value_of(table + "EntryTypeNameOffset");
    const uint64_t start = value_of(table + "s");
    for (int i = 0; i < kMostEntries; ++i) {
      const std::string bytes = text(start + i * stride, stride);
      const ByteReader entry(as_bytes(bytes), std::endian::native);
      if (entry.at(type).u64() == 0) return;
      add(name_at(entry.at(type)), entry);
    }
  };

  const uint64_t field = value_of("StructEntryFieldNameOffset");
  const uint64_t is_static = value_of("StructEntryIsStaticOffset");
  const uint64_t address = value_of("StructEntryAddressOffset");
  const uint64_t offset = value_of("StructEntryOffsetOffset");
  read_table("Struct", [&](const std::string& type, const ByteReader& entry) {
    places_[type + "::" + name_at(entry.at(field))] = entry.at(entry.at(is_static).u32() != 0 ? address : offset).u64();
  });
  const uint64_t size = value_of("TypeEntrySizeOffset");
  read_table("Type", [&](const std::string& type, const ByteReader& entry) { places_[type] = entry.at(size).u64(); });
}

uint64_t HotspotMemory::place(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const auto found = places_.find(name); found != places_.end()) return found->second;
  }
  throw FormatError("it does not describe {}", *names.begin());
}

uint64_t HotspotMemory::number(uint64_t address, size_t size) const {
  const std::vector<uint8_t> bytes = read_part(memory_, address, size);
  ByteReader reader(bytes, std::endian::native);
  return size == 1 ? reader.u8() : size == 2 ? reader.u16() : reader.word(size);
}

std::string HotspotMemory::text(uint64_t address, size_t size) const {
  return std::string(as_text(ByteReader(read_part(memory_, address, size)).bytes(size)));
}

std::string HotspotMemory::c_string(uint64_t address) const {
  return std::string(ByteReader(read_part(memory_, address, kLongestName)).padded_string(kLongestName));
}

}  // namespace stipple
