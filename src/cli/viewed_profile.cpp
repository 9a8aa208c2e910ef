#include "cli/viewed_profile.h"

#include <algorithm>
#include <map>

#include "formats/html/page.h"
#include "ui/page_listing.h"
#include "ui/status_line.h"

namespace stipple {
namespace {

// For each event, so many functions by self time and as many by total time.
constexpr size_t kHottest = 100;
// Keeps the code in a page to a few megabytes.
constexpr size_t kMostInstructions = 200'000;

// The first of every ranking, then the second of each, and so on.
std::vector<FunctionId> hot_functions(const Profile& profile, const CodeTally& tally, std::span<const EventId> events) {
  std::map<FunctionId, size_t> ranks;
  for (const EventId event : events) {
    std::vector<FunctionCost> costs = rank_functions(profile, tally.rows(event));
    for (const auto weight : {&FunctionCost::self, &FunctionCost::total}) {
      std::ranges::stable_sort(costs, std::greater(), [&](const FunctionCost& cost) { return (cost.*weight).period; });
      for (size_t rank = 0; rank < std::min(kHottest, costs.size()) && (costs[rank].*weight).samples > 0; ++rank) {
        size_t& best = ranks.try_emplace(costs[rank].function, rank).first->second;
        best = std::min(best, rank);
      }
    }
  }
  std::vector<FunctionId> functions;
  functions.reserve(ranks.size());
  for (const auto& [function, rank] : ranks) functions.push_back(function);
  std::ranges::stable_sort(functions, {}, [&](FunctionId function) { return ranks.at(function); });
  return functions;
}

class PageExporter final : public Exporter {
 public:
  PageExporter(const ProfileInput& input, const ExportOptions& options, Output& output)
      : viewed_(input, options, Annotator::Options()), output_(output) {}

  void add(const Sample& sample) override { viewed_.add(sample); }

  std::vector<std::string> finish() override {
    const ByteWriter profile = viewed_.finish({});
    html::write_page({&profile, 1}, output_);
    return {};
  }

 private:
  ViewedProfile viewed_;
  Output& output_;
};

}  // namespace

ViewedProfile::ViewedProfile(const ProfileInput& input, const ExportOptions& options,
                             std::optional<Annotator::Options> code)
    : input_(input), data_(input.profile(), options) {
  if (!code) return;
  code->code = input.code();
  annotator_.emplace(input.profile(), tally_, *code);
}

void ViewedProfile::add(const Sample& sample) {
  data_.add(sample);
  if (annotator_) tally_.add(sample);
}

ByteWriter ViewedProfile::listings() {
  const Profile& profile = input_.profile();
  std::vector<EventId> events;
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    if (!tally_.rows(EventId{i}).empty()) events.push_back(EventId{i});
  }
  StatusLine status(true);
  status.show("reading code");
  std::vector<AnnotatedFunction> functions = annotator_->annotate(hot_functions(profile, tally_, events), events);
  size_t instructions = 0;
  std::erase_if(functions, [&](const AnnotatedFunction& function) {
    const bool fits = instructions + function.code.instructions.size() <= kMostInstructions;
    if (fits) instructions += function.code.instructions.size();
    return !fits || (function.code.instructions.empty() && function.sources.empty());
  });
  return encode_listings(profile, functions, data_.frames());
}

ByteWriter ViewedProfile::finish(html::PageData::Context context) {
  const ByteWriter code = annotator_ ? listings() : ByteWriter();
  context.recorded = input_.totals().samples();
  context.listings = code.view();
  return data_.finish(context);
}

std::unique_ptr<Exporter> page_exporter(const ProfileInput& input, const ExportOptions& options, Output& output) {
  return std::make_unique<PageExporter>(input, options, output);
}

}  // namespace stipple
