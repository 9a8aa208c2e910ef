#pragma once

#include <map>

#include "binary/data_symbols.h"
#include "model/details.h"
#include "model/raw_events.h"
#include "resolve/address_space.h"
#include "resolve/kernel_code.h"

namespace stipple {

// Names the run-time addresses in a sample's details while its process's mappings are still known: the variable that
// it accessed, and the ends of its branches.
class DetailNames {
 public:
  DetailNames(Host& host, FrameTable& frames, KernelCode& kernel) : host_(host), frames_(frames), kernel_(kernel) {}

  // The sample's payload with the names added. Valid until the next call.
  Bytes add_to(const RawSample& sample, const AddressSpace& space);

 private:
  void name_branches(const RawSample& sample, const AddressSpace& space);
  void name_data(const RawSample& sample, const AddressSpace& space, RuntimeAddress address);
  bool name_in_binary(int32_t pid, const Mapping& code, RuntimeAddress address);
  bool is_on_stack(const RawSample& sample, RuntimeAddress address) const;

  Host& host_;
  FrameTable& frames_;
  KernelCode& kernel_;
  Details given_;
  Details names_;
  ByteWriter payload_;
  std::map<const Binary*, DataSymbols> symbols_;
};

}  // namespace stipple
