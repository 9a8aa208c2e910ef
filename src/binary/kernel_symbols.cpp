#include "binary/kernel_symbols.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "binary/symbol_table.h"

// The table: u64 count; that many entries of u64 start, u32 size and u32 offset into the text that follows them;
// and there for each entry its name and its module, each behind its length.

namespace stipple {
namespace {

constexpr size_t kEntrySize = 16;
constexpr uint64_t kPageSize = 4096;

using Line = KernelSymbolLine;

}  // namespace

std::vector<Line> parse_kallsyms(std::string_view kallsyms) {
  std::vector<Line> lines;
  for (std::string_view line : split(kallsyms, '\n')) {
    const auto address = parse_number<uint64_t>(take_word(line), 16);
    const std::string_view type = take_word(line);
    const std::string_view name = take_word(line);
    const std::string_view module = take_word(line);
    // BPF programs come and go, and the list gives no sizes for them, so any name for one would be a guess.
    if (address.value_or(0) == 0 || type.size() != 1 || name.empty() || name.starts_with('$') || module == "[bpf]")
      continue;
    const bool code = (type == "t" || type == "T" || type == "w" || type == "W") && name != "_etext";
    lines.push_back({*address, name, module, type == "T", code && name != "_einittext"});
  }
  return lines;
}

KernelSymbols KernelSymbols::of(std::vector<Line> lines) {
  const auto by_address = [](const Line& a, const Line& b) { return a.address < b.address; };
  if (!std::ranges::is_sorted(lines, by_address)) std::ranges::sort(lines, by_address);
  ByteWriter entries;
  ByteWriter text;
  for (auto next = lines.begin(); next != lines.end();) {
    const uint64_t start = next->address;
    const Line* best = nullptr;
    for (; next != lines.end() && next->address == start; ++next) {
      if (next->code && (best == nullptr || is_better_alias(next->name, next->global, best->name, best->global))) {
        best = &*next;
      }
    }
    if (best == nullptr) continue;
    // A module's last function is only known to reach to the end of its page.
    uint64_t size = next != lines.end() ? next->address - start : UINT64_MAX;
    if (next == lines.end() || next->module != best->module) size = std::min(size, kPageSize - start % kPageSize);
    entries.u64(start);
    entries.u32(static_cast<uint32_t>(std::min<uint64_t>(size, UINT32_MAX)));
    entries.u32(static_cast<uint32_t>(text.size()));
    text.string(best->name);
    text.string(best->module);
  }
  KernelSymbols symbols;
  if (entries.size() == 0) return symbols;
  symbols.built_.u64(entries.size() / kEntrySize);
  symbols.built_.bytes(entries.view());
  symbols.built_.bytes(text.view());
  return symbols;
}

KernelSymbols KernelSymbols::map(const Descriptor& file) {
  KernelSymbols symbols;
  symbols.mapped_ = MappedMemory(lseek(file.get(), 0, SEEK_END), PROT_READ, MAP_PRIVATE, file.get());
  return symbols;
}

std::optional<KernelSymbol> KernelSymbols::find(RuntimeAddress address) const try {
  if (empty()) return std::nullopt;
  ByteReader text(table());
  uint64_t high = text.u64();
  const ByteReader entries(text.array(high, kEntrySize));
  for (uint64_t low = 0; low < high;) {
    const uint64_t middle = (low + high) / 2;
    ByteReader entry = entries.at(middle * kEntrySize);
    const RuntimeAddress start(entry.u64());
    if (address < start) {
      high = middle;
    } else if (address - start >= entry.u32()) {
      low = middle + 1;
    } else {
      text.skip(entry.u32());
      return KernelSymbol{.name = text.string(), .module = text.string(), .start = start};
    }
  }
  return std::nullopt;
} catch (const FormatError&) {
  // A damaged cache costs names, which are counted, and not the recording.
  return std::nullopt;
}

}  // namespace stipple
