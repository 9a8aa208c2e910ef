// A sample seen as an access to memory, the same for PEBS, IBS and page faults.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "model/details.h"
#include "model/sample.h"
#include "pmu/decode/data_source.h"

namespace stipple {

// The frame that a sample was taken in. Nothing if it has no stack.
std::optional<FrameId> sampled_frame(const Profile& profile, const Sample& sample);

struct DataAccess {
  DataSource source;
  std::optional<uint64_t> address;
  std::optional<uint64_t> latency;
  // The process whose address this is; kUnknownId for the kernel's, which all share.
  int32_t owner = kUnknownId;

  // Nothing if the sample has neither an address nor a kind of access.
  static std::optional<DataAccess> of(const Details& details, const Thread& thread);
};

// Keeps one copy of each text, so that views of it stay valid and can be compared by their address.
class Names {
 public:
  // The empty text is always the null view.
  std::string_view keep(std::string_view text);

 private:
  std::deque<std::string> texts_;
  std::unordered_set<std::string_view> index_;
};

}  // namespace stipple
