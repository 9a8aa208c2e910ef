#include "unwind/site_table.h"

#include <utility>

namespace stipple {

std::optional<Site> SiteTable::find(FileOffset offset) const {
  if (const PlainSite* plain = find_plain(offset)) return plain->site();
  const auto other = others_.find(offset.value);
  return other != others_.end() ? std::optional(other->second) : std::nullopt;
}

void SiteTable::add(FileOffset offset, const Site& site) {
  const PlainSite plain{.offset = static_cast<uint32_t>(offset.value),
                        .frame = site.frame,
                        .cfa_offset = static_cast<uint32_t>(site.rule.cfa_offset) & INT32_MAX,
                        .from_frame_pointer = site.rule.kind == Rule::Kind::kFromFramePointer,
                        .return_offset = site.rule.return_offset,
                        .frame_pointer_offset = site.rule.frame_pointer_offset};
  if (plain.offset != offset.value || plain.return_offset >= 0 || plain.site().rule != site.rule) {
    others_.emplace(offset.value, site);
    return;
  }
  if (++plain_count_ * 8 > slots_.size() * 5) {
    --shift_;
    for (const PlainSite& slot : std::exchange(slots_, std::vector<PlainSite>(slots_.size() * 2))) {
      if (slot.return_offset != 0) slots_[place_of(slot.offset)] = slot;
    }
  }
  slots_[place_of(offset.value)] = plain;
}

}  // namespace stipple
