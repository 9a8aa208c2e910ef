#include <array>
#include <ctime>

#include "base/clock.h"
#include "base/text.h"
#include "ui/event_words.h"
#include "ui/report.h"
#include "ui/table.h"
#include "ui/terminal.h"
#include "ui/verdict_text.h"

namespace stipple {
namespace {

std::string shown_name(const Function* function) {
  if (function == nullptr) return "[no stack]";
  return function->inlined ? function->name + " (inlined)" : function->name;
}

constexpr size_t kUnlimitedIndent = 200;

std::string amount_of(const Event& event, uint64_t period) {
  return event.is_time() ? fmt::format("{:.3f} s", to_seconds(period)) : with_commas(period);
}

std::string share_text(Weight part, Weight whole) {
  return part.samples == 0 ? "-" : fmt::format("{:.2f}%", percent(part, whole));
}

std::string id_text(int32_t id) { return id == kUnknownId ? "-" : std::to_string(id); }

// A row that is a module needs a name even where the source gives none.
std::string_view module_label(const Module* module) {
  if (module == nullptr) return "[no stack]";
  return module->kind == ModuleKind::kMarker ? "[markers]" : module->path.empty() ? "[no module]" : module->name();
}

// Appends the titles and, for a row, the cells of the columns that the keys ask for.
void add_key_cells(const Profile& profile, std::span<const Key> keys, const FlatRow& row,
                   std::vector<Table::Column>& columns, std::vector<std::string>& cells) {
  const auto add = [&](const char* title, bool numeric, std::string_view cell) {
    columns.push_back({title, numeric});
    cells.emplace_back(cell);
  };
  const Thread& thread = profile[row.thread];
  if (has_key(keys, Key::kCpu)) add("CPU", true, id_text(static_cast<int32_t>(row.cpu)));
  if (has_key(keys, Key::kCgroup)) add("Cgroup", false, thread.cgroup.empty() ? "[unknown]" : thread.cgroup);
  if (has_key(keys, Key::kProcess)) {
    add("PID", true, id_text(thread.pid));
    add("Process", false, thread.process_name);
  }
  if (has_key(keys, Key::kThread)) {
    add("TID", true, id_text(thread.tid));
    add("Thread", false, thread.name);
  }
  const Function* function = row.function ? &profile[*row.function] : nullptr;
  const Module* module = function != nullptr ? &profile[function->module] : nullptr;
  if (has_key(keys, Key::kFunction)) {
    add("Module", false, module != nullptr ? module->name() : "");
    add("Function", false, shown_name(function));
  } else if (has_key(keys, Key::kModule)) {
    add("Module", false, module_label(module));
  }
}

void print_flat(const Profile& profile, std::span<const Key> keys, const ReportSection& section, Output& output,
                size_t width) {
  const Event& event = profile[section.event];
  std::optional<Table> table;
  for (const FlatRow& row : section.flat) {
    std::vector<Table::Column> columns{
        {"Self", true}, {"Total", true}, {event.is_time() ? "Self time" : "Samples", true}};
    std::vector<std::string> cells{
        share_text(row.self, section.matched), share_text(row.total, section.matched),
        row.self.samples == 0 ? "-" : amount_of(event, event.is_time() ? row.self.period : row.self.samples)};
    add_key_cells(profile, keys, row, columns, cells);
    if (!table) table.emplace(std::move(columns));
    table->add(cells);
  }
  if (table) table->print(output, width);
}

void print_tree(const Profile& profile, const ReportSection& section, Output& output, size_t width) {
  Table table({{"Total", true}, {"Self", true}, {"Module"}, {"Function"}});
  // Beyond this depth, the indentation starts over behind the depth as a number.
  const size_t deepest = std::clamp<size_t>(width / 3, 2, kUnlimitedIndent) / 2;
  for (const TreeRow& row : section.tree) {
    const Function* function = row.function ? &profile[*row.function] : nullptr;
    const std::string skipped = row.depth < deepest ? "" : fmt::format("+{} ", row.depth / deepest * deepest);
    table.add({share_text(row.total, section.matched), share_text(row.self, section.matched),
               std::string(function != nullptr ? profile[function->module].name() : ""),
               skipped + std::string(row.depth % deepest * 2, ' ') + shown_name(function)});
  }
  table.print(output, width);
}

std::string date_text(uint64_t date) {
  const auto seconds = static_cast<time_t>(date / kSecond);
  tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", gmtime_r(&seconds, &parts))};
}

}  // namespace

std::string describe_event(const Event& event, Weight weight) {
  std::string text = samples_of(weight.samples, event);
  if (event.frequency != 0) text += fmt::format(" at {} Hz", with_commas(event.frequency));
  if (weight.period == weight.samples && event.unit.empty()) return text;
  const std::string unit = event.is_time() ? "" : event.unit.empty() ? " events" : " " + printable(event.unit);
  return text + fmt::format(" ({}{})", amount_of(event, weight.period), unit);
}

void print_rows(const Profile& profile, std::span<const Key> keys, const ReportSection& section, Output& output,
                size_t width) {
  keys.empty() ? print_tree(profile, section, output, width) : print_flat(profile, keys, section, output, width);
}

void print_report(const Summary& summary, const Report& report, Output& output) {
  const Profile& profile = summary.profile;
  const size_t width = terminal_width(output.descriptor());
  if (const std::string_view target = profile.origin.fact("target"); !target.empty()) {
    output.print("{}\n", shorten("Profile of " + printable(target), width));
  }
  for (const ReportSection& section : report.sections) {
    const Weight all = summary.totals.of(section.event);
    std::string title = describe_event(profile[section.event], section.matched);
    if (section.matched != all) title += fmt::format(" match the filters, out of {}", with_commas(all.samples));
    output.print("{}\n", wrap("", title, width));
    print_rows(profile, report.keys, section, output, width);
    if (section.hidden_rows > 0) {
      output.write(wrap("", fmt::format("and {}; --all shows them", count_of(section.hidden_rows, "more row")), width));
    }
    output.write("\n");
  }
  if (report.sections.empty())
    output.write(summary.totals.samples() == 0 ? "No samples.\n\n" : "No samples match the filters.\n\n");
  output.write(verdict_text(judge(profile.quality, summary.totals.samples()), width));
}

void print_info(const Summary& summary, Output& output) {
  const Profile& profile = summary.profile;
  const size_t width = terminal_width(output.descriptor());
  const auto line = [&](std::string_view key, std::string_view value) {
    output.write(wrap(fmt::format("{:13} ", printable(key)), printable(value), width));
  };
  line("format", summary.format);
  for (const auto& [key, value] : profile.origin.facts) line(key, value);
  if (profile.origin.start_date != 0) line("started", date_text(profile.origin.start_date));
  if (const uint64_t duration = summary.totals.duration(profile.origin))
    line("duration", fmt::format("{:.3f} s", to_seconds(duration)));
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    line("event", describe_event(profile[EventId{i}], summary.totals.of(EventId{i})));
  }
  line("tables",
       fmt::format("{}, {}, {}", count_of(profile.threads().size(), "thread"),
                   count_of(profile.modules().size(), "module"), count_of(profile.functions().size(), "function")));
  output.print("\n{}", verdict_text(judge(profile.quality, summary.totals.samples()), width));
}

}  // namespace stipple
