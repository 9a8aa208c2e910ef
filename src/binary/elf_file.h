// An ELF file, mapped and read through libelf. Every view that it hands out lives as long as it does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/file.h"

struct Elf;

namespace stipple {

struct ElfSection {
  std::string_view name;
  uint32_t index = 0;
  uint32_t type = 0;
  uint32_t link = 0;
  uint64_t flags = 0;
  LinkAddress address;
  uint64_t size = 0;
  uint64_t entry_size = 0;
  Bytes bytes;  // As stored; empty if the file holds none.

  bool contains(LinkAddress wanted) const { return wanted >= address && wanted - address < size; }
};

class ElfFile {
 public:
  // Each returns null if the contents are not ELF.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  static std::unique_ptr<ElfFile> open(const Descriptor& file);
  static std::unique_ptr<ElfFile> from_image(Bytes image);

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* handle() const { return elf_; }
  Bytes image() const { return memory_.bytes(); }
  uint16_t machine() const { return machine_; }
  uint8_t word_size() const { return word_size_; }
  std::endian order() const { return order_; }
  // In hexadecimal; empty if there is none.
  const std::string& build_id() const { return build_id_; }

  const std::vector<ElfSection>& sections() const { return sections_; }
  const ElfSection* section(std::string_view name) const;
  // The address of the first segment of a type such as PT_GNU_EH_FRAME.
  std::optional<LinkAddress> segment_address(uint32_t type) const;
  // The value of a tag such as DT_PLTGOT.
  std::optional<uint64_t> dynamic_value(uint64_t tag) const;
  // Where a process starts, if this is a program or the loader. A library's e_entry means nothing.
  std::optional<LinkAddress> process_entry() const;

  std::optional<LinkAddress> to_link_address(FileOffset offset) const;
  // What is loaded from `address` to the end of its segment; empty if nothing is.
  Bytes loaded_from(LinkAddress address) const;

 private:
  struct Segment {
    uint32_t type = 0;
    LinkAddress address;
    FileOffset offset;
    uint64_t size = 0;
  };

  ElfFile() = default;
  static std::unique_ptr<ElfFile> adopt(MappedMemory memory);
  Bytes stored_at(uint64_t offset, uint64_t size) const;
  void read_segments();
  void read_sections();

  MappedMemory memory_;
  Elf* elf_ = nullptr;
  uint16_t type_ = 0;
  uint16_t machine_ = 0;
  uint8_t word_size_ = 8;
  std::endian order_ = std::endian::little;
  LinkAddress entry_;
  std::string build_id_;
  std::vector<Segment> segments_;
  std::vector<ElfSection> sections_;
};

}  // namespace stipple
