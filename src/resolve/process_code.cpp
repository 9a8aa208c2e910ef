#include "resolve/process_code.h"

#include "resolve/generated_code.h"

namespace stipple {

const Site* ProcessCode::site_at(RuntimeAddress address, bool in_call) {
  if (!find(address)) return nullptr;
  CodeModule& module = *mapping_->module;
  const FileOffset offset = mapping_->offset_of(address);
  const MappedRange range{pid_, mapping_->start, mapping_->end};
  const auto known = module.sites(in_call).find(offset);
  if (!known && space_.generated && module.is_generated(range)) return space_.generated->site_at(address, in_call);
  site_ = known ? *known : module.add_site(offset, in_call, range);
  return &site_;
}

std::optional<FrameId> ProcessCode::interpreted_frame(uint64_t method) {
  return space_.generated ? space_.generated->interpreted_frame(method) : std::nullopt;
}

}  // namespace stipple
