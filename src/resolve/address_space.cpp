#include "resolve/address_space.h"

#include <algorithm>

namespace stipple {

std::vector<Mapping>::const_iterator AddressSpace::first_ending_after(RuntimeAddress address) const {
  return std::partition_point(mappings_.begin(), mappings_.end(),
                              [&](const Mapping& mapping) { return mapping.end <= address; });
}

void AddressSpace::map(const Mapping& mapping) {
  if (mapping.end <= mapping.start) return;
  unmap(mapping.start, mapping.end);
  mappings_.insert(first_ending_after(mapping.start), mapping);
}

void AddressSpace::unmap(RuntimeAddress start, RuntimeAddress end) {
  const auto first = first_ending_after(start);
  const auto last = std::find_if(first, mappings_.cend(), [&](const Mapping& mapping) { return mapping.start >= end; });
  if (first == last || end <= start) return;
  const Mapping below{first->start, start, first->offset, first->module};
  const Mapping above{end, last[-1].end, last[-1].offset_of(end), last[-1].module};
  auto place = mappings_.erase(first, last);
  if (above.start < above.end) place = mappings_.insert(place, above);
  if (below.start < below.end) mappings_.insert(place, below);
}

const Mapping* AddressSpace::find(RuntimeAddress address) const {
  const auto found = first_ending_after(address);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

std::span<const Mapping> AddressSpace::around(RuntimeAddress address) const {
  const auto next = first_ending_after(address);
  return {next == mappings_.begin() ? next : next - 1, next == mappings_.end() ? next : next + 1};
}

}  // namespace stipple
