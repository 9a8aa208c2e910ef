#include "binary/dwarf_file.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

namespace stipple {
namespace {

constexpr uint32_t kCompressZstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks.

MappedMemory inflate_section(const ElfFile& file, const ElfSection& section) {
  uint32_t method = ELFCOMPRESS_ZLIB;
  uint64_t size = 0;
  const bool has_header = (section.flags & SHF_COMPRESSED) != 0;
  ByteReader reader(section.bytes, has_header ? file.order() : std::endian::big);
  if (has_header) {
    method = reader.part(file.word_size()).u32();
    size = reader.word(file.word_size());
    reader.skip(file.word_size());
  } else {
    reader.skip(4);  // "ZLIB"
    size = reader.u64();
  }
  if (size > (64 << 20) + 1024 * section.bytes.size()) throw FormatError("{} expands beyond the limit", section.name);
  MappedMemory memory(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  const Bytes from = reader.rest();
  const std::span<uint8_t> to = memory.bytes();
  uLongf made = to.size();
  if (method == kCompressZstd) {
    made = ZSTD_decompress(to.data(), to.size(), from.data(), from.size());
  } else if (method != ELFCOMPRESS_ZLIB || uncompress(to.data(), &made, from.data(), from.size()) != Z_OK) {
    made = 0;
  }
  if (made != size) throw FormatError("{} does not decompress", section.name);
  return memory;
}

DwarfFile::Sections needed_sections(DebugSections& sections) {
  DwarfFile::Sections needed;
  for (const char* name : {"info", "abbrev", "str", "str_offsets", "line", "line_str", "addr", "ranges", "rnglists"}) {
    needed[name] = sections.get(name);
  }
  // libdw refuses a file of strings alone, which dwz may write.
  if (needed["info"].empty() && needed["line"].empty()) needed["line"] = needed["str"];
  return needed;
}

// libelf wants a descriptor for a new file, though this one is never written.
Elf* new_elf() {
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  return elf_begin(nowhere.get(), ELF_C_WRITE, nullptr);
}

void add_section(Elf* elf, size_t name, uint32_t type, Bytes bytes) {
  Elf_Scn* section = elf_newscn(elf);
  Elf_Data* data = elf_newdata(section);
  GElf_Shdr header{.sh_name = static_cast<uint32_t>(name), .sh_type = type, .sh_size = bytes.size()};
  if (data == nullptr || gelf_update_shdr(section, &header) == 0) throw FormatError("{}", elf_errmsg(-1));
  data->d_buf = const_cast<uint8_t*>(bytes.data());
  data->d_size = bytes.size();
}

}  // namespace

Bytes DebugSections::get(const std::string& name) {
  const ElfSection* section = file_.section(".debug_" + name);
  if (section != nullptr && (section->flags & SHF_COMPRESSED) == 0) return section->bytes;
  if (section == nullptr) section = file_.section(".zdebug_" + name);
  if (section == nullptr) return {};
  if (!inflated_.contains(name)) inflated_.emplace(name, inflate_section(file_, *section));
  return inflated_.at(name).bytes();
}

bool has_dwarf(const ElfFile& file) {
  return file.section(".debug_info") != nullptr || file.section(".zdebug_info") != nullptr;
}

DwarfFile::DwarfFile(const ElfFile& like, const Sections& sections)
    : elf_(new_elf(), elf_end), names_(1, '\0'), dwarf_(nullptr, dwarf_end) {
  GElf_Ehdr header;
  if (gelf_getehdr(like.handle(), &header) == nullptr ||
      gelf_newehdr(elf_.get(), header.e_ident[EI_CLASS]) == nullptr) {
    throw FormatError("{}", elf_errmsg(-1));
  }
  header.e_shstrndx = 1;
  for (const auto& [name, bytes] : sections) {
    if (bytes.empty()) continue;
    add_section(elf_.get(), names_.size(), SHT_PROGBITS, bytes);
    names_ += ".debug_" + name + '\0';
    ++header.e_shstrndx;
  }
  add_section(elf_.get(), 0, SHT_STRTAB, as_bytes(names_));
  gelf_update_ehdr(elf_.get(), &header);
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (dwarf_ == nullptr) throw FormatError("{}", dwarf_errmsg(-1));
}

DwarfFile::DwarfFile(DebugSections& sections) : DwarfFile(sections.file(), needed_sections(sections)) {}

}  // namespace stipple
