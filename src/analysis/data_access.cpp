#include "analysis/data_access.h"

#include "pmu/decode/bits.h"

namespace stipple {

std::optional<FrameId> sampled_frame(const Profile& profile, const Sample& sample) {
  if (sample.stack == StackId::kEmpty) return std::nullopt;
  return profile[sample.stack].frame;
}

std::optional<DataAccess> DataAccess::of(const Details& details, const Thread& thread) {
  // Linux writes 0 for an address or a latency that the hardware did not give.
  const auto given = [](std::optional<uint64_t> number) { return number == 0U ? std::nullopt : number; };
  DataAccess access{.address = given(details.data_address)};
  if (details.data_source) access.source = DataSource::unpack(*details.data_source);
  const bool known = access.source.access() != Access::kUnknown;
  // An event that is not about memory may still carry an address and the length of a transaction.
  if (!known && (!access.address || details.ibs)) return std::nullopt;
  if (known) access.latency = given(details.weight);
  if (access.address && !bit(*access.address, 63)) access.owner = thread.pid;
  return access;
}

std::string_view Names::keep(std::string_view text) {
  if (text.empty()) return {};
  const auto found = index_.find(text);
  return found != index_.end() ? *found : *index_.insert(texts_.emplace_back(text)).first;
}

}  // namespace stipple
