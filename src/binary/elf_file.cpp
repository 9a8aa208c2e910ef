#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

namespace stipple {

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) { return open(open_regular_file(path)); }

std::unique_ptr<ElfFile> ElfFile::open(const Descriptor& file) {
  // Holes cost a file's maker nothing, but would take hours to checksum or to read as a table.
  constexpr off_t kLargestSparse = off_t{4} << 30;
  constexpr off_t kBytesForABlock = 512 * 64;  // A file system may compress.
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return nullptr;
  const off_t size = status.st_size;
  if (size <= 0 || (size > kLargestSparse && size / kBytesForABlock > status.st_blocks)) return nullptr;
  // libelf rewrites a section's header when it decompresses it, so the private mapping is writable.
  return adopt(MappedMemory(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get()));
}

std::unique_ptr<ElfFile> ElfFile::from_image(Bytes image) {
  MappedMemory memory(image.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (memory) std::copy(image.begin(), image.end(), memory.bytes().begin());
  return adopt(std::move(memory));
}

std::unique_ptr<ElfFile> ElfFile::adopt(MappedMemory memory) {
  if (!memory) return nullptr;
  elf_version(EV_CURRENT);
  std::unique_ptr<ElfFile> file(new ElfFile);
  file->elf_ = elf_memory(reinterpret_cast<char*>(memory.bytes().data()), memory.bytes().size());
  file->memory_ = std::move(memory);
  GElf_Ehdr header;
  if (gelf_getehdr(file->elf_, &header) == nullptr) return nullptr;
  file->type_ = header.e_type;
  file->machine_ = header.e_machine;
  file->entry_ = LinkAddress(header.e_entry);
  file->word_size_ = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
  file->order_ = header.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
  file->read_segments();
  file->read_sections();
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(file->elf_, &id); size > 0) {
    file->build_id_ = to_hex({static_cast<const uint8_t*>(id), static_cast<size_t>(size)});
  }
  return file;
}

ElfFile::~ElfFile() { elf_end(elf_); }

Bytes ElfFile::stored_at(uint64_t offset, uint64_t size) const {
  const Bytes rest = image().subspan(std::min<uint64_t>(offset, image().size()));
  return rest.first(std::min<uint64_t>(size, rest.size()));
}

void ElfFile::read_segments() {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
    segments_.push_back({header.p_type, LinkAddress(header.p_vaddr), FileOffset(header.p_offset), header.p_filesz});
  }
}

void ElfFile::read_sections() {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return;
    const char* name = elf_strptr(elf_, names, header.sh_name);
    sections_.push_back({.name = name != nullptr ? name : "",
                         .index = static_cast<uint32_t>(elf_ndxscn(section)),
                         .type = header.sh_type,
                         .link = header.sh_link,
                         .flags = header.sh_flags,
                         .address = LinkAddress(header.sh_addr),
                         .size = header.sh_size,
                         .entry_size = header.sh_entsize,
                         .bytes = stored_at(header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size)});
  }
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& candidate : sections_) {
    if (candidate.name == name && !candidate.bytes.empty()) return &candidate;
  }
  return nullptr;
}

std::optional<LinkAddress> ElfFile::segment_address(uint32_t type) const {
  for (const Segment& segment : segments_) {
    if (segment.type == type) return segment.address;
  }
  return std::nullopt;
}

std::optional<uint64_t> ElfFile::dynamic_value(uint64_t tag) const {
  const auto address = segment_address(PT_DYNAMIC);
  for (ByteReader entries(address ? loaded_from(*address) : Bytes(), order_); entries.remaining() >= 2U * word_size_;) {
    const uint64_t found = entries.word(word_size_);
    const uint64_t value = entries.word(word_size_);
    if (found == DT_NULL) break;
    if (found == tag) return value;
  }
  return std::nullopt;
}

std::optional<LinkAddress> ElfFile::process_entry() const {
  const bool starts_processes = type_ == ET_EXEC || segment_address(PT_INTERP) || !dynamic_value(DT_NEEDED);
  return starts_processes && entry_.value != 0 ? std::optional(entry_) : std::nullopt;
}

std::optional<LinkAddress> ElfFile::to_link_address(FileOffset offset) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && offset >= segment.offset && offset - segment.offset < segment.size) {
      return segment.address + (offset - segment.offset);
    }
  }
  return std::nullopt;
}

Bytes ElfFile::loaded_from(LinkAddress address) const {
  for (const Segment& segment : segments_) {
    const uint64_t skipped = address - segment.address;
    if (segment.type == PT_LOAD && address >= segment.address && skipped < segment.size) {
      return stored_at(segment.offset.value + skipped, segment.size - skipped);
    }
  }
  return {};
}

}  // namespace stipple
