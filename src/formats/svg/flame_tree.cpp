#include "formats/svg/flame_tree.h"

#include <algorithm>
#include <numeric>

#include "formats/export_names.h"

namespace stipple::svg {

FlameTree::FlameTree(const Profile& profile, const ExportOptions& options)
    : profile_(profile),
      options_(options),
      function_labels_(profile.functions().size(), kNone),
      weights_(1),
      label_weights_(1) {
  nodes_({kNone, labels_({"all"})});
}

uint32_t FlameTree::label_of(FunctionId id) {
  uint32_t& label = function_labels_[index_of(id)];
  if (label == kNone) {
    const Function& function = profile_[id];
    const Module& module = profile_[function.module];
    label = labels_({function.name, std::string(module.name()), module.kind, function.inlined});
  }
  return label;
}

void FlameTree::add(ThreadId thread, StackId stack, uint64_t weight) {
  ++stacks_;
  uint32_t node = 0;
  weights_[node] += weight;
  const auto descend = [&](uint32_t label) {
    node = nodes_({node, label});
    if (node == weights_.size()) weights_.push_back(0);
    weights_[node] += weight;
    label_weights_.resize(labels_.size());
    if (std::exchange(label_weights_[label].last_stack, stacks_) != stacks_) label_weights_[label].weight += weight;
  };
  if (const std::string name = thread_label(profile_[thread]); !name.empty()) descend(labels_({name, "thread"}));
  list_frames(profile_, stack, options_, frames_);
  for (const FrameId frame : frames_) descend(label_of(profile_[frame].function));
  if (node == 0) descend(labels_({std::string(kNoStackName)}));
}

FlameGraph FlameTree::lay_out() const {
  FlameGraph graph;
  const auto caller_of = [&](uint32_t node) { return nodes_.keys()[node].first; };
  std::vector<uint32_t> kept;
  std::vector<uint64_t> omitted(nodes_.size());
  for (uint32_t node = 1; node < nodes_.size(); ++node) {
    if (weights_[node] > (weights_[0] - 1) / kResolution) {
      kept.push_back(node);
    } else if (weights_[node] != 0) {
      ++graph.omitted_boxes;
      omitted[caller_of(node)] += weights_[node];
    }
  }
  const auto label = [&](uint32_t node) -> const Label& { return labels_.keys()[nodes_.keys()[node].second]; };
  std::ranges::sort(kept, [&](uint32_t a, uint32_t b) {
    return caller_of(a) != caller_of(b) ? caller_of(a) < caller_of(b) : label(a) < label(b);
  });

  // Stacks can be thousands deep, so this does not recurse.
  Numbering<uint32_t> used_labels;
  std::vector<std::tuple<uint32_t, uint32_t, uint64_t>> pending{{0, 0, 0}};
  while (!pending.empty()) {
    auto [node, depth, start] = pending.back();
    pending.pop_back();
    graph.boxes.push_back({used_labels(nodes_.keys()[node].second), depth, start, weights_[node], omitted[node]});
    const auto callees = std::ranges::equal_range(kept, node, {}, caller_of);
    for (const uint32_t callee : callees) {
      pending.emplace_back(callee, depth + 1, std::exchange(start, start + weights_[callee]));
    }
    std::reverse(pending.end() - std::ssize(callees), pending.end());
  }
  // Sorted, so that the file does not depend on the order of the samples.
  std::vector<uint32_t> all_labels(labels_.size());
  std::iota(all_labels.begin(), all_labels.end(), 0);
  std::ranges::sort(all_labels, {}, [&](uint32_t number) -> const Label& { return labels_.keys()[number]; });
  for (const uint32_t number : all_labels) used_labels(number);
  for (const uint32_t number : used_labels.keys()) {
    graph.labels.push_back(labels_.keys()[number]);
    graph.label_weights.push_back(label_weights_[number].weight);
  }
  return graph;
}

}  // namespace stipple::svg
