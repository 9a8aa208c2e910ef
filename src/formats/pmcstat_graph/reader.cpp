#include "formats/pmcstat_graph/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/text/lines.h"

namespace stipple {
namespace {

// "@ EVENT [N samples]"
struct Title {
  std::string_view event;
  uint64_t samples = 0;
};

std::optional<Title> parse_title(std::string_view text) {
  if (!text.starts_with("@ ") || !take_suffix(text, " samples]")) return std::nullopt;
  const std::string_view word = take_last_word(text);
  const auto samples = word.starts_with('[') ? parse_number<uint64_t>(word.substr(1)) : std::nullopt;
  return samples ? std::optional(Title{trim(text.substr(1)), *samples}) : std::nullopt;
}

// "12.34%  [N]  FUNCTION @ IMAGE". The image is left out where it is that of the line above.
struct Node {
  uint64_t samples = 0;
  std::string_view function;
  std::optional<std::string_view> image;
};

std::optional<Node> parse_node(std::string_view text) {
  if (!take_word(text).ends_with('%')) return std::nullopt;
  std::string_view word = take_word(text);
  if (!word.starts_with('[') || !take_suffix(word, "]") || text.empty()) return std::nullopt;
  const auto samples = parse_number<uint64_t>(word.substr(1));
  if (!samples) return std::nullopt;
  const size_t at = text.find(" @ ");
  return Node{*samples, text.substr(0, at),
              at == std::string_view::npos ? std::nullopt : std::optional(text.substr(at + 3))};
}

bool is_graph(Bytes head) {
  Lines lines(head);
  bool below_title = false;
  while (const auto line = lines.next()) {
    if (below_title && parse_node(line->text)) return true;
    below_title = parse_title(line->text).has_value();
  }
  return false;
}

// Each tree has a sampled function at its root, and callers as children. The samples of a node that none of its
// children has are those whose stack ends there.
class GraphParser final : public LineParser {
 public:
  using LineParser::LineParser;

 private:
  void parse(const Line& line) override {
    if (const auto title = parse_title(line.text)) {
      finish();
      sample_ = Sample{.thread = stacks().thread(""), .event = stacks().event(title->event)};
      promised_ = missing_ = title->samples;
      margin_ = line.indent;
      last_ = line;
      return;
    }
    if (line.text == "CONVERSION STATISTICS:") {
      finish();
      sample_.reset();
    }
    if (!sample_) return;
    last_ = line;
    auto node = parse_node(line.text);
    const size_t depth = line.indent - margin_;
    if (!node || depth > path_.size()) {
      reject(line, "there is no node of a call graph");
      return close(0, !line.after_blank);
    }
    close(depth, false);
    uint64_t& left = depth == 0 ? missing_ : ending_.back();
    if (node->samples > left) return reject(line, "a node has more samples than the one above it");
    // The last line of a file that was cut may have lost the end of a name.
    if (line.unfinished && missing_ > (depth == 0 ? node->samples : 0)) {
      if (!node->image) return;
      if (std::ranges::count(profile().modules(), *node->image, &Module::path) == 0) node->image = "";
    }
    left -= node->samples;
    if (node->image) module_ = stacks().module(module_kind(*node->image), *node->image);
    if (!module_) module_ = stacks().module(ModuleKind::kUser, "");
    const auto address = parse_address(node->function);
    path_.push_back(stacks().frame(
        {.module = *module_, .name = address ? "" : node->function, .offset = FileOffset(address.value_or(0))}));
    ending_.push_back(node->samples);
  }

  void finish() override {
    close(0, missing_ > 0);
    if (missing_ == 0) return;
    reject(last_, fmt::format("the graph of {} ends with {} of its {}", profile()[sample_->event].name,
                              with_commas(promised_ - missing_), count_of(promised_, "sample")));
    profile().quality[Counter::kLostUndecodable] += std::exchange(missing_, 0);
  }

  // Delivers the stacks that end at `depth` or further out. If they are `cut`, they may have had more callers.
  void close(size_t depth, bool cut) {
    while (!ending_.empty() && ending_.size() > depth) {
      sample_->count = sample_->period = ending_.back();
      if (cut && sample_->count > 0) path_.push_back(profile().intern(Marker::kTruncated));
      stacks().add(*sample_, path_);
      ending_.pop_back();
      path_.resize(ending_.size());
    }
  }

  std::optional<Sample> sample_;  // Set inside a graph.
  uint64_t promised_ = 0;
  uint64_t missing_ = 0;
  size_t margin_ = 0;
  Line last_;
  std::optional<ModuleId> module_;
  std::vector<FrameId> path_;
  std::vector<uint64_t> ending_;  // For each node of the path, the samples that no child has had so far.
};

}  // namespace

const Reader pmcstat_graph_reader{.name = "pmcstat-graph",
                                  .evidence = Reader::Evidence::kText,
                                  .recognises = is_graph,
                                  .read = read_lines<GraphParser>};

}  // namespace stipple
