#include "formats/svg/picture.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/text.h"
#include "embedded/format_assets.h"
#include "formats/export_names.h"

namespace stipple::svg {
namespace {

constexpr uint32_t kHeaderHeight = 84;
constexpr uint32_t kRowHeight = 18;
// As percentages of the width.
constexpr double kNarrowestBox = 0.05;
constexpr double kNarrowestNamedBox = 1.5;

// XML forbids the last two characters even as references.
std::string escaped(std::string_view utf8) {
  return absl::StrReplaceAll(
      {utf8.data(), utf8.size()},
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\ufffe", "\ufffd"}, {"\uffff", "\ufffd"}});
}

std::string xml_text(std::string_view text) { return escaped(printable_utf8(text)); }

// The same in every run, so that a function keeps its colour from one graph to the next.
uint32_t scatter(std::string_view text, uint32_t range) {
  uint32_t hash = 0;
  for (const char letter : text) hash = (hash + static_cast<uint8_t>(letter)) * 0x9e3779b1;
  return (hash >> 16) % range;
}

// The hue tells the kind of code and then the module; the lightness sets neighbours apart.
std::string colour_of(const Label& label) {
  const uint32_t lightness = (label.inlined ? 80 : 64) + scatter(label.name, 10);
  switch (label.kind) {
    case ModuleKind::kUser:
      return fmt::format("hsl({},90%,{}%)", 10 + scatter(label.module, 34) + scatter(label.name, 7), lightness);
    case ModuleKind::kKernel:
      return fmt::format("hsl({},70%,{}%)", 195 + scatter(label.module, 25), lightness + 4);
    case ModuleKind::kAnonymous:
      return fmt::format("hsl(125,45%,{}%)", lightness);
    case ModuleKind::kMarker:
      break;
  }
  return "hsl(220,10%,85%)";
}

std::string place_of(const Label& label) {
  return !label.inlined ? label.module : label.module.empty() ? "inlined" : label.module + ", inlined";
}

void draw_boxes(const FlameGraph& graph, const Caption& caption, Output& output) {
  const auto total = static_cast<double>(graph.boxes.front().weight);
  for (const Box& box : graph.boxes) {
    const double width = 100 * static_cast<double>(box.weight) / total;
    if (box.weight == 0 || width < kNarrowestBox) continue;
    const Label& label = graph.labels[box.label];
    const std::string area =
        fmt::format(R"(x="{:.2f}%" y="{}" width="{:.2f}%" height="{}")", 100 * static_cast<double>(box.start) / total,
                    box.depth * kRowHeight, width, kRowHeight);
    if (width < kNarrowestNamedBox) {
      output.print("<rect {} fill=\"{}\"/>\n", area, colour_of(label));
      continue;
    }
    const std::string name = xml_text(label.name);
    const std::string place = xml_text(place_of(label));
    // A nested <svg> clips its text at any width of the window.
    output.print(R"(<svg {0}><title>{1}{2}: {3} {4}, {5:.2f}%</title><rect width="100%" height="100%" fill="{6}"/>)"
                 "<text x=\"4\" y=\"13\">{1}</text></svg>\n",
                 area, name, place.empty() ? "" : " (" + place + ")", with_commas(box.weight),
                 box.weight == 1 && caption.unit == "samples" ? "sample" : xml_text(caption.unit), width,
                 colour_of(label));
  }
}

// flame_graph.js describes this as Data. An element for each line keeps it within the limits of XML parsers.
void write_data(const FlameGraph& graph, const Caption& caption, Output& output) {
  constexpr size_t kBoxesInLine = 1000;
  output.print(R"(<metadata id="data"><desc>{{"unit":{},"headerHeight":{},"rowHeight":{},"labels":[)",
               escaped(json_string(printable(caption.unit))), kHeaderHeight, kRowHeight);
  for (size_t i = 0; i < graph.labels.size(); ++i) {
    const Label& label = graph.labels[i];
    output.print(R"({}[{},{},"{}",{}])", i == 0 ? "" : ",</desc>\n<desc>", escaped(json_string(printable(label.name))),
                 escaped(json_string(printable(place_of(label)))), colour_of(label), graph.label_weights[i]);
  }
  output.write(R"(],"boxes":[)");
  for (size_t i = 0; i < graph.boxes.size(); ++i) {
    const Box& box = graph.boxes[i];
    output.print("{}{}[{},{},{},{},{}]", i == 0 ? "" : ",", i % kBoxesInLine == 0 ? "</desc>\n<desc>" : "", box.label,
                 box.depth, box.start, box.weight, box.omitted);
  }
  output.write("]}</desc></metadata>\n");
}

}  // namespace

void draw(const FlameGraph& graph, const Caption& caption, Output& output) {
  const double narrowest = static_cast<double>(graph.boxes.front().weight) * kNarrowestBox / 100;
  uint32_t depth = 0;
  for (const Box& box : graph.boxes) {
    if (static_cast<double>(box.weight) >= narrowest) depth = std::max(depth, box.depth);
  }
  output.print(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{0}">
<title>{1}</title>
<style>{2}</style>
<rect class="paper" width="100%" height="100%"/>
<svg id="boxes" x="1%" y="{3}" width="98%">
)",
               kHeaderHeight + (depth + 2) * kRowHeight, xml_text(caption.title),
               escaped(format_assets("svg/flame_graph.css").value()), kHeaderHeight);
  draw_boxes(graph, caption, output);
  output.print(R"(</svg>
<g id="header">
<rect class="paper" width="100%" height="{0}"/>
<svg x="1%" width="60%" height="34"><text id="title" y="26">{1}</text></svg>
<text id="summary" x="1%" y="50">{2}</text>
<text id="status" x="1%" y="73">Callers are above their callees. Red to yellow is user code, blue the kernel, green JIT or unmapped code.</text>
</g>
)",
               kHeaderHeight, xml_text(caption.title), xml_text(caption.summary));
  write_data(graph, caption, output);
  output.print("<script>{}</script>\n</svg>\n", escaped(format_assets("svg/flame_graph.js").value()));
}

}  // namespace stipple::svg
