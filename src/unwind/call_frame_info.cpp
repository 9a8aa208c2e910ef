#include "unwind/call_frame_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "unwind/arm64_rules.h"

namespace stipple {
namespace {

using Operations = std::span<const Dwarf_Op>;

// What a row says about one register. libdw spells "saved at CFA + N" as an expression, too.
class RegisterRule {
 public:
  RegisterRule(Dwarf_Frame* row, int number) {
    valid_ = dwarf_frame_register(row, number, storage_.data(), &first_, &count_) == 0;
  }

  Operations operations() const { return {first_, valid_ ? count_ : 0}; }
  bool undefined() const { return valid_ && count_ == 0 && first_ != nullptr; }

  // The offset from the CFA at which it is saved, or 0 if it is not saved; nothing if a Rule cannot say it.
  std::optional<int16_t> slot() const {
    if (valid_ && count_ == 0) return 0;
    if (!valid_ || count_ != 2 || first_[0].atom != DW_OP_call_frame_cfa || first_[1].atom != DW_OP_plus_uconst) {
      return std::nullopt;
    }
    const auto offset = static_cast<int64_t>(first_[1].number);
    return offset != 0 && std::in_range<int16_t>(offset) ? std::optional(static_cast<int16_t>(offset)) : std::nullopt;
  }

 private:
  std::array<Dwarf_Op, 3> storage_{};
  Dwarf_Op* first_ = nullptr;
  size_t count_ = 0;
  bool valid_;
};

Operations cfa_of(Dwarf_Frame* row) {
  Dwarf_Op* first = nullptr;
  size_t count = 0;
  return dwarf_frame_cfa(row, &first, &count) == 0 ? Operations(first, count) : Operations();
}

Expression to_expression(Operations operations) {
  Expression expression;
  for (const Dwarf_Op& op : operations) expression.push_back({op.atom, op.number, op.number2, op.offset});
  return expression;
}

}  // namespace

void CallFrameInfo::Closer::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
void CallFrameInfo::Closer::operator()(Dwarf_CFI_s* table) const { dwarf_cfi_end(table); }
void CallFrameInfo::Closer::operator()(Dwarf_Frame_s* row) const { std::free(row); }

CallFrameInfo::CallFrameInfo(Binary& binary, const Architecture& architecture)
    : binary_(binary), architecture_(architecture), eh_frame_(dwarf_getcfi_elf(binary.file().handle())) {}

Dwarf_CFI_s* CallFrameInfo::debug_frame() {
  if (!dwarf_) {
    // libdw decompresses every debug section when it opens a file, so it is only given one that has the table.
    const auto has_table = [](const ElfFile* file) { return file != nullptr && file->section(".debug_frame"); };
    const ElfFile* file = has_table(&binary_.file()) ? &binary_.file() : binary_.debug_file();
    dwarf_.emplace(has_table(file) ? dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr) : nullptr);
  }
  return dwarf_getcfi(dwarf_->get());
}

CallFrameInfo::Row CallFrameInfo::row_at(LinkAddress address) {
  Dwarf_Frame* row = nullptr;
  if (dwarf_cfi_addrframe(eh_frame_.get(), address.value, &row) == 0) {
    last_in_eh_frame_ = address;
    return Row(row);
  }
  return Row(dwarf_cfi_addrframe(debug_frame(), address.value, &row) == 0 ? row : nullptr);
}

bool CallFrameInfo::in_eh_frame(LinkAddress address) {
  if (last_in_eh_frame_ != address) row_at(address);
  return last_in_eh_frame_ == address;
}

std::optional<Rule> CallFrameInfo::rule_at(LinkAddress address) {
  if (architecture_.machine != EM_AARCH64) return stated_rule_at(address);
  return arm64::complete_rule(binary_, address, [this](LinkAddress at) { return stated_rule_at(at); });
}

std::optional<Rule> CallFrameInfo::stated_rule_at(LinkAddress address) {
  const Row row = row_at(address);
  if (row == nullptr) return std::nullopt;
  bool signal = false;
  const int return_column = dwarf_frame_info(row.get(), nullptr, nullptr, &signal);
  if (signal) return Rule{.kind = Rule::Kind::kSignal};
  const RegisterRule return_address(row.get(), return_column);
  if (return_address.undefined()) return Rule{.kind = Rule::Kind::kRoot};

  const Rule general{.kind = Rule::Kind::kGeneral};
  const Operations cfa = cfa_of(row.get());
  if (cfa.size() != 1 || cfa[0].atom != DW_OP_bregx || return_column != architecture_.return_column) return general;
  const bool from_frame_pointer = cfa[0].number == architecture_.frame_pointer;
  if (!from_frame_pointer && cfa[0].number != architecture_.stack_pointer) return general;
  const auto cfa_offset = static_cast<int64_t>(cfa[0].number2);
  const auto return_slot = return_address.slot();
  const auto frame_pointer_slot = RegisterRule(row.get(), architecture_.frame_pointer).slot();
  if (!std::in_range<int32_t>(cfa_offset) || !return_slot || !frame_pointer_slot) return general;
  return Rule{static_cast<int32_t>(cfa_offset), *return_slot, *frame_pointer_slot,
              from_frame_pointer ? Rule::Kind::kFromFramePointer : Rule::Kind::kFromStackPointer};
}

std::optional<FrameRules> CallFrameInfo::frame_rules_at(LinkAddress address) {
  const Row row = row_at(address);
  if (row == nullptr) return std::nullopt;
  const auto expression_for = [&](int number) { return to_expression(RegisterRule(row.get(), number).operations()); };
  FrameRules rules{.cfa = to_expression(cfa_of(row.get())),
                   .return_address = expression_for(dwarf_frame_info(row.get(), nullptr, nullptr, nullptr))};
  for (size_t number = 0; number < architecture_.perf_numbers.size(); ++number) {
    Expression expression = expression_for(static_cast<int>(number));
    if (!expression.empty()) rules.registers.emplace_back(number, std::move(expression));
  }
  return rules;
}

}  // namespace stipple
