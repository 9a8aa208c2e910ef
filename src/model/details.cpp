#include "model/details.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace stipple {
namespace {

// The numbers are stored in recordings. An even key is followed by a number, an odd key by a length and bytes.
enum Key : uint8_t {
  kExactIp = 0,
  kBranches = 1,
  kDataAddress = 2,
  kIbs = 3,
  kPhysicalAddress = 4,
  kDataRegion = 5,
  kDataPageSize = 6,
  kDataSymbol = 7,
  kWeight = 8,
  kBranchFrames = 9,
  kInstructionLatency = 10,
  kRetireLatency = 12,
  kDataSource = 14,
  kTransaction = 16,
  kDataSymbolOffset = 18,
};

// The numbers, in the order of their keys from kDataAddress on.
constexpr std::array kNumbers{&Details::data_address, &Details::physical_address,    &Details::data_page_size,
                              &Details::weight,       &Details::instruction_latency, &Details::retire_latency,
                              &Details::data_source,  &Details::transaction,         &Details::data_symbol_offset};
static_assert(2 * kNumbers.size() == kDataSymbolOffset);

enum IbsFlag : uint8_t { kOp = 1, kHasControl = 2, kHasExtra = 4, kHasBranchTarget = 8 };

uint64_t zigzag(uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }

size_t varint_size(uint64_t number) { return (static_cast<uint32_t>(std::bit_width(number | 1)) + 6) / 7; }

// Addresses and registers are long numbers of unpredictable length. Appending them a byte at a time, as
// ByteWriter::varint does, takes longer than decoding a sample.
class FieldWriter {
 public:
  explicit FieldWriter(ByteWriter& payload) : payload_(payload) {}

  void varint(uint64_t number) { number < 0x80 ? key(number) : long_varint(number); }
  void long_varint(uint64_t number) {
    if (buffer_.size() - used_ < kLongestVarint) flush();
    // Spreads the lowest 56 bits over 8 bytes. More is written than is needed, and the next number overwrites it.
    uint64_t low = (number & 0xFFFFFFF) | (number >> 28 & 0xFFFFFFF) << 32;
    low = (low & 0x00003FFF00003FFF) | (low & 0x0FFFC0000FFFC000) << 2;
    low = (low & 0x007F007F007F007F) | (low & 0x3F803F803F803F80) << 1;
    const size_t size = varint_size(number);
    // Every byte but the last says that more follow.
    low = in_order(low | 0x8080808080808080 >> 8 * (9 - std::min<size_t>(size, 9)), std::endian::little);
    uint8_t* place = &buffer_[used_];
    used_ += size;
    std::memcpy(place, &low, sizeof low);
    place[8] = static_cast<uint8_t>(number >> 56);
    place[9] = 1;
  }
  void key(size_t key) {
    if (used_ == buffer_.size()) flush();
    buffer_[used_++] = static_cast<uint8_t>(key);
  }
  // For a list of less than 128 bytes, whose length takes one byte and is filled in afterwards.
  template <class List>
  void short_list(Key list_key, List list) {
    if (buffer_.size() - used_ < 2 + 128 + kLongestVarint) flush();
    key(list_key);
    const size_t start = ++used_;
    list();
    buffer_[start - 1] = static_cast<uint8_t>(used_ - start);
  }
  void flush() {
    if (used_ != 0) payload_.bytes(Bytes(buffer_).first(std::exchange(used_, 0)));
  }

 private:
  static constexpr size_t kLongestVarint = 10;

  ByteWriter& payload_;
  std::array<uint8_t, 256> buffer_;
  size_t used_ = 0;
};

// Writes the numbers that list(add) passes to add. It runs twice, first to find their length.
template <class List>
void write_list(FieldWriter& fields, Key key, List list) {
  uint64_t length = 0;
  list([&](uint64_t number) { length += varint_size(number); });
  fields.key(key);
  fields.varint(length);
  list([&](uint64_t number) { fields.varint(number); });
}

void write_text(ByteWriter& payload, Key key, std::string_view text) {
  if (text.empty()) return;
  payload.u8(key);
  payload.string(text);
}

void write_ibs(FieldWriter& fields, const IbsRegisters& ibs) {
  const bool op = ibs.kind == IbsRegisters::Kind::kOp;
  const uint64_t flags = (op ? kOp : 0) | (ibs.control ? kHasControl : 0) | (ibs.extra ? kHasExtra : 0) |
                         (ibs.branch_target ? kHasBranchTarget : 0);
  const auto add = [&](uint64_t number) { fields.varint(number); };
  fields.short_list(kIbs, [&] {
    add(flags);
    for (const uint32_t number : {ibs.capabilities, ibs.family, ibs.model}) add(number);
    add(ibs.instruction);
    add(ibs.physical_address);
    if (op) {
      for (const uint64_t number : {ibs.data, ibs.data2, ibs.data3, ibs.data_address}) add(number);
    }
    if (ibs.control) add(*ibs.control);
    if (ibs.extra) add(*ibs.extra);
    if (ibs.branch_target) add(*ibs.branch_target);
  });
}

IbsRegisters read_ibs(ByteReader list) {
  IbsRegisters ibs;
  const uint64_t flags = list.varint();
  ibs.kind = (flags & kOp) != 0 ? IbsRegisters::Kind::kOp : IbsRegisters::Kind::kFetch;
  for (uint32_t* number : {&ibs.capabilities, &ibs.family, &ibs.model}) *number = static_cast<uint32_t>(list.varint());
  ibs.instruction = list.varint();
  ibs.physical_address = list.varint();
  if ((flags & kOp) != 0) {
    for (uint64_t* number : {&ibs.data, &ibs.data2, &ibs.data3, &ibs.data_address}) *number = list.varint();
  }
  if ((flags & kHasControl) != 0) ibs.control = list.varint();
  if ((flags & kHasExtra) != 0) ibs.extra = list.varint();
  if ((flags & kHasBranchTarget) != 0) ibs.branch_target = list.varint();
  return ibs;
}

// Each address is stored as its distance from the one before: a branch's target is near the next branch.
void write_branches(FieldWriter& fields, const std::vector<Branch>& branches) {
  write_list(fields, kBranches, [&](auto add) {
    uint64_t last = 0;
    for (const Branch& branch : branches) {
      add(zigzag(branch.to - last));
      add(zigzag(branch.from - branch.to));
      add(branch.flags);
      last = branch.from;
    }
  });
}

void read_branches(ByteReader list, std::vector<Branch>& branches) {
  branches.clear();
  for (uint64_t last = 0; !list.empty();) {
    const uint64_t to = last + list.zigzag();
    last = to + list.zigzag();
    branches.push_back({.from = last, .to = to, .flags = list.varint()});
  }
}

void read_frames(ByteReader list, std::vector<FrameId>& frames) {
  frames.clear();
  while (!list.empty()) frames.push_back(static_cast<FrameId>(list.varint()));
}

}  // namespace

void Details::clear() {
  exact_ip = false;
  // Unlike reset(), assignment does not branch on what was there.
  static constexpr std::optional<uint64_t> kAbsent;
  for (const auto number : kNumbers) this->*number = kAbsent;
  branches.clear();
  ibs.reset();
  data_region = {};
  data_symbol = {};
  branch_frames.clear();
}

void Details::encode(ByteWriter& payload) const {
  FieldWriter fields(payload);
  if (exact_ip) {
    fields.key(kExactIp);
    fields.varint(1);
  }
  for (size_t i = 0; i < kNumbers.size(); ++i) {
    if (const std::optional<uint64_t>& number = this->*kNumbers[i]) {
      fields.key(kDataAddress + 2 * i);
      fields.varint(*number);
    }
  }
  if (!branches.empty()) write_branches(fields, branches);
  if (ibs) write_ibs(fields, *ibs);
  if (!branch_frames.empty()) {
    write_list(fields, kBranchFrames, [&](auto add) {
      for (const FrameId frame : branch_frames) add(index_of(frame));
    });
  }
  fields.flush();
  write_text(payload, kDataRegion, data_region);
  write_text(payload, kDataSymbol, data_symbol);
}

void Details::decode(Bytes payload) {
  clear();
  for (ByteReader reader(payload); !reader.empty();) {
    const uint64_t key = reader.varint();
    const uint64_t number = reader.varint();
    if (key % 2 == 0) {
      if (key == kExactIp) exact_ip = number != 0;
      if (key >= kDataAddress && key <= kDataSymbolOffset) this->*kNumbers[(key - kDataAddress) / 2] = number;
      continue;
    }
    ByteReader contents = reader.part(number);
    // clang-format off
    switch (key) {
      case kBranches: read_branches(contents, branches); break;
      case kIbs: ibs = read_ibs(contents); break;
      case kDataRegion: data_region = as_text(contents.rest()); break;
      case kDataSymbol: data_symbol = as_text(contents.rest()); break;
      case kBranchFrames: read_frames(contents, branch_frames); break;
    }
    // clang-format on
  }
  const size_t count = branches.empty() && ibs ? 1 : branches.size();
  if (!branch_frames.empty() && branch_frames.size() != 2 * count) {
    throw FormatError("a sample has {} branches but names {} ends", count, branch_frames.size());
  }
}

}  // namespace stipple
