#include "analysis/tree_view.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "analysis/filter.h"
#include "analysis/function_groups.h"

namespace stipple {
namespace {

class Tree {
 public:
  // Adds `weight` along a path from the top, and to the self of the row at `self_depth`, if the path has one.
  void add(std::span<const FunctionId> path, Weight weight, size_t self_depth) {
    size_t node = 0;
    for (uint32_t depth = 0; depth < path.size(); ++depth) {
      node = child(node, path[depth], depth);
      nodes_[node].row.total += weight;
      if (depth == self_depth) nodes_[node].row.self += weight;
    }
  }

  void add_without_stack(Weight weight) {
    TreeRow& row = nodes_[child(0, std::nullopt, 0)].row;
    row.self = row.total += weight;
  }

  std::vector<TreeRow> rows() {
    std::vector<TreeRow> rows;
    const auto period = [&](size_t node) { return nodes_[node].row.total.period; };
    for (std::vector<size_t> pending{0}; !pending.empty();) {
      Node& node = nodes_[pending.back()];
      if (pending.back() != 0) rows.push_back(node.row);
      pending.pop_back();
      std::ranges::stable_sort(node.children, std::greater<>(), period);
      pending.insert(pending.end(), node.children.rbegin(), node.children.rend());
    }
    return rows;
  }

 private:
  struct Node {
    TreeRow row;
    std::vector<size_t> children;
  };

  size_t child(size_t parent, std::optional<FunctionId> function, uint32_t depth) {
    const auto [entry, is_new] = numbers_.try_emplace({parent, function}, nodes_.size());
    if (is_new) {
      nodes_[parent].children.push_back(nodes_.size());
      nodes_.push_back({{function, depth}});
    }
    return entry->second;
  }

  std::vector<Node> nodes_{1};
  absl::flat_hash_map<std::pair<size_t, std::optional<FunctionId>>, size_t> numbers_;
};

}  // namespace

std::vector<TreeRow> tree_view(const Profile& profile, std::span<const TallyRow> tally, const TreeOptions& options) {
  const std::vector<FunctionId> groups = group_by_name(profile);
  const auto is_root = [&](FunctionId function) {
    return options.root.empty() || is_function_named(profile[function], options.root);
  };
  Tree tree;
  std::vector<FunctionId> path;
  for (const TallyRow& entry : tally) {
    if (entry.stack == StackId::kEmpty && options.root.empty()) tree.add_without_stack(entry.weight);
    path.clear();
    profile.for_each_frame(entry.stack, [&](FrameId frame) {
      const FunctionId function = groups[index_of(profile[frame].function)];
      if (path.empty() || path.back() != function) path.push_back(function);
    });
    if (!options.inverted) std::ranges::reverse(path);
    // Starting at the first of a function's frames counts a sample once, however it recurses.
    const std::span<const FunctionId> shown(std::ranges::find_if(path, is_root), path.end());
    const size_t innermost = options.inverted ? (shown.size() == path.size() ? 0 : SIZE_MAX) : shown.size() - 1;
    tree.add(shown, entry.weight, innermost);
  }
  return tree.rows();
}

}  // namespace stipple
