#include "unwind/plain_rules.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace stipple {
namespace {

using Row = PlainRules::Row;
using Common = PlainRules::Common;

constexpr uint8_t kUsualEncoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
constexpr size_t kMostCommons = 16;
constexpr uint8_t kOperandBits = 0x3f;

int64_t signed_varint(ByteReader& reader) {
  const size_t start = reader.position();
  const uint64_t value = reader.varint();
  const size_t unused = 64 - std::min<size_t>(7 * (reader.position() - start), 64);
  return static_cast<int64_t>(value << unused) >> unused;
}

// Runs call frame instructions.
class Program {
 public:
  Program(const Architecture& architecture, const Common& common)
      : architecture_(architecture), common_(common), row_(common.initial) {}

  // The row that holds `distance` bytes into the function; nothing if the way there is not plain.
  std::optional<Row> run(ByteReader code, uint64_t distance) {
    while (!code.empty() && location_ <= distance) {
      if (!step(code)) return std::nullopt;
    }
    return row_;
  }

 private:
  bool advance(uint64_t delta) {
    location_ += delta * common_.code_factor;
    return true;
  }

  int64_t* slot_of(uint64_t number, Row& row) const {
    if (number == architecture_.return_column) return &row.return_offset;
    return number == architecture_.frame_pointer ? &row.frame_pointer_offset : nullptr;
  }

  bool save(uint64_t number, uint64_t factored) {
    const auto offset = static_cast<int64_t>(factored * common_.data_factor);
    if (int64_t* slot = slot_of(number, row_)) *slot = offset;
    return offset != 0;
  }

  bool restore(uint64_t number) {
    Row initial = common_.initial;
    if (int64_t* slot = slot_of(number, row_)) *slot = *slot_of(number, initial);
    return true;
  }

  bool step(ByteReader& code) {
    const uint8_t operation = code.u8();
    switch (operation > kOperandBits ? operation & ~kOperandBits : operation) {
      case DW_CFA_advance_loc:
        return advance(operation & kOperandBits);
      case DW_CFA_advance_loc1:
        return advance(code.u8());
      case DW_CFA_advance_loc2:
        return advance(code.u16());
      case DW_CFA_advance_loc4:
        return advance(code.u32());
      case DW_CFA_offset:
        return save(operation & kOperandBits, code.varint());
      case DW_CFA_restore:
        return restore(operation & kOperandBits);
      case DW_CFA_def_cfa:
        row_.cfa_register = code.varint();
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        row_.cfa_offset = static_cast<int64_t>(code.varint());
        return true;
      case DW_CFA_def_cfa_register:
        row_.cfa_register = code.varint();
        return true;
      case DW_CFA_remember_state:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = row_;
        return true;
      case DW_CFA_restore_state:
        if (depth_ == 0) return false;
        row_ = remembered_[--depth_];
        return true;
      case DW_CFA_GNU_args_size:
        code.varint();
        return true;
      default:
        return operation == DW_CFA_nop;
    }
  }

  const Architecture& architecture_;
  const Common& common_;
  Row row_;
  uint64_t location_ = 0;
  std::array<Row, 2> remembered_;
  size_t depth_ = 0;
};

}  // namespace

ByteReader PlainRules::entry_at(LinkAddress address) const {
  // The mark of a 64-bit length reads as more than any segment holds.
  ByteReader reader(file_.loaded_from(address), file_.order());
  return reader.part(reader.u32());
}

const Common& PlainRules::common_at(LinkAddress address) {
  if (const auto known = std::ranges::find(commons_, address, &Common::address); known != commons_.end()) return *known;
  if (commons_.size() == kMostCommons) commons_.pop_back();
  Common& common = commons_.emplace_back(Common{address});

  ByteReader entry = entry_at(address);
  if (entry.u32() != 0 || entry.u8() != 1) return common;
  const std::string_view augmentation = entry.c_string();
  if (augmentation != "zR" && augmentation != "zPLR") return common;
  common.code_factor = entry.varint();
  common.data_factor = signed_varint(entry);
  if (entry.u8() != architecture_.return_column) return common;
  const Bytes data = entry.bytes(entry.varint());
  if (data.empty() || data.back() != kUsualEncoding) return common;
  if (const auto initial = Program(architecture_, common).run(entry, 0)) {
    common.initial = *initial;
    common.plain = true;
  }
  return common;
}

std::optional<Rule> PlainRules::read_rule(const FunctionIndex::Entry& function, LinkAddress address) {
  ByteReader entry = entry_at(function.description);
  const Common& common = common_at(function.description + 4 - entry.u32());
  if (!common.plain || function.description + 8 + entry.i32() != function.start) return std::nullopt;
  if (address - function.start >= entry.u32()) return std::nullopt;
  entry.skip(entry.varint());

  const auto row = Program(architecture_, common).run(entry, address - function.start);
  if (!row || (row->return_offset == 0 && !architecture_.has_link_register)) return std::nullopt;
  const bool from_frame_pointer = row->cfa_register == architecture_.frame_pointer;
  if ((!from_frame_pointer && row->cfa_register != architecture_.stack_pointer) ||
      !std::in_range<int32_t>(row->cfa_offset) || !std::in_range<int16_t>(row->return_offset) ||
      !std::in_range<int16_t>(row->frame_pointer_offset)) {
    return std::nullopt;
  }
  return Rule{static_cast<int32_t>(row->cfa_offset), static_cast<int16_t>(row->return_offset),
              static_cast<int16_t>(row->frame_pointer_offset),
              from_frame_pointer ? Rule::Kind::kFromFramePointer : Rule::Kind::kFromStackPointer};
}

std::optional<Rule> PlainRules::rule_at(const FunctionIndex::Entry& function, LinkAddress address) {
  try {
    return read_rule(function, address);
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

}  // namespace stipple
