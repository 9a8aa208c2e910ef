#include "formats/folded/writer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/dropped_details.h"
#include "formats/event_summary.h"
#include "formats/export_names.h"
#include "formats/stack_weights.h"

namespace stipple {
namespace {

// The stacks that have samples, as a tree of names below their threads. Stacks share most of their frames, so each
// frame is visited once here, not once for every line that it is on. Equal names are merged only as they are written.
class NameTree {
 public:
  NameTree(const Profile& profile, const ExportOptions& options)
      : profile_(profile), options_(options), copies_(profile.stacks().size()) {
    names_.reserve(profile.functions().size());
    nodes_.reserve(profile.stacks().size());
    for (const Function& function : profile.functions()) {
      const bool in_kernel = profile[function.module].kind == ModuleKind::kKernel;
      add_name(function.name, function.inlined ? "_[i]" : in_kernel ? "_[k]" : "");
    }
  }

  // The stacks that are added next belong to threads of this name, which may be empty.
  void start_thread(std::string_view name) {
    thread_start_ = nodes_.size();
    thread_ = name.empty() ? kRoot : add_node(kRoot, add_name(name));
  }

  void add(StackId stack, uint64_t weight) {
    for (; stack != StackId::kEmpty && copies_[index_of(stack)] < thread_start_; stack = profile_[stack].callers) {
      missing_.push_back(stack);
    }
    uint32_t node = stack == StackId::kEmpty ? thread_ : copies_[index_of(stack)];
    for (; !missing_.empty(); missing_.pop_back()) {
      const FunctionId function = profile_[profile_[missing_.back()].frame].function;
      if (options_.inlined_frames || !profile_[function].inlined) node = add_node(node, index_of(function));
      copies_[index_of(missing_.back())] = node;
    }
    if (node == kRoot) node = add_node(kRoot, add_name(kNoStackName));
    nodes_[node].ends_line = true;
    nodes_[node].weight += weight;
  }

  // Stacks can be thousands deep, so this does not recurse.
  void write(Output& output) const {
    std::vector<Pending> pending;
    std::vector<uint32_t> merged{kRoot};
    std::string text;
    for (queue_callees(merged, 0, pending); !pending.empty(); queue_callees(merged, text.size(), pending)) {
      const Pending first = pending.back();
      uint64_t weight = 0;
      bool ends_line = false;
      for (merged.clear(); !pending.empty() && is_same(pending.back(), first); pending.pop_back()) {
        merged.push_back(pending.back().node);
        weight += nodes_[merged.back()].weight;
        ends_line = ends_line || nodes_[merged.back()].ends_line;
      }
      text.resize(first.prefix_length);
      text += names_[first.name];
      if (ends_line) {
        output.write(text);
        output.print(" {}\n", weight);
      }
      text += ';';
    }
  }

 private:
  static constexpr uint32_t kRoot = 0;  // It is nobody's callee, so it also ends a list of them.

  struct Node {
    uint32_t name = 0;
    uint32_t first_callee = kRoot;
    uint32_t next_sibling = kRoot;
    bool ends_line = false;
    uint64_t weight = 0;
  };
  struct Pending {
    uint32_t node;
    uint32_t name;
    size_t prefix_length;  // Of the callers' text. Among pending nodes, only siblings have the same.
  };

  // Spells the name so that it cannot split a line or a stack.
  uint32_t add_name(std::string_view name, std::string_view suffix = {}) {
    std::string& text = names_.emplace_back(printable(name.empty() ? kNoStackName : name));
    for (size_t at = 0; (at = text.find(';', at)) != std::string::npos;) text[at] = ':';
    text += suffix;
    return static_cast<uint32_t>(names_.size() - 1);
  }

  uint32_t add_node(uint32_t caller, uint32_t name) {
    const auto node = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({.name = name, .next_sibling = std::exchange(nodes_[caller].first_callee, node)});
    return node;
  }

  bool is_same(const Pending& a, const Pending& b) const {
    return a.prefix_length == b.prefix_length && (a.name == b.name || names_[a.name] == names_[b.name]);
  }

  // The first by name comes last, to be taken first.
  void queue_callees(std::span<const uint32_t> callers, size_t prefix_length, std::vector<Pending>& pending) const {
    const ptrdiff_t start = std::ssize(pending);
    for (const uint32_t caller : callers) {
      for (uint32_t node = nodes_[caller].first_callee; node != kRoot; node = nodes_[node].next_sibling) {
        pending.push_back({node, nodes_[node].name, prefix_length});
      }
    }
    if (std::ssize(pending) - start < 2) return;
    std::sort(pending.begin() + start, pending.end(),
              [&](const Pending& a, const Pending& b) { return a.name != b.name && names_[a.name] > names_[b.name]; });
  }

  const Profile& profile_;
  const ExportOptions& options_;
  std::vector<std::string> names_;  // Those of the functions first, by id.
  std::vector<Node> nodes_{1};
  std::vector<uint32_t> copies_;  // The node of each stack. One from before thread_start_ is another thread's.
  std::vector<StackId> missing_;
  size_t thread_start_ = 1;
  uint32_t thread_ = kRoot;
};

class FoldedExporter final : public Exporter {
 public:
  FoldedExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    summary_.add(sample);
    details_.add(sample);
    weights_.add(sample);
  }

  std::vector<std::string> finish() override {
    std::vector<std::string> notes = details_.notes(profile_);
    if (const auto event = summary_.choose_event(profile_, notes)) write(*event);
    return notes;
  }

 private:
  void write(EventId chosen) const {
    const auto measure = summary_.measure(chosen, options_);
    Numbering<std::string> labels;
    std::vector<uint32_t> label_of;
    for (const Thread& thread : profile_.threads()) label_of.push_back(labels(thread_label(thread)));
    std::vector<std::vector<std::pair<StackId, uint64_t>>> stacks(labels.size());
    weights_.for_each([&](EventId event, ThreadId thread, StackId stack, Weight weight) {
      if (event == chosen) stacks[label_of[index_of(thread)]].emplace_back(stack, weight.*measure);
    });
    NameTree tree(profile_, options_);
    for (uint32_t label = 0; label < labels.size(); ++label) {
      tree.start_thread(labels.keys()[label]);
      for (const auto& [stack, weight] : stacks[label]) tree.add(stack, weight);
    }
    tree.write(output_);
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  EventSummary summary_;
  DroppedDetails details_{DroppedDetails::kAll};
  StackWeights weights_;
};

}  // namespace

const Writer folded_writer{"folded", Writer::make<FoldedExporter>};

}  // namespace stipple
