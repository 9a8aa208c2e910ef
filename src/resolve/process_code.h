#pragma once

#include "resolve/address_space.h"
#include "resolve/code_module.h"
#include "unwind/walk.h"

namespace stipple {

// The code of one process, for the length of one sample.
class ProcessCode final : public CodeMap {
 public:
  ProcessCode(int32_t pid, const AddressSpace& space) : pid_(pid), space_(space) {}

  const Site* site_at(RuntimeAddress address, bool in_call) override;

  KnownCalls calls_around(RuntimeAddress address) override {
    if (!find(address)) return {};
    return {mapping_->start, mapping_->end - mapping_->start, mapping_->offset, &mapping_->module->sites(true)};
  }

  const FrameRules* frame_rules_at(RuntimeAddress address, bool in_call) override {
    return find(address) ? mapping_->module->frame_rules_at(mapping_->offset_of(address), in_call) : nullptr;
  }

  bool may_follow_call(ReturnAddress address) override {
    return find(address.call_site()) && mapping_->module->may_follow_call(mapping_->offset_of(address.call_site()) + 1);
  }

  std::optional<FrameId> interpreted_frame(uint64_t method) override;

 private:
  bool find(RuntimeAddress address) {
    // Most callers are in the same module as their callee.
    if (mapping_ == nullptr || !mapping_->contains(address)) mapping_ = space_.find(address);
    return mapping_ != nullptr;
  }

  int32_t pid_;
  const AddressSpace& space_;
  const Mapping* mapping_ = nullptr;
  Site site_;
};

}  // namespace stipple
