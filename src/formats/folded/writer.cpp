#include "formats/folded/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/export_names.h"
#include "formats/summing_exporter.h"

namespace stipple {
namespace {

using namespace std::string_view_literals;

// The stacks that have samples, as a tree of names below their threads. Stacks share most of their frames, so each
// frame is visited once here, not once for every line that it is on. Equal names are merged only as they are written.
class NameTree {
 public:
  NameTree(const Profile& profile, const ExportOptions& options) : profile_(profile), copies_(profile.stacks().size()) {
    names_.reserve(1 + profile.functions().size() + profile.threads().size());
    nodes_.reserve(2 * profile.stacks().size() + profile.threads().size());
    for (const Function& function : profile.functions()) {
      const bool in_kernel = profile[function.module].kind == ModuleKind::kKernel;
      add_name(function.name, function.inlined ? "_[i];" : in_kernel ? "_[k];" : ";");
    }
    frame_names_.reserve(profile.frames().size());
    for (const Frame& frame : profile.frames()) {
      const bool shown = options.inlined_frames || !profile[frame.function].inlined;
      frame_names_.push_back(shown ? 1 + index_of(frame.function) : kNoName);
    }
  }

  // The stacks that are added next belong to threads of this name, which may be empty.
  void start_thread(std::string_view name) {
    thread_start_ = nodes_.size();
    thread_ = name.empty() ? kRoot : link(kRoot, append({add_name(name, ";")}));
  }

  // Makes nodes from the leaf up, as far as the first caller that already has one.
  void add(StackId stack, uint64_t weight) {
    uint32_t top = append({kNoName, static_cast<uint32_t>(weights_.size())});
    weights_.push_back(weight);
    for (; stack != StackId::kEmpty; stack = profile_[stack].callers) {
      const uint32_t name = frame_names_[index_of(profile_[stack].frame)];
      if (name == kNoName) continue;
      uint32_t& copy = copies_[index_of(stack)];
      if (copy >= thread_start_) break;
      top = copy = append({name, top});
    }
    const uint32_t caller = stack == StackId::kEmpty ? thread_ : copies_[index_of(stack)];
    if (caller == kRoot && nodes_[top].name == kNoName) top = append({add_name(kNoStackName, ";"), top});
    link(caller, top);
  }

  // Stacks can be thousands deep, so this does not recurse.
  void write(Output& output) {
    for (queue_callees(kRoot, 0), sort_from(0); !pending_.empty();) {
      const Pending first = pending_.back();
      merged_.clear();
      for (; !pending_.empty() && is_same(pending_.back(), first); pending_.pop_back()) {
        merged_.push_back(pending_.back().node);
      }
      text_.resize(first.prefix_length);
      if (first.name == kNoName) {
        write_line(output);
        continue;
      }
      text_.append(names_[first.name]);
      if (merged_.size() == 1) merged_[0] = follow_only_callees(merged_[0]);
      const size_t start = pending_.size();
      for (const uint32_t node : merged_) queue_callees(node, text_.size());
      sort_from(start);
    }
  }

 private:
  static constexpr uint32_t kRoot = 0;  // It is nobody's callee, so it also ends a list of them.
  static constexpr uint32_t kNoName = 0;

  // A node without a name ends a line, and has the number of its weight in place of a callee.
  struct Node {
    uint32_t name = kNoName;
    uint32_t first_callee = kRoot;
    uint32_t next_sibling = kRoot;
  };
  struct Pending {
    uint32_t node;
    uint32_t name;
    size_t prefix_length;  // Of the callers' text. Among pending nodes, only siblings have the same.
  };

  // Spells the name so that it cannot split a line or a stack.
  uint32_t add_name(std::string_view name, std::string_view ending) {
    std::string& text = names_.emplace_back(printable(name.empty() ? kNoStackName : name));
    for (size_t at = 0; (at = text.find(';', at)) != std::string::npos;) text[at] = ':';
    text += ending;
    return static_cast<uint32_t>(names_.size() - 1);
  }

  uint32_t append(Node node) {
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  uint32_t link(uint32_t caller, uint32_t callee) {
    nodes_[callee].next_sibling = std::exchange(nodes_[caller].first_callee, callee);
    return callee;
  }

  // Most nodes have one callee, which needs no merging or sorting. Returns the last one whose name was added.
  uint32_t follow_only_callees(uint32_t node) {
    for (uint32_t next = 0; (next = nodes_[node].first_callee) != kRoot; node = next) {
      if (nodes_[next].next_sibling != kRoot || nodes_[next].name == kNoName) break;
      text_.append(names_[nodes_[next].name]);
    }
    return node;
  }

  void write_line(Output& output) const {
    uint64_t weight = 0;
    for (const uint32_t node : merged_) weight += weights_[nodes_[node].first_callee];
    output.write(std::string_view(text_.data(), text_.size() - 1));
    const fmt::format_int digits(weight);
    for (const std::string_view part : {" "sv, std::string_view(digits.data(), digits.size()), "\n"sv})
      output.write(part);
  }

  bool is_same(const Pending& a, const Pending& b) const {
    return a.prefix_length == b.prefix_length && (a.name == b.name || names_[a.name] == names_[b.name]);
  }

  void queue_callees(uint32_t caller, size_t prefix_length) {
    for (uint32_t node = nodes_[caller].first_callee; node != kRoot; node = nodes_[node].next_sibling) {
      pending_.push_back({node, nodes_[node].name, prefix_length});
    }
  }

  // The first by name comes last, to be taken first.
  void sort_from(size_t start) {
    const auto bare = [&](const Pending& entry) {
      return std::string_view(names_[entry.name]).substr(0, names_[entry.name].size() - 1);
    };
    if (pending_.size() - start < 2) return;
    std::sort(pending_.begin() + static_cast<ptrdiff_t>(start), pending_.end(),
              [&](const Pending& a, const Pending& b) { return a.name != b.name && bare(a) > bare(b); });
  }

  const Profile& profile_;
  std::vector<std::string> names_{";"};  // Each with its separator: kNoName, the functions by id, and others.
  std::vector<uint32_t> frame_names_;    // kNoName for a frame that is left out.
  std::vector<Node> nodes_{1};
  std::vector<uint64_t> weights_;
  std::vector<uint32_t> copies_;  // The node of each stack. One from before thread_start_ is another thread's.
  size_t thread_start_ = 1;
  uint32_t thread_ = kRoot;

  std::vector<Pending> pending_;
  std::vector<uint32_t> merged_;  // Nodes with the same name below the same names.
  fmt::memory_buffer text_;
};

class FoldedExporter final : public SummingExporter {
 public:
  using SummingExporter::SummingExporter;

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
};

}  // namespace

const Writer folded_writer{"folded", Writer::make<FoldedExporter>};

}  // namespace stipple
