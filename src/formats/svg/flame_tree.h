#pragma once

#include <string>
#include <vector>

#include "formats/exporter.h"
#include "formats/numbering.h"

namespace stipple::svg {

// What a box says and how it is coloured. Threads, and the root, count as markers.
struct Label {
  std::string name;
  std::string module;
  ModuleKind kind = ModuleKind::kMarker;
  bool inlined = false;

  auto operator<=>(const Label&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Label& label) {
    return Hash::combine(std::move(hash), label.name, label.module);
  }
};

struct Box {
  uint32_t label;
  uint32_t depth;
  uint64_t start;  // The weight of all that is left of it.
  uint64_t weight;
  uint64_t omitted;  // The weight of its callees that are left out.
};

struct FlameGraph {
  std::vector<Label> labels;            // Also those of the boxes that are left out, so that a search finds them.
  std::vector<uint64_t> label_weights;  // Of the stacks that have each label, however often.
  std::vector<Box> boxes;  // The root first, and each box before those that it calls, which are in order of name.
  uint64_t omitted_boxes = 0;
};

// Merges stacks by the names on them, below the names of their threads.
class FlameTree {
 public:
  // Boxes narrower than one part in this many are left out, but for their labels. Their callers keep their weight.
  static constexpr uint64_t kResolution = 50'000;

  FlameTree(const Profile& profile, const ExportOptions& options);

  void add(ThreadId thread, StackId stack, uint64_t weight);
  FlameGraph lay_out() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct LabelWeight {
    uint64_t weight = 0;
    uint64_t last_stack = 0;
  };

  uint32_t label_of(FunctionId id);

  const Profile& profile_;
  const ExportOptions& options_;
  Numbering<Label> labels_;
  std::vector<uint32_t> function_labels_;
  Numbering<std::pair<uint32_t, uint32_t>> nodes_;  // Caller and label.
  std::vector<uint64_t> weights_;
  std::vector<LabelWeight> label_weights_;
  uint64_t stacks_ = 0;
  std::vector<FrameId> frames_;
};

}  // namespace stipple::svg
