#include "formats/svg/writer.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/export_names.h"
#include "formats/summing_exporter.h"
#include "formats/svg/picture.h"

namespace stipple {
namespace {

class SvgExporter final : public SummingExporter {
 public:
  using SummingExporter::SummingExporter;

  std::vector<std::string> finish() override {
    std::vector<std::string> notes = details_.notes(profile_);
    svg::FlameTree tree(profile_, options_);
    svg::Caption caption{std::string(profile_title(profile_)), "No samples", "samples"};
    if (const auto chosen = summary_.choose_event(profile_, notes)) {
      const auto measure = summary_.measure(*chosen, options_);
      uint64_t samples = 0;
      weights_.for_each([&](EventId event, ThreadId thread, StackId stack, Weight weight) {
        if (event != *chosen) return;
        tree.add(thread, stack, weight.*measure);
        samples += weight.samples;
      });
      const Event& event = profile_[*chosen];
      if (measure == &Weight::period) caption.unit = event.unit.empty() ? event.name : event.unit;
      caption.summary = summarise(event, samples);
    }
    const svg::FlameGraph graph = tree.lay_out();
    if (graph.omitted_boxes != 0) {
      notes.push_back(fmt::format("The graph leaves out {} narrower than 1/{} of it; their callers keep their weight.",
                                  count_of(graph.omitted_boxes, "frame"), with_commas(svg::FlameTree::kResolution)));
    }
    draw(graph, caption, output_);
    return notes;
  }

 private:
  // The picture travels without its profile, so it says for itself what is missing.
  std::string summarise(const Event& event, uint64_t samples) const {
    std::string text = count_of(samples, "sample");
    if (event.name != "samples") text += " of " + event.name;
    if (const std::string_view host = profile_.origin.fact("host"); !host.empty()) text += fmt::format(" on {}", host);
    if (const uint64_t lost = profile_.quality.total(Shortfall::kLost); lost != 0) {
      text += fmt::format("; the recording lost {}", count_of(lost, "sample"));
    }
    if (profile_.quality[Counter::kDamagedParts] != 0) text += "; the file was damaged";
    return text;
  }
};

}  // namespace

const Writer svg_writer{"svg", Writer::make<SvgExporter>};

}  // namespace stipple
