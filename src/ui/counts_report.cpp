#include "ui/counts_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/text.h"
#include "ui/table.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

using Json = nlohmann::ordered_json;

struct Ratio {
  std::string_view part;
  std::string_view whole;
  double factor;
  std::string_view words;
};

constexpr auto kRatios = std::to_array<Ratio>({
    {"cycles", "task-clock", 1, " GHz"},
    {"instructions", "cycles", 1, " per cycle"},
    {"branch-misses", "branches", 100, "% of branches"},
    {"cache-misses", "cache-references", 100, "% of references"},
});

std::optional<Spread> spread_of(const CountedRuns& counted, size_t event) {
  std::vector<double> values;
  for (const CountedRuns::Run& run : counted.runs) {
    if (run.counts[event].value) values.push_back(*run.counts[event].value);
  }
  return Spread::of(values);
}

Spread elapsed_seconds(const CountedRuns& counted) {
  std::vector<double> values;
  values.reserve(counted.runs.size());
  for (const CountedRuns::Run& run : counted.runs) values.push_back(to_seconds(run.elapsed));
  return Spread::of(values).value_or(Spread{});
}

double running_share(const CountedRuns& counted, size_t event) {
  double sum = 0;
  for (const CountedRuns::Run& run : counted.runs) sum += run.counts[event].running;
  return sum / static_cast<double>(counted.runs.size());
}

std::string amount(const Event& event, double value) {
  if (event.is_time()) return fmt::format("{:.2f} ms", value / kMillisecond);
  return event.unit.empty() ? with_commas(std::llround(value)) : fmt::format("{:.2f} {}", value, event.unit);
}

std::string variation(const Spread& spread) {
  return fmt::format("{:.1f}%", spread.mean == 0 ? 0 : 100 * spread.deviation.value_or(0) / spread.mean);
}

std::string meaning(const CountedRuns& counted, const Event& event, double value) {
  const double seconds = elapsed_seconds(counted).mean;
  if (event.is_time()) return fmt::format("{:.2f} CPUs busy", value / kSecond / seconds);
  // Only events with the same modifiers compare.
  const std::string name = event.name.substr(0, event.name.find(':'));
  for (const Ratio& ratio : kRatios) {
    if (ratio.part != name) continue;
    const auto whole =
        std::ranges::find(counted.events, std::string(ratio.whole) + event.name.substr(name.size()), &Event::name);
    const auto total =
        whole == counted.events.end() ? std::nullopt : spread_of(counted, whole - counted.events.begin());
    if (total && total->mean > 0) return fmt::format("{:.2f}{}", ratio.factor * value / total->mean, ratio.words);
  }
  return amount(event, value / seconds) + " a second";
}

// Whole counts stay whole numbers.
Json number(std::optional<double> value, bool whole = false) {
  return !value ? Json() : whole ? Json(std::llround(*value)) : Json(*value);
}

}  // namespace

void print_counts(const CountedRuns& counted, Output& output, size_t width) {
  const bool repeated = counted.runs.size() > 1;
  bool scaled = false;
  for (size_t i = 0; i < counted.events.size(); ++i) scaled = scaled || running_share(counted, i) < 0.9995;
  std::vector<Table::Column> columns{{"Count", true}, {"Event"}};
  if (repeated) columns.push_back({"Deviation", true});
  if (scaled) columns.push_back({"Counted", true});
  columns.push_back({"Rate"});
  Table table(columns);
  for (size_t i = 0; i < counted.events.size(); ++i) {
    const Event& event = counted.events[i];
    const auto spread = spread_of(counted, i);
    std::vector<std::string> cells{spread ? amount(event, spread->mean) : "not counted", event.name};
    if (repeated) cells.push_back(spread && spread->deviation ? variation(*spread) : "");
    if (scaled) cells.push_back(fmt::format("{:.1f}%", 100 * running_share(counted, i)));
    cells.push_back(spread ? meaning(counted, event, spread->mean) : "");
    table.add(cells);
  }
  const Spread elapsed = elapsed_seconds(counted);
  const std::string runs =
      repeated ? fmt::format(", mean of {} runs, deviation {}", counted.runs.size(), variation(elapsed)) : "";
  output.write(wrap("", fmt::format("{}: {:.4f} s{}", printable(counted.target), elapsed.mean, runs), width) + "\n");
  table.print(output, width);
  std::vector<std::string> notes = counted.notes;
  if (scaled) notes.emplace_back("Events took turns on the counters, so counts under 100% are scaled-up estimates.");
  if (!notes.empty()) output.write("\n");
  for (const std::string& note : notes) output.write(wrap("note: ", printable(note), width));
}

void print_counts_json(const CountedRuns& counted, Output& output) {
  Json events = Json::array();
  for (size_t i = 0; i < counted.events.size(); ++i) {
    const Event& event = counted.events[i];
    const bool whole = event.unit.empty() || event.is_time();
    const auto spread = spread_of(counted, i);
    Json each = Json::array();
    for (const CountedRuns::Run& run : counted.runs) each.push_back(number(run.counts[i].value, whole));
    events.push_back({{"name", event.name},
                      {"unit", event.unit},
                      {"count", spread ? number(spread->mean, whole) : Json()},
                      {"deviation", spread ? number(spread->deviation) : Json()},
                      {"counted", running_share(counted, i)},
                      {"counts", each}});
  }
  const Spread elapsed = elapsed_seconds(counted);
  const Json json = {{"target", counted.target},
                     {"runs", counted.runs.size()},
                     {"status", counted.runs.back().status},
                     {"seconds", elapsed.mean},
                     {"seconds_deviation", number(elapsed.deviation)},
                     {"events", events},
                     {"notes", counted.notes}};
  // A command line is bytes, and need not be UTF-8.
  output.print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace stipple
