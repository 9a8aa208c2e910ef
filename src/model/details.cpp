#include "model/details.h"

#include <array>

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

// Writes the numbers that list(add) passes to add. It runs twice, first to find their length.
template <class List>
void write_list(ByteWriter& payload, Key key, List list) {
  uint64_t length = 0;
  list([&](uint64_t number) { length += (std::bit_width(number | 1) + 6) / 7; });
  payload.u8(key);
  payload.varint(length);
  list([&](uint64_t number) { payload.varint(number); });
}

void write_text(ByteWriter& payload, Key key, std::string_view text) {
  if (text.empty()) return;
  payload.u8(key);
  payload.string(text);
}

void write_ibs(ByteWriter& payload, const IbsRegisters& ibs) {
  const bool op = ibs.kind == IbsRegisters::Kind::kOp;
  const uint64_t flags = (op ? kOp : 0) | (ibs.control ? kHasControl : 0) | (ibs.extra ? kHasExtra : 0) |
                         (ibs.branch_target ? kHasBranchTarget : 0);
  write_list(payload, kIbs, [&](auto add) {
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
void write_branches(ByteWriter& payload, const std::vector<Branch>& branches) {
  write_list(payload, kBranches, [&](auto add) {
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
  for (const auto number : kNumbers) (this->*number).reset();
  branches.clear();
  ibs.reset();
  data_region = data_symbol = {};
  branch_frames.clear();
}

void Details::encode(ByteWriter& payload) const {
  if (exact_ip) {
    payload.u8(kExactIp);
    payload.u8(1);
  }
  for (size_t i = 0; i < kNumbers.size(); ++i) {
    if (const std::optional<uint64_t>& number = this->*kNumbers[i]) {
      payload.u8(static_cast<uint8_t>(kDataAddress + 2 * i));
      payload.varint(*number);
    }
  }
  if (!branches.empty()) write_branches(payload, branches);
  if (ibs) write_ibs(payload, *ibs);
  write_text(payload, kDataRegion, data_region);
  write_text(payload, kDataSymbol, data_symbol);
  if (!branch_frames.empty()) {
    write_list(payload, kBranchFrames, [&](auto add) {
      for (const FrameId frame : branch_frames) add(index_of(frame));
    });
  }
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
