#include "resolve/process_code.h"

#include "resolve/generated_code.h"

namespace stipple {

const Site* ProcessCode::uncached_site(RuntimeAddress address, bool in_call) {
  const MappedRange range{pid_, mapping_->start, mapping_->end};
  if (space_.generated && mapping_->module->is_generated(range)) return space_.generated->site_at(address, in_call);
  return mapping_->module->add_site(mapping_->offset_of(address), in_call, range);
}

std::optional<FrameId> ProcessCode::interpreted_frame(uint64_t method) {
  return space_.generated ? space_.generated->interpreted_frame(method) : std::nullopt;
}

}  // namespace stipple
