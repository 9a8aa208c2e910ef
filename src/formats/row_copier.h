#pragma once

#include <optional>
#include <vector>

#include "model/details.h"
#include "model/profile.h"

namespace stipple {

// Gives the stacks and frames of one profile their rows in another. It copies only what it is asked for, and the
// source may grow meanwhile.
class RowCopier {
 public:
  RowCopier(const Profile& source, Profile& target) : source_(source), target_(target) {}

  StackId stack(StackId id);
  FrameId frame(FrameId id);
  // A sample's details, with the frames that they name. The result is valid until the next call.
  Bytes payload(Bytes bytes);

 private:
  FunctionId function(FunctionId id);

  const Profile& source_;
  Profile& target_;
  std::vector<std::optional<FunctionId>> functions_;
  std::vector<std::optional<FrameId>> frames_;
  std::vector<std::optional<StackId>> stacks_{StackId::kEmpty};
  std::vector<StackId> pending_;
  Details details_;
  ByteWriter payload_;
};

// The copy of row `id`, which `make` supplies the first time.
template <class Id, class Make>
Id copy_once(std::vector<std::optional<Id>>& copies, Id id, Make make) {
  if (index_of(id) >= copies.size()) copies.resize(index_of(id) + 1);
  if (!copies[index_of(id)]) copies[index_of(id)] = make();
  return *copies[index_of(id)];
}

}  // namespace stipple
