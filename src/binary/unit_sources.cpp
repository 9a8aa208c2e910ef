#include "binary/unit_sources.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <filesystem>

#include "base/error.h"

namespace stipple {
namespace {

constexpr size_t kChecksumSize = 16;

// Passes over one field of a directory or a file.
void skip_field(ByteReader& reader, uint64_t form, size_t offset_size) {
  const std::map<uint64_t, size_t> sizes{{DW_FORM_data1, 1},          {DW_FORM_data2, 2},
                                         {DW_FORM_data4, 4},          {DW_FORM_data8, 8},
                                         {DW_FORM_strp, offset_size}, {DW_FORM_line_strp, offset_size}};
  if (sizes.contains(form)) {
    reader.skip(sizes.at(form));
  } else if (form == DW_FORM_udata) {
    reader.varint();
  } else if (form == DW_FORM_string) {
    while (reader.u8() != 0) {
    }
  } else {
    throw FormatError("a file has a field of form {}", form);
  }
}

// The checksum of each entry in a list of directories or files; empty where there is none.
std::vector<std::string> read_entries(ByteReader& reader, size_t offset_size) {
  std::vector<std::pair<uint64_t, uint64_t>> fields(reader.u8());
  for (auto& [content, form] : fields) {
    content = reader.varint();
    form = reader.varint();
  }
  std::vector<std::string> checksums;
  for (uint64_t left = reader.varint(); left > 0 && !fields.empty(); --left) {
    std::string& checksum = checksums.emplace_back();
    for (const auto& [content, form] : fields) {
      if (content == DW_LNCT_MD5 && form == DW_FORM_data16) {
        checksum = to_hex(reader.bytes(kChecksumSize));
      } else {
        skip_field(reader, form, offset_size);
      }
    }
  }
  return checksums;
}

// By the file's number. libdw passes over these fields of a line table's header, which DWARF 5 added.
std::vector<std::string> read_checksums(const ElfFile& file, uint64_t table_offset) try {
  const ElfSection* section = file.section(".debug_line");
  // By now libdw has decompressed the section.
  const Elf_Data* data = section != nullptr ? elf_getdata(elf_getscn(file.handle(), section->index), nullptr) : nullptr;
  if (data == nullptr) return {};
  ByteReader reader({static_cast<const uint8_t*>(data->d_buf), data->d_size}, file.order());
  reader.skip(table_offset);
  const size_t offset_size = reader.u32() == UINT32_MAX ? 8 : 4;
  if (offset_size == 8) reader.skip(8);
  if (reader.u16() != 5) return {};
  reader.skip(2 + offset_size + 5);      // Address sizes, the header's length and the line program's parameters.
  reader.skip(reader.u8() - size_t{1});  // The lengths of the opcodes.
  read_entries(reader, offset_size);
  return read_entries(reader, offset_size);
} catch (const FormatError&) {
  return {};  // The source is then judged by its date, as that of other compilers is.
}

UnitSources::Unit read_unit(const ElfFile& file, Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  const char* directory = dwarf_formstring(dwarf_attr(&entry, DW_AT_comp_dir, &attribute));
  UnitSources::Unit unit{.directory = directory != nullptr ? directory : ""};
  Dwarf_Word table_offset = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&entry, DW_AT_stmt_list, &attribute), &table_offset) != 0 ||
      dwarf_getsrcfiles(&entry, &files, nullptr) != 0) {
    return unit;
  }
  const std::vector<std::string> checksums = read_checksums(file, table_offset);
  for (size_t i = 0; i < checksums.size(); ++i) {
    const char* name = dwarf_filesrc(files, i, nullptr, nullptr);
    const bool given = checksums[i].find_first_not_of('0') != std::string::npos;
    if (name != nullptr && given) unit.checksums[unit.whole_path(name)] = checksums[i];
  }
  return unit;
}

}  // namespace

std::string UnitSources::Unit::whole_path(std::string_view file) const {
  // libdw has already put the directory before the names of the files that are right in it.
  const bool is_whole = file.starts_with(directory + "/");
  return (std::filesystem::path(is_whole ? "" : directory) / file).lexically_normal();
}

UnitSources::UnitSources(const ElfFile& file)
    : file_(file), dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), dwarf_end) {}

const UnitSources::Unit& UnitSources::unit_at(LinkAddress address) {
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    if (dwarf_haspc(&entry, address.value) != 1) continue;
    const auto [found, is_new] = units_.try_emplace(dwarf_dieoffset(&entry));
    if (is_new) found->second = read_unit(file_, entry);
    return found->second;
  }
  return units_[0];
}

}  // namespace stipple
