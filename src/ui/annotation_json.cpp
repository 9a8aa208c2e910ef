// Scripts depend on these fields, so they are only ever added to. docs/annotating.md lists them.
#include <array>
#include <nlohmann/json.hpp>

#include "ui/annotation_page.h"

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto kKinds = std::to_array<const char*>({"plain", "jump", "call", "undecoded", "absent"});
constexpr auto kStates = std::to_array<const char*>({"unchanged", "newer", "changed", "missing"});

Json text_json(std::string_view text) { return text.empty() ? Json() : Json(text); }
// As text, because the kernel's addresses do not fit the numbers of most JSON readers.
Json address_json(uint64_t address) { return fmt::format("{:#x}", address); }

Json weight_json(Weight weight, Weight whole) {
  return {{"samples", weight.samples}, {"period", weight.period}, {"percent", percent(weight, whole)}};
}

Json with_cost(Json row, const CodeCost& cost, Weight whole_self, Weight whole_total) {
  row["self"] = weight_json(cost.self, whole_self);
  row["total"] = weight_json(cost.total, whole_total);
  for (const auto& [name, mean] :
       {std::pair("latency", cost.load_latency), std::pair("op_cycles", cost.instruction_latency)}) {
    if (mean.samples > 0) row[name] = {{"samples", mean.samples}, {"mean", mean.value()}};
  }
  for (const auto& [name, mean] : {std::pair("l1", cost.cache_misses), std::pair("tlb", cost.tlb_misses)}) {
    if (mean.samples > 0) row[name] = {{"samples", mean.samples}, {"misses", mean.sum}};
  }
  return row;
}

Json files_json(const AnnotatedFunction& function) {
  const Annotation& annotation = function.events.front();
  Json files = Json::array();
  for (const auto& [path, costs] : annotation.files) {
    const SourceText& source = *function.sources.at(path);
    Json lines = Json::array();
    for (const auto& [number, cost] : costs) {
      const Json text = number <= source.lines.size() ? Json(line_of(function, path, number)) : Json();
      lines.push_back(
          with_cost({{"line", number}, {"text", text}}, cost, annotation.whole.self, annotation.whole.total));
    }
    files.push_back({{"path", path},
                     {"found", text_json(source.path)},
                     {"state", kStates[static_cast<size_t>(source.state)]},
                     {"lines", std::move(lines)}});
  }
  return files;
}

Json instructions_json(const Profile& profile, const AnnotatedFunction& function) {
  const Annotation& annotation = function.events.front();
  Json rows = Json::array();
  for (size_t i = 0; i < function.code.instructions.size(); ++i) {
    const Instruction& instruction = function.code.instructions[i];
    const bool absent = instruction.kind == Instruction::Kind::kAbsent;
    Json callees = Json::array();
    if (annotation.callees.contains(i)) {
      for (const FunctionId callee : annotation.callees.at(i)) callees.push_back(profile[callee].name);
    }
    Json row{{"address", absent ? Json() : address_json(instruction.address.value)},
             {"offset", address_json(instruction.offset.value)},
             {"size", absent ? Json() : Json(instruction.size)},
             {"kind", kKinds[static_cast<size_t>(instruction.kind)]},
             {"text", text_json(instruction.text)},
             {"target", instruction.target ? address_json(instruction.target->value) : Json()},
             {"target_name", text_json(instruction.target_name)},
             {"callees", std::move(callees)},
             {"file", text_json(instruction.line.file)},
             {"line", instruction.line.number == 0 ? Json() : Json(instruction.line.number)}};
    rows.push_back(
        with_cost(std::move(row), annotation.instructions[i], annotation.whole.self, annotation.whole.total));
  }
  return rows;
}

}  // namespace

void print_annotations_json(const Summary& summary, const AnnotationPage& page, Output& output) {
  const Profile& profile = summary.profile;
  Json events = Json::array();
  for (const AnnotationSection& section : page.sections) {
    Json functions = Json::array();
    for (const AnnotatedFunction& annotated : section.functions) {
      const Function& function = profile[annotated.function];
      Json row = with_cost({{"function", function.name}, {"module", profile[function.module].name()}},
                           annotated.events.front().whole, section.matched, section.matched);
      row["notes"] = notes_on(annotated, page.source);
      if (page.source) row["files"] = files_json(annotated);
      if (page.assembly) row["instructions"] = instructions_json(profile, annotated);
      functions.push_back(std::move(row));
    }
    events.push_back({{"name", profile[section.event].name},
                      {"samples", section.matched.samples},
                      {"period", section.matched.period},
                      {"unit", profile[section.event].unit},
                      {"functions", std::move(functions)}});
  }
  const Json json{{"format", summary.format},
                  {"samples", summary.totals.samples()},
                  {"lost", profile.quality.total(Shortfall::kLost)},
                  {"events", std::move(events)}};
  // Names and source are bytes, and need not be UTF-8.
  output.print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace stipple
