#include "formats/folded/writer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/text.h"
#include "formats/event_summary.h"

namespace stipple {
namespace {

// A name that cannot split a line or a stack.
std::string folded_name(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

// Gives equal texts the same number, and smaller texts smaller ones.
std::vector<uint32_t> rank(const std::vector<std::string>& texts) {
  std::vector<uint32_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return texts[a] < texts[b]; });
  std::vector<uint32_t> ranks(texts.size());
  for (uint32_t i = 0; i < order.size(); ++i) {
    ranks[order[i]] = i > 0 && texts[order[i]] == texts[order[i - 1]] ? ranks[order[i - 1]] : i;
  }
  return ranks;
}

class FoldedExporter final : public Exporter {
 public:
  FoldedExporter(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {}

  void add(const Sample& sample) override {
    summary_.add(sample);
    weights_[{sample.event, sample.thread, sample.stack}] += Weight::of(sample);
  }

  std::vector<std::string> finish() override {
    std::vector<std::string> notes;
    if (const auto event = summary_.choose_event(profile_, notes)) write(collect_lines(*event));
    return notes;
  }

 private:
  // A stack as the ranks of its names, from the root down.
  struct Line {
    size_t start;
    size_t end;
    uint64_t weight;
  };

  // The names of all functions, then those of all threads.
  std::vector<std::string> all_names() const {
    std::vector<std::string> names;
    names.reserve(profile_.functions().size() + profile_.threads().size());
    for (const Function& function : profile_.functions()) {
      const bool in_kernel = profile_[function.module].kind == ModuleKind::kKernel;
      names.push_back(folded_name(function.name) + (function.inlined ? "_[i]" : in_kernel ? "_[k]" : ""));
    }
    for (const Thread& thread : profile_.threads()) {
      names.push_back(
          folded_name(thread.name.empty() && thread.tid != kUnknownId ? fmt::format(":{}", thread.tid) : thread.name));
    }
    return names;
  }

  std::vector<Line> collect_lines(EventId wanted) {
    std::vector<std::string> names = all_names();
    const std::vector<uint32_t> ranks = rank(names);
    const auto measure = summary_.measure(wanted, options_);
    std::vector<Line> lines;
    for (const auto& [key, weight] : weights_) {
      const auto& [event, thread, stack] = key;
      if (event != wanted) continue;
      const size_t start = words_.size();
      profile_.for_each_frame(stack, [&](FrameId frame) {
        const FunctionId function = profile_[frame].function;
        if (options_.inlined_frames || !profile_[function].inlined) words_.push_back(ranks[index_of(function)]);
      });
      const size_t thread_name = profile_.functions().size() + index_of(thread);
      if (!names[thread_name].empty() || words_.size() == start) words_.push_back(ranks[thread_name]);
      std::reverse(words_.begin() + static_cast<ptrdiff_t>(start), words_.end());
      lines.push_back({start, words_.size(), weight.*measure});
    }
    names_.resize(names.size());
    for (size_t i = 0; i < names.size(); ++i) names_[ranks[i]] = names[i].empty() ? "[unknown]" : std::move(names[i]);
    return lines;
  }

  void write(std::vector<Line> lines) {
    const auto words = [&](const Line& line) { return std::span(words_).subspan(line.start, line.end - line.start); };
    std::sort(lines.begin(), lines.end(),
              [&](const Line& a, const Line& b) { return std::ranges::lexicographical_compare(words(a), words(b)); });
    // Neighbours share most of their text, so only the end of it is put together anew.
    std::string text;
    std::vector<size_t> lengths{0};
    std::span<uint32_t> previous;
    for (auto line = lines.begin(); line != lines.end();) {
      const auto current = words(*line);
      uint64_t weight = 0;
      for (; line != lines.end() && std::ranges::equal(words(*line), current); ++line) weight += line->weight;
      lengths.resize(std::ranges::mismatch(current, previous).in1 - current.begin() + 1);
      text.resize(lengths.back());
      for (const uint32_t word : current.subspan(lengths.size() - 1)) {
        lengths.push_back((text += names_[word]).append(1, ';').size());
      }
      output_.write(std::string_view(text).substr(0, text.size() - 1));
      output_.print(" {}\n", weight);
      previous = current;
    }
  }

  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  EventSummary summary_;
  absl::flat_hash_map<std::tuple<EventId, ThreadId, StackId>, Weight> weights_;
  std::vector<uint32_t> words_;
  std::vector<std::string> names_;  // By rank.
};

}  // namespace

const Writer folded_writer{"folded", Writer::make<FoldedExporter>};

}  // namespace stipple
