// pmcstat's call graph: for each counter, a tree for each sampled function, whose children are its callers.
#pragma once

#include <map>
#include <vector>

#include "analysis/tally.h"
#include "base/output.h"

namespace stipple::compat {

class CallerTrees {
 public:
  // `tally` has kept CPUs apart.
  CallerTrees(const Profile& profile, const Tally& tally, uint64_t depth);

  void print_graph(Output& output) const;
  void print_top(Output& output) const;
  // Those that are not 0, or else `all`.
  void print_statistics(bool all, Output& output) const;
  // The samples that were taken in no known code, which pmcstat leaves out of its trees.
  uint64_t dubious() const { return dubious_; }
  // The trees count samples. This is the most, in percentage points, that a share would differ by their periods.
  double largest_bias() const;

 private:
  struct Node {
    FunctionId function{};
    uint64_t samples = 0;
    uint64_t period = 0;
    size_t root = 0;
    std::map<FunctionId, size_t> callers;
  };

  void add(size_t root, const TallyRow& row, uint64_t depth);
  std::vector<const Node*> callers_of(const Node& node) const;
  void print_node(const Node& node, uint64_t whole, size_t depth, std::string_view& image, Output& output) const;

  const Profile& profile_;
  std::vector<FunctionId> groups_;
  std::vector<Node> nodes_;
  // The last that was allocated comes first.
  std::map<std::pair<EventId, uint32_t>, size_t, std::greater<>> counters_;
  uint64_t total_ = 0;
  uint64_t unnamed_ = 0;
  uint64_t dubious_ = 0;
};

}  // namespace stipple::compat
