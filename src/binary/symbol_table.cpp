#include "binary/symbol_table.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace stipple {
namespace {

// How far back find() looks for a function that encloses labels and other symbols.
constexpr int kNestingLimit = 16;

// Sorts by `start`, a few bits at a time. A compiler has tens of thousands of symbols, and std::sort takes four times
// as long over them.
template <class Entry>
void radix_sort(std::vector<Entry>& entries) {
  constexpr int kBits = 11;
  uint64_t varying = 0;
  for (const Entry& entry : entries) varying |= entry.start ^ entries.front().start;
  std::vector<Entry> sorted(entries.size());
  for (int shift = 0; shift < 64 && varying >> shift != 0; shift += kBits) {
    const auto digit = [shift](const Entry& entry) { return entry.start >> shift & ((1U << kBits) - 1); };
    std::array<uint32_t, (1U << kBits) + 1> next{};
    for (const Entry& entry : entries) ++next[digit(entry) + 1];
    for (size_t i = 1; i < next.size(); ++i) next[i] += next[i - 1];
    for (const Entry& entry : entries) sorted[next[digit(entry)]++] = entry;
    entries.swap(sorted);
  }
}

}  // namespace

bool is_better_alias(std::string_view name, bool global, std::string_view other_name, bool other_global) {
  return std::tuple(!global, name.find_first_not_of('_'), name.size(), name) <
         std::tuple(!other_global, other_name.find_first_not_of('_'), other_name.size(), other_name);
}

SymbolTable::SymbolTable(const ElfFile& file) : file_(file), go_(file) {
  const auto& sections = file.sections();
  const ElfSection* table = file.section(".symtab");
  if (table == nullptr) table = file.section(".dynsym");
  if (table == nullptr || table->link - 1 >= sections.size()) return;
  names_ = as_text(sections[table->link - 1].bytes);

  Elf_Data* data = elf_getdata(elf_getscn(file.handle(), table->index), nullptr);
  entries_.reserve(table->bytes.size() / sizeof(Elf64_Sym));
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    if (symbol.st_shndx - 1U >= sections.size() || (sections[symbol.st_shndx - 1].flags & SHF_EXECINSTR) == 0) continue;
    if (symbol.st_name == 0 || symbol.st_name >= names_.size()) continue;
    // Arm's mapping symbols and assemblers' local labels name nothing.
    if (type == STT_NOTYPE && (names_[symbol.st_name] == '$' || names_[symbol.st_name] == '.')) continue;
    const uint64_t thumb_bit = file.machine() == EM_ARM ? 1 : 0;
    entries_.push_back({symbol.st_value & ~thumb_bit, static_cast<uint32_t>(symbol.st_size), symbol.st_name,
                        symbol.st_shndx, GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
  }
  if (entries_.empty()) return;
  radix_sort(entries_);
  slices_ = AddressSlices(static_cast<uint32_t>(entries_.size()), [&](uint32_t i) { return entries_[i].start; });
}

std::string_view SymbolTable::name_of(const Entry& entry) const {
  const std::string_view rest = names_.substr(entry.name);
  const std::string_view name = rest.substr(0, rest.find('\0'));
  return name.substr(0, name.find('@', 1));  // Without a version such as @@GLIBC_2.34.
}

std::vector<SymbolTable::Entry>::const_iterator SymbolTable::first_after(LinkAddress address) const {
  return entries_.begin() + slices_.count_up_to(address.value, [&](uint32_t i) { return entries_[i].start; });
}

LinkAddress SymbolTable::end_of_same(LinkAddress address) const {
  if (go_.find(address)) return address;
  const auto after = first_after(address);
  uint64_t end = after != entries_.end() ? after->start : UINT64_MAX;
  for (const Entry& entry : std::span(after - std::min<ptrdiff_t>(after - entries_.begin(), kNestingLimit), after)) {
    if (entry.start + entry.size > address.value) end = std::min(end, entry.start + entry.size);
  }
  return LinkAddress(end);
}

std::optional<Symbol> SymbolTable::find(LinkAddress address) const {
  if (const auto place = go_.find(address)) return Symbol{place->name, place->start};
  const auto after = first_after(address);
  if (after == entries_.begin()) return std::nullopt;
  const auto best_alias = [&](auto covers) {
    const Entry* best = nullptr;
    for (auto entry = std::make_reverse_iterator(after); entry != entries_.rend(); ++entry) {
      if (best != nullptr ? entry->start != best->start : after - entry.base() >= kNestingLimit) break;
      if (!covers(*entry)) continue;
      if (best == nullptr || is_better_alias(name_of(*entry), entry->global, name_of(*best), best->global)) {
        best = &*entry;
      }
    }
    return best;
  };
  const Entry* best = best_alias([&](const Entry& entry) { return address.value - entry.start < entry.size; });
  if (best == nullptr) {
    // A label where a function starts is that function's alias, and ends with it.
    const uint64_t nearest = after[-1].start;
    if (best_alias([&](const Entry& entry) { return entry.start == nearest && entry.size > 0; }) != nullptr) {
      return std::nullopt;
    }
    best = best_alias([&](const Entry& entry) {
      return entry.start == nearest && file_.sections()[entry.section - 1].contains(address);
    });
  }
  if (best == nullptr) return std::nullopt;
  return Symbol{name_of(*best), LinkAddress(best->start), best->size > 0};
}

}  // namespace stipple
