#include "binary/unit_scopes.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>

namespace stipple {
namespace {

// Visits the entries below `root` in their order. visit(entry, its parent's value) returns the value for the entry's
// children, or nothing to pass them over.
template <class Visit>
void walk(Dwarf_Die root, uint32_t value, Visit visit) {
  std::vector<std::pair<Dwarf_Die, uint32_t>> pending;
  Dwarf_Die next;
  if (dwarf_child(&root, &next) == 0) pending.emplace_back(next, value);
  while (!pending.empty()) {
    auto [entry, inherited] = pending.back();
    if (dwarf_siblingof(&entry, &pending.back().first) != 0) pending.pop_back();
    const std::optional<uint32_t> own = visit(entry, inherited);
    if (own && dwarf_child(&entry, &next) == 0) pending.emplace_back(next, *own);
  }
}

}  // namespace

void read_code_ranges(Dwarf_Die& entry, std::vector<CodeRange>& ranges, ptrdiff_t list, Dwarf_Addr base) {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  while ((list = dwarf_ranges(&entry, list, &base, &start, &end)) > 0) {
    if (start < end) ranges.push_back({start, end});
  }
}

void sort_code_ranges(std::vector<CodeRange>& ranges) {
  std::erase_if(ranges, [](const CodeRange& range) { return range.start == 0; });
  std::ranges::stable_sort(ranges, {}, &CodeRange::start);
  size_t kept = 0;
  for (const CodeRange& range : ranges) {
    if (kept == 0 || range.end > ranges[kept - 1].end) ranges[kept++] = range;
  }
  ranges.resize(kept);
}

const CodeRange* range_at(const std::vector<CodeRange>& sorted, uint64_t address) {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &CodeRange::start);
  return after != sorted.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

uint64_t number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? number : 0;
}

UnitScopes::UnitScopes(Dwarf_Die unit, RangeReader read_ranges, UnitNames::SymbolFinder find_symbol, Dwarf* shared)
    : read_ranges_(std::move(read_ranges)), names_(unit, std::move(find_symbol), shared) {
  // A function with code may be anywhere: a lambda's is in a class in another function.
  walk(unit, 0, [&](Dwarf_Die& entry, uint32_t none) -> std::optional<uint32_t> {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_enumeration_type) return std::nullopt;
    if (tag == DW_TAG_subprogram && (dwarf_hasattr(&entry, DW_AT_low_pc) + dwarf_hasattr(&entry, DW_AT_ranges)) != 0) {
      add_ranges(entry, functions_.size(), ranges_);
      functions_.push_back(entry);
    }
    return none;
  });
  for (const CodeRange& range : ranges_) {
    if (range.start == 0) discarded_end_ = std::max(discarded_end_, range.end);
  }
  sort_code_ranges(ranges_);
  for (const CodeRange& range : ranges_) names_.add_code(functions_[range.owner], range.start);
}

void UnitScopes::add_ranges(Dwarf_Die& entry, uint64_t owner, std::vector<CodeRange>& ranges) const {
  const size_t first = ranges.size();
  read_ranges_(entry, ranges);
  for (size_t i = first; i < ranges.size(); ++i) ranges[i].owner = owner;
}

UnitScopes::Body UnitScopes::read_body(Dwarf_Die function) const {
  Body body;
  walk(function, kNone, [&](Dwarf_Die& entry, uint32_t parent) -> std::optional<uint32_t> {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) return parent;
    if (tag != DW_TAG_inlined_subroutine) return std::nullopt;
    add_ranges(entry, body.scopes.size(), body.ranges);
    body.scopes.push_back({entry, parent});
    return static_cast<uint32_t>(body.scopes.size() - 1);
  });
  return body;
}

std::vector<UnitScopes::Call> UnitScopes::calls_at(uint64_t address) {
  const CodeRange* function = range_at(ranges_, address);
  if (function == nullptr) return {};
  const auto [entry, is_new] = bodies_.try_emplace(function->owner);
  Body& body = entry->second;
  if (is_new) body = read_body(functions_[function->owner]);
  const auto innermost = std::find_if(body.ranges.rbegin(), body.ranges.rend(), [address](const CodeRange& range) {
    return address - range.start < range.end - range.start;
  });
  std::vector<Call> calls;
  for (uint64_t i = innermost == body.ranges.rend() ? kNone : innermost->owner; i != kNone; i = body.scopes[i].parent) {
    Scope& scope = body.scopes[i];
    if (scope.call.name == nullptr) {
      scope.call = {names_.name_of(scope.entry), number_of(scope.entry, DW_AT_call_file),
                    static_cast<uint32_t>(number_of(scope.entry, DW_AT_call_line))};
    }
    calls.push_back(scope.call);
  }
  return calls;
}

}  // namespace stipple
