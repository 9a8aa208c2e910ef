// Scripts depend on these fields, so they are only ever added to. docs/comparing.md lists them.
#include <nlohmann/json.hpp>

#include "ui/comparison_page.h"
#include "ui/verdict_json.h"

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

Json files_json(const std::vector<ComparedFile>& files) {
  Json rows = Json::array();
  for (const auto& [path, summary] : files) {
    rows.push_back({{"file", path},
                    {"format", summary.format},
                    {"samples", summary.totals.samples()},
                    {"verdict", verdict_json(summary)}});
  }
  return rows;
}

Json change_json(const EventComparison& compared, const Change& change) {
  return {{"old", change.before}, {"new", change.after},   {"change", change.size()},          {"low", change.low},
          {"high", change.high},  {"real", change.real()}, {"impact", compared.impact(change)}};
}

}  // namespace

void print_comparison_json(const ComparisonPage& page, Output& output) {
  Json events = Json::array();
  for (const EventComparison& compared : page.comparison.events) {
    Json functions = Json::array();
    for (const FunctionChange& row : compared.functions) {
      functions.push_back({{"function", row.function.name},
                           {"module", row.function.module},
                           {"self", change_json(compared, row.self)},
                           {"total", change_json(compared, row.total)}});
    }
    events.push_back({{"name", compared.event.name},
                      {"unit", compared.event.unit},
                      {"regression", compared.has_regression(page.fail_above.value_or(0))},
                      {"whole", change_json(compared, compared.whole)},
                      {"functions", std::move(functions)}});
  }
  const Json json{{"compared", page.shares ? "shares" : "amounts"},
                  {"confidence", 1 - kFalseAlarmRisk},
                  {"old", files_json(page.old_files)},
                  {"new", files_json(page.new_files)},
                  {"events", std::move(events)},
                  {"notes", page.comparison.notes}};
  // Names are bytes, and need not be UTF-8.
  output.print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace stipple
