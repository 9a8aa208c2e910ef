#include "resolve/loaded_image.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "capture/process_memory.h"

namespace stipple {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kLargestImage = 256 << 20;
constexpr std::string_view kSectionNames = "\0.shstrtab\0.text\0.note\0.dynstr\0.dynsym\0"sv;
constexpr uint16_t kNamesSection = 1;
constexpr uint16_t kCodeSection = 2;

// Where the first byte of the file that is at `range` is mapped.
std::optional<uint64_t> find_start(const MappedFile& file, const MappedRange& range) {
  const auto number = [](std::string_view text, int base) { return parse_number<uint64_t>(text, base).value_or(0); };
  const std::string maps = read_file(fmt::format("/proc/{}/maps", range.pid)).value_or("");
  std::map<std::pair<std::string_view, uint64_t>, uint64_t> starts;
  for (std::string_view line : split(maps, '\n')) {
    const auto ends = split(take_word(line), '-');
    take_word(line);
    const uint64_t offset = number(take_word(line), 16);
    const std::string_view device = take_word(line);
    const std::pair identity(device, number(take_word(line), 10));
    if (offset == 0) starts[identity] = number(ends.front(), 16);
    if (number(ends.back(), 16) <= range.start.value) continue;
    const bool same = !file.build_id.empty() || (identity.second == file.inode && line.starts_with(file.path));
    return same && starts.contains(identity) ? std::optional(starts[identity]) : std::nullopt;
  }
  return std::nullopt;
}

// Throws FormatError wherever the memory is not as a loader leaves a binary.
class ImageBuilder {
 public:
  ImageBuilder(int32_t pid, uint64_t start) : pid_(pid) {
    copy(start, 0, sizeof(Elf64_Ehdr));
    header_ = load<Elf64_Ehdr>(0);
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64) fail();
    copy(start + header_.e_phoff, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < header_.e_phnum; ++i) {
      segments_.push_back(load<Elf64_Phdr>(header_.e_phoff + i * sizeof(Elf64_Phdr)));
    }
    const auto first = std::ranges::find(segments_, uint32_t{PT_LOAD}, &Elf64_Phdr::p_type);
    if (first == segments_.end()) fail();
    bias_ = start - (first->p_vaddr - first->p_offset);
  }

  // Section headers are never loaded, so those that the readers of symbols and notes need are made up.
  std::unique_ptr<ElfFile> build() {
    sections_.resize(kCodeSection + 1);
    for (const Elf64_Phdr& segment : segments_) add_segment(segment);
    if (dynamic_.contains(DT_SYMTAB) && dynamic_.contains(DT_STRTAB)) add_symbols();
    sections_[kNamesSection] = section(".shstrtab", SHT_STRTAB, append(as_bytes(kSectionNames)), kSectionNames.size());
    image_.resize((image_.size() + 7) / 8 * 8);
    header_.e_shoff = append({reinterpret_cast<const uint8_t*>(sections_.data()), std::span(sections_).size_bytes()});
    header_.e_shnum = static_cast<uint16_t>(sections_.size());
    header_.e_shentsize = sizeof(Elf64_Shdr);
    header_.e_shstrndx = kNamesSection;
    std::memcpy(image_.data(), &header_, sizeof header_);
    return ElfFile::from_image(image_);
  }

 private:
  [[noreturn]] static void fail() { throw FormatError("no binary is loaded there"); }

  static Elf64_Shdr section(std::string_view name, uint32_t type, uint64_t offset, uint64_t size) {
    return {.sh_name = static_cast<uint32_t>(kSectionNames.find(name)),
            .sh_type = type,
            .sh_offset = offset,
            .sh_size = size};
  }

  void copy(uint64_t address, uint64_t offset, uint64_t size) {
    if (offset > kLargestImage || size > kLargestImage - offset) fail();
    image_.resize(std::max<uint64_t>(image_.size(), offset + size));
    if (read_process_memory(pid_, address, std::span(image_).subspan(offset, size)) != static_cast<ssize_t>(size))
      fail();
  }

  uint64_t append(Bytes bytes) {
    image_.insert(image_.end(), bytes.begin(), bytes.end());
    return image_.size() - bytes.size();
  }

  ByteReader reader_at(uint64_t offset) const { return ByteReader(image_, std::endian::native).at(offset); }

  // The process has this machine's byte order.
  template <class Record>
  Record load(uint64_t offset) const {
    Record record;
    std::memcpy(&record, reader_at(offset).bytes(sizeof record).data(), sizeof record);
    return record;
  }

  void add_segment(const Elf64_Phdr& segment) {
    const bool is_code = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
    const bool is_constant = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
    if (is_code || is_constant || segment.p_type == PT_DYNAMIC) {
      copy(bias_ + segment.p_vaddr, segment.p_offset, segment.p_filesz);
    }
    if (is_code) {
      Elf64_Shdr& code = sections_[kCodeSection] = section(".text", SHT_PROGBITS, segment.p_offset, segment.p_filesz);
      code.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
      code.sh_addr = segment.p_vaddr;
    } else if (segment.p_type == PT_NOTE) {
      sections_.emplace_back(section(".note", SHT_NOTE, segment.p_offset, segment.p_filesz)).sh_addralign =
          segment.p_align;
    } else if (segment.p_type == PT_DYNAMIC) {
      ByteReader entries = reader_at(segment.p_offset);
      for (uint64_t tag = entries.u64(); tag != DT_NULL; tag = entries.u64()) dynamic_[tag] = entries.u64();
    }
  }

  // Of the table that a tag points to. Some loaders have turned its link address into a run-time address.
  uint64_t offset_of(uint64_t tag) const {
    for (const uint64_t address : {dynamic_.at(tag) - bias_, dynamic_.at(tag)}) {
      for (const Elf64_Phdr& segment : segments_) {
        const uint64_t skipped = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && skipped < segment.p_filesz) return segment.p_offset + skipped;
      }
    }
    fail();
  }

  // Only the hash tables tell. In GNU's, the last symbol is at the end of the chain that starts last.
  uint64_t count_symbols() const {
    if (!dynamic_.contains(DT_GNU_HASH))
      return dynamic_.contains(DT_HASH) ? reader_at(offset_of(DT_HASH) + 4).u32() : 0;
    ByteReader table = reader_at(offset_of(DT_GNU_HASH));
    const uint32_t buckets = table.u32();
    const uint32_t first_hashed = table.u32();
    const uint64_t filter_words = table.u32();
    table.skip(4 + 8 * filter_words);
    uint64_t last = 0;
    for (uint32_t i = 0; i < buckets; ++i) last = std::max<uint64_t>(last, table.u32());
    if (last < first_hashed) return first_hashed;
    table.skip(4 * (last - first_hashed));
    while ((table.u32() & 1) == 0) ++last;
    return last + 1;
  }

  void add_symbols() {
    const uint64_t start = offset_of(DT_SYMTAB);
    const uint64_t size = count_symbols() * sizeof(Elf64_Sym);
    for (uint64_t offset = start; offset < start + size; offset += sizeof(Elf64_Sym)) {
      auto symbol = load<Elf64_Sym>(offset);
      const int type = ELF64_ST_TYPE(symbol.st_info);
      const bool is_code = symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
      symbol.st_shndx = is_code ? kCodeSection : SHN_UNDEF;
      std::memcpy(&image_[offset], &symbol, sizeof symbol);
    }
    Elf64_Shdr symbols = section(".dynsym", SHT_DYNSYM, start, size);
    symbols.sh_link = static_cast<uint32_t>(sections_.size());
    symbols.sh_entsize = sizeof(Elf64_Sym);
    sections_.insert(sections_.end(),
                     {section(".dynstr", SHT_STRTAB, offset_of(DT_STRTAB), dynamic_[DT_STRSZ]), symbols});
  }

  int32_t pid_;
  uint64_t bias_ = 0;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::map<uint64_t, uint64_t> dynamic_;
  std::vector<uint8_t> image_;
};

}  // namespace

std::unique_ptr<ElfFile> read_loaded_image(const MappedFile& file, const MappedRange& range) try {
  const auto start = find_start(file, range);
  return start ? ImageBuilder(range.pid, *start).build() : nullptr;
} catch (const FormatError&) {
  return nullptr;
}

std::unique_ptr<ElfFile> read_vdso(const MappedRange& range) {
  constexpr uint64_t kLargestVdso = 1 << 20;
  std::vector<uint8_t> image(std::min(range.end - range.start, kLargestVdso));
  const bool is_whole = read_process_memory(range.pid, range.start.value, image) == std::ssize(image);
  return is_whole ? ElfFile::from_image(image) : nullptr;
}

}  // namespace stipple
