// The layouts are those of pcHeader, moduledata and _func in Go's runtime/symtab.go and runtime/runtime2.go.
#include "binary/go_table.h"

#include "base/error.h"

namespace stipple {
namespace {

constexpr uint32_t kGo118 = 0xfffffff0;
constexpr uint32_t kGo120 = 0xfffffff1;
constexpr size_t kTextWord = 22;  // Of the module's data.
constexpr size_t kEntrySize = 8;
constexpr uint8_t kTopFrame = 1;
constexpr uint8_t kWritesStackPointer = 2;

}  // namespace

bool is_go_binary(const ElfFile& file) { return file.section(".go.buildinfo") != nullptr; }

// Only the module's data tells where the table and Go's code start in every kind of build, and no symbol of a stripped
// file leads to it. It is the record whose first two words point at the table's header and at its names.
GoTable::GoTable(const ElfFile& file) {
  if (!is_go_binary(file)) return;
  const size_t word = file.word_size();
  for (const char* name : {".go.module", ".noptrdata"}) {
    const ElfSection* section = file.section(name);
    ByteReader data(section != nullptr ? section->bytes : Bytes(), file.order());
    for (; data.remaining() > (kTextWord + 1) * word; data.skip(word)) {
      if (adopt(file, data)) return;
    }
  }
}

bool GoTable::adopt(const ElfFile& file, ByteReader module) {
  constexpr uint64_t kLargestHeader = 256;
  const size_t word = file.word_size();
  const LinkAddress start(module.word(word));
  const uint64_t header_size = module.word(word) - start.value;
  if (header_size == 0 || header_size > kLargestHeader) return false;
  ByteReader header(file.loaded_from(start), file.order());
  const uint32_t version = header.remaining() >= kLargestHeader ? header.u32() : 0;
  if ((version != kGo118 && version != kGo120) || header.u16() != 0) return false;
  instruction_size_ = header.u8();
  const auto field = [&](size_t index) { return header.at(8 + index * word).word(word); };
  if (header.u8() != word || field(3) != header_size) return false;

  const auto part = [&](size_t index) { return ByteReader(file.loaded_from(start + field(index)), file.order()); };
  names_ = part(3);
  values_ = part(6);
  functions_ = part(7);
  count_ = std::min<uint64_t>(field(0), functions_.remaining() / kEntrySize);
  flags_offset_ = version == kGo118 ? 37 : 41;
  module.skip((kTextWord - 2) * word);
  text_ = LinkAddress(module.word(word));
  return true;
}

std::optional<GoTable::Place> GoTable::find(LinkAddress address) const {
  if (count_ == 0 || address < text_) return std::nullopt;
  try {
    return read_place(address);
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

std::optional<GoTable::Place> GoTable::read_place(LinkAddress address) const {
  const auto start_of = [&](uint64_t i) { return text_ + functions_.at(i * kEntrySize).u32(); };
  // One entry more than there are functions gives the end of the last.
  if (address < start_of(0) || address >= start_of(count_)) return std::nullopt;
  uint64_t low = 0;
  for (uint64_t high = count_; high - low > 1;) {
    const uint64_t middle = (low + high) / 2;
    (start_of(middle) <= address ? low : high) = middle;
  }
  const uint64_t record = functions_.at(low * kEntrySize + 4).u32();
  const uint8_t flags = functions_.at(record + flags_offset_).u8();
  const uint32_t sizes = functions_.at(record + 16).u32();
  if (sizes == 0) return std::nullopt;
  Place place{.name = names_.at(functions_.at(record + 4).u32()).c_string(),
              .start = start_of(low),
              .frame_size = -1,
              .outermost = (flags & kTopFrame) != 0,
              .switches_stacks = (flags & kWritesStackPointer) != 0};

  // Each pair holds a change in the size, and the length of the code for which it holds.
  ByteReader pairs = values_.at(sizes);
  for (LinkAddress end = place.start; end <= address; end = end + pairs.varint() * instruction_size_) {
    const auto change = static_cast<int32_t>(pairs.zigzag());
    if (change == 0 && end != place.start) return std::nullopt;
    place.frame_size += change;
  }
  return place;
}

}  // namespace stipple
