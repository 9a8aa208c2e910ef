// Scripts depend on these fields, so they are only ever added to. docs/reporting.md lists them.
#include <nlohmann/json.hpp>

#include "ui/report.h"
#include "ui/verdict_json.h"

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

void print(const Json& json, Output& output) {
  // Names are bytes, and need not be UTF-8.
  output.print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

Json id_json(int32_t id) { return id == kUnknownId ? Json() : Json(id); }

Json event_json(const Event& event, Weight weight) {
  return {{"name", event.name},
          {"samples", weight.samples},
          {"period", weight.period},
          {"unit", event.unit},
          {"frequency", event.frequency}};
}

Json summary_json(const Summary& summary) {
  const Profile& profile = summary.profile;
  Json counters;
  for (const CounterInfo& info : all_counters()) counters[std::string(info.key)] = profile.quality[info.counter];
  return {{"format", summary.format},
          {"samples", summary.totals.samples()},
          {"lost", profile.quality.total(Shortfall::kLost)},
          {"truncated", profile.quality.total(Shortfall::kCut)},
          {"duration", summary.totals.duration(profile.origin)},
          {"started", profile.origin.start_date},
          {"facts", profile.origin.facts},
          {"events", Json::array()},
          {"counters", counters},
          {"verdict", verdict_json(summary)}};
}

void add_weights(Json& row, Weight self, Weight total, Weight whole) {
  for (const auto& [name, weight] : {std::pair("self", self), std::pair("total", total)}) {
    row[name] = {{"samples", weight.samples}, {"period", weight.period}, {"percent", percent(weight, whole)}};
  }
}

Json flat_row_json(const Profile& profile, std::span<const Key> keys, const FlatRow& row, Weight whole) {
  Json json;
  const Function* function = row.function ? &profile[*row.function] : nullptr;
  const Thread& thread = profile[row.thread];
  if (has_key(keys, Key::kFunction)) json["function"] = function != nullptr ? Json(function->name) : Json();
  if (has_key(keys, Key::kFunction) && function != nullptr && function->inlined) json["inlined"] = true;
  if (has_key(keys, Key::kFunction) || has_key(keys, Key::kModule)) {
    json["module"] = function != nullptr ? Json(profile[function->module].name()) : Json();
  }
  if (has_key(keys, Key::kThread)) json.update({{"thread", thread.name}, {"tid", id_json(thread.tid)}});
  if (has_key(keys, Key::kProcess)) json.update({{"process", thread.process_name}, {"pid", id_json(thread.pid)}});
  if (has_key(keys, Key::kCgroup)) json["cgroup"] = thread.cgroup.empty() ? Json() : Json(thread.cgroup);
  if (has_key(keys, Key::kCpu)) json["cpu"] = id_json(static_cast<int32_t>(row.cpu));
  add_weights(json, row.self, row.total, whole);
  return json;
}

}  // namespace

void print_report_json(const Summary& summary, const Report& report, Output& output) {
  const Profile& profile = summary.profile;
  Json json = summary_json(summary);
  json["view"] = report.view;
  for (const ReportSection& section : report.sections) {
    Json rows = Json::array();
    for (const FlatRow& row : section.flat) rows.push_back(flat_row_json(profile, report.keys, row, section.matched));
    for (const TreeRow& row : section.tree) {
      rows.push_back({{"function", nullptr}, {"module", nullptr}, {"depth", row.depth}});
      if (row.function) {
        const Function& function = profile[*row.function];
        rows.back().update({{"function", function.name}, {"module", profile[function.module].name()}});
        if (function.inlined) rows.back()["inlined"] = true;
      }
      add_weights(rows.back(), row.self, row.total, section.matched);
    }
    json["events"].push_back(event_json(profile[section.event], section.matched));
    json["events"].back()["rows"] = std::move(rows);
  }
  print(json, output);
}

void print_info_json(const Summary& summary, Output& output) {
  const Profile& profile = summary.profile;
  Json json = summary_json(summary);
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    json["events"].push_back(event_json(profile[EventId{i}], summary.totals.of(EventId{i})));
  }
  json["modules"] = Json::array();
  for (const Module& module : profile.modules()) {
    if (module.kind != ModuleKind::kMarker)
      json["modules"].push_back({{"path", module.path}, {"build_id", module.build_id}});
  }
  print(json, output);
}

}  // namespace stipple
