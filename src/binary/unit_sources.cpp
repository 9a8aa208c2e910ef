#include "binary/unit_sources.h"

#include <dwarf.h>

#include <filesystem>

#include "base/error.h"
#include "binary/unit_scopes.h"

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
std::vector<std::string> read_checksums(ByteReader reader, uint64_t table_offset) try {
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

}  // namespace

UnitSources::UnitSources(Dwarf_Die unit, ByteReader tables) : unit_(unit), tables_(tables) {
  Dwarf_Attribute attribute;
  if (const char* directory = dwarf_formstring(dwarf_attr(&unit_, DW_AT_comp_dir, &attribute))) directory_ = directory;
  if (dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0) files_ = nullptr;
}

std::string_view UnitSources::whole_path(const char* file) {
  // "???" is libdw's name for file 0, which before DWARF 5 is no file.
  if (file == nullptr || std::string_view(file) == "???") return {};
  const auto [entry, is_new] = paths_.try_emplace(file);
  if (is_new) {
    // libdw has already put the directory before the names of the files that are right in it.
    const bool is_whole = std::string_view(file).starts_with(directory_ + "/");
    entry->second = (std::filesystem::path(is_whole ? "" : directory_) / file).lexically_normal();
  }
  return entry->second;
}

std::string_view UnitSources::numbered_path(uint64_t number) {
  return whole_path(dwarf_filesrc(files_, number, nullptr, nullptr));
}

std::map<std::string, std::string> UnitSources::checksums() {
  if (files_ == nullptr) return {};
  const std::vector<std::string> numbered = read_checksums(tables_, number_of(unit_, DW_AT_stmt_list));
  std::map<std::string, std::string> by_path;
  for (size_t i = 0; i < numbered.size(); ++i) {
    if (numbered[i].find_first_not_of('0') != std::string::npos) by_path[std::string(numbered_path(i))] = numbered[i];
  }
  return by_path;
}

}  // namespace stipple
