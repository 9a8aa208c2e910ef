#include "cli/compat/pmcstat_graph.h"

#include <algorithm>
#include <cmath>

#include "analysis/function_groups.h"
#include "base/text.h"

namespace stipple::compat {
namespace {

double percent(uint64_t part, uint64_t whole) { return 100 * static_cast<double>(part) / static_cast<double>(whole); }

// Readers put an address that is in no mapping into one of these.
bool is_unmapped(const Module& module, const Function& function) {
  return !function.named && (module.path == "[unknown]" || module.path == "[kernel]");
}

}  // namespace

CallerTrees::CallerTrees(const Profile& profile, const Tally& tally, uint64_t depth)
    : profile_(profile), groups_(group_by_name(profile)) {
  const std::string_view target = profile.origin.fact("target");
  const bool has_counter_per_cpu = target == "all CPUs" || target.starts_with("CPU ");
  for (uint32_t event = 0; event < profile.events().size(); ++event) {
    for (const TallyRow& row : tally.rows(EventId{event})) {
      const auto [entry, is_new] =
          counters_.try_emplace({EventId{event}, has_counter_per_cpu ? row.cpu : 0}, nodes_.size());
      if (is_new) nodes_.push_back({.root = entry->second});
      add(entry->second, row, depth);
    }
  }
}

void CallerTrees::add(size_t root, const TallyRow& row, uint64_t depth) {
  const uint64_t samples = row.weight.samples;
  total_ += samples;
  size_t node = root;
  for (StackId stack = row.stack; stack != StackId::kEmpty && depth > 0; stack = profile_[stack].callers) {
    const FunctionId id = groups_[index_of(profile_[profile_[stack].frame].function)];
    const Function& function = profile_[id];
    const Module& module = profile_[function.module];
    if (is_unmapped(module, function) && node == root) break;
    if (is_unmapped(module, function) || function.inlined || module.kind == ModuleKind::kMarker) continue;
    if (node == root && !function.named) unnamed_ += samples;
    node = nodes_[node].callers.try_emplace(id, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.push_back({.function = id, .root = root});
    nodes_[node].samples += samples;
    nodes_[node].period += row.weight.period;
    --depth;
  }
  (node == root ? dubious_ : nodes_[root].samples) += samples;
  if (node != root) nodes_[root].period += row.weight.period;
}

double CallerTrees::largest_bias() const {
  double largest = 0;
  for (const Node& node : nodes_) {
    const Node& root = nodes_[node.root];
    if (root.samples == 0 || root.period == 0) continue;
    largest = std::max(largest, std::abs(percent(node.samples, root.samples) - percent(node.period, root.period)));
  }
  return largest;
}

std::vector<const CallerTrees::Node*> CallerTrees::callers_of(const Node& node) const {
  std::vector<const Node*> callers;
  callers.reserve(node.callers.size());
  for (const auto& [function, index] : node.callers) callers.push_back(&nodes_[index]);
  std::ranges::stable_sort(callers, std::greater(), &Node::samples);
  return callers;
}

void CallerTrees::print_node(const Node& node, uint64_t whole, size_t depth, std::string_view& image,
                             Output& output) const {
  const Function& function = profile_[node.function];
  const std::string& path = profile_[function.module].path;
  output.print("{0:{1}}{2} {3:12}{0:{1}}{4}", "", depth,
               node.samples == whole ? "100.0%" : fmt::format("{:05.2f}%", percent(node.samples, whole)),
               fmt::format(" [{}] ", node.samples), printable(function.name));
  if (depth == 0 || path != image) output.print(" @ {}", printable(path));
  output.write("\n");
  image = path;
  for (const Node* caller : callers_of(node)) print_node(*caller, node.samples, depth + 1, image, output);
}

void CallerTrees::print_graph(Output& output) const {
  for (const auto& [counter, root] : counters_) {
    const uint64_t samples = nodes_[root].samples;
    if (samples == 0) continue;
    output.print("@ {} [{} samples]\n\n", printable(profile_[counter.first].name), samples);
    for (const Node* sampled : callers_of(nodes_[root])) {
      std::string_view image;
      print_node(*sampled, samples, 0, image, output);
      output.write("\n");
    }
  }
}

void CallerTrees::print_top(Output& output) const {
  constexpr double kSmallestShare = 0.5;
  for (const auto& [counter, root] : counters_) {
    const uint64_t samples = nodes_[root].samples;
    output.print("PMC: [{}] Samples: {}\n\n%SAMP {:10} {:30} CALLERS\n", printable(profile_[counter.first].name),
                 samples, "IMAGE", "FUNCTION");
    for (const Node* sampled : callers_of(nodes_[root])) {
      if (percent(sampled->samples, samples) < kSmallestShare) break;
      const Function& function = profile_[sampled->function];
      output.print("{:5.1f} {:10.10} {:30.30}", percent(sampled->samples, samples),
                   printable(profile_[function.module].name()), printable(function.name));
      for (const Node* caller : callers_of(*sampled)) {
        const double share = percent(caller->samples, samples);
        if (share < kSmallestShare) break;
        output.print(" {}", printable(profile_[caller->function].name));
        if (sampled->callers.size() > 1) output.print(":{:.1f}", share);
      }
      output.write("\n");
    }
    output.write("\n");
  }
}

void CallerTrees::print_statistics(bool all, Output& output) const {
  output.write("CONVERSION STATISTICS:\n");
  for (const auto& [name, count] :
       {std::pair("#samples/total", total_), std::pair("#samples/unknown-function", unnamed_),
        std::pair("#callchain/dubious-frames", dubious_)}) {
    if (all || count > 0) output.print(" {:40} {}\n", name, count);
  }
}

}  // namespace stipple::compat
