#include "ui/report.h"

#include <numeric>

#include "analysis/tally.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/hardware_flags.h"
#include "cli/profile_input.h"
#include "cli/top/browse.h"
#include "cli/units.h"

namespace stipple {
namespace {

constexpr uint64_t kDefaultRows = 40;
constexpr double kDefaultTreePercent = 0.5;

struct ViewOptions {
  std::vector<std::string> key_names;
  bool by_total = false;
  bool top_down = false;
  bool bottom_up = false;
  bool branches = false;
  bool transactions = false;
  std::string callers;
  std::string callees;
  uint64_t limit = 0;
  std::optional<double> least_percent;
  bool all = false;
  bool json = false;
  bool interactive = false;
  std::vector<std::string> source_directories;

  std::string_view view() const {
    if (!callers.empty() || !callees.empty()) return callers.empty() ? "callees" : "callers";
    return top_down ? "top-down" : bottom_up ? "bottom-up" : "flat";
  }
};

void declare_view(Flags& flags, ViewOptions& options) {
  const auto least = [&](const std::string& text) { options.least_percent = parse_percent(text, "--min-percent"); };
  flags.list("-s,--by,--sort", "KEY", options.key_names,
             "One row for each function, module, thread, process, cgroup or cpu");
  flags.flag("--total", options.by_total, "Order by total time, not self time");
  flags.flag("--top-down,--tree", options.top_down, "The call tree, from the outermost functions");
  flags.flag("--bottom-up", options.bottom_up, "The functions that ran, each over its callers");
  flags.text("--callers", "FUNCTION", options.callers, "The callers of one function");
  flags.text("--callees", "FUNCTION", options.callees, "The callees of one function");
  flags.flag("--branches", options.branches, "Taken and mispredicted branches, from branch stacks or IBS");
  flags.flag("--transactions", options.transactions, "Aborts of hardware transactions, by cause");
  flags.count("-n,--limit", "ROWS", options.limit,
              fmt::format("At most so many rows (default: {} in a table)", kDefaultRows));
  flags.option("--min-percent", "PERCENT", least,
               fmt::format("No lighter rows (default: {} in a tree)", kDefaultTreePercent));
  flags.flag("--all", options.all, "Every row");
  flags.flag("--json", options.json, "Print JSON, with every row unless limited");
  flags.flag("-i,--interactive", options.interactive, "Browse on the terminal, as in 'stipple top'");
  flags.each("--source-dir", "DIR", options.source_directories, "With -i, where source files have moved to");
  for (const char* flag : {"--branches", "--transactions", "-n", "--min-percent", "--all", "--json"})
    flags.exclude("-i", flag);
  const std::vector<std::string> views{"--by",      "--top-down", "--bottom-up",   "--callers",
                                       "--callees", "--branches", "--transactions"};
  for (size_t i = 0; i < views.size(); ++i) {
    for (size_t j = 0; j < i; ++j) flags.exclude(views[i], views[j]);
  }
  for (const char* view : {"--branches", "--transactions"}) {
    for (const char* flag : {"--total", "--min-percent"}) flags.exclude(view, flag);
  }
}

// Drops the rows that are too light or too many, and returns how many. A tree's row is never heavier than its parent.
template <class Row>
size_t trim_rows(std::vector<Row>& rows, Weight Row::*weight, Weight whole, double least_percent, uint64_t limit) {
  const size_t before = rows.size();
  std::erase_if(rows, [&](const Row& row) { return percent(row.*weight, whole) < least_percent; });
  if (limit == 0 || rows.size() <= limit) return before - rows.size();
  // The heaviest stay, in their order. Among equals the earlier wins, so a row of a tree never loses its parent.
  std::vector<size_t> kept(rows.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater(), [&](size_t row) { return (rows[row].*weight).period; });
  kept.resize(limit);
  std::ranges::sort(kept);
  for (size_t i = 0; i < limit; ++i) std::swap(rows[i], rows[kept[i]]);
  rows.resize(limit);
  return before - rows.size();
}

ReportSection build_section(const Profile& profile, std::span<const TallyRow> tally, std::span<const Key> keys,
                            const ViewOptions& options) {
  ReportSection section;
  for (const TallyRow& row : tally) section.matched += row.weight;
  const bool whole = options.all || options.json || options.least_percent;
  if (keys.empty()) {
    section.tree =
        tree_view(profile, tally, {options.bottom_up || !options.callers.empty(), options.callers + options.callees});
    // Below one function, what is light is measured against that function.
    const bool rooted = !(options.callers + options.callees).empty() && !section.tree.empty() && !options.least_percent;
    section.hidden_rows =
        trim_rows(section.tree, &TreeRow::total, rooted ? section.tree.front().total : section.matched,
                  options.least_percent.value_or(whole ? 0 : kDefaultTreePercent), options.limit);
  } else {
    section.flat = flat_view(profile, tally, keys, options.by_total);
    section.hidden_rows =
        trim_rows(section.flat, options.by_total ? &FlatRow::total : &FlatRow::self, section.matched,
                  options.least_percent.value_or(0), options.limit != 0 || whole ? options.limit : kDefaultRows);
  }
  return section;
}

void require_function(const Profile& profile, const std::string& wanted) {
  std::string similar;
  for (const Function& function : profile.functions()) {
    if (is_function_named(function, wanted)) return;
    if (similar.empty() && function.name.find(wanted) != std::string::npos) similar = function.name;
  }
  throw Error("no function '{}' was sampled{}", wanted,
              similar.empty() ? "" : fmt::format("; did you mean '{}'?", similar));
}

void report_branches(ProfileInput& input, const RowFlags& rows, Output& output) {
  BranchView view(input.profile());
  input.read(&view);
  const std::vector<BranchSection> sections = view.finish();
  if (sections.empty()) fail_for_lack_of(input, "a branch", "record with 'stipple record -b', or with IBS op samples");
  (rows.json ? print_branches_json : print_branches)(rows.page(input, output), sections);
}

void report_transactions(ProfileInput& input, const RowFlags& rows, Output& output) {
  AbortView view(input.profile());
  input.read(&view);
  const std::vector<AbortSection> sections = view.finish();
  if (sections.empty()) fail_for_lack_of(input, "transaction flags", "record with 'stipple record --transaction'");
  (rows.json ? print_aborts_json : print_aborts)(rows.page(input, output), sections);
}

void report_stacks(ProfileInput& input, const ViewOptions& options, Output& output) {
  Report report{.view = options.view()};
  if (report.view == "flat") report.keys = parse_keys(options.key_names);
  Tally tally(needs_threads(report.keys), has_key(report.keys, Key::kCpu));
  input.read_sums(tally);
  const Profile& profile = input.profile();
  if (const std::string root = options.callers + options.callees; !root.empty()) require_function(profile, root);
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    if (tally.rows(EventId{i}).empty()) continue;
    report.sections.push_back(build_section(profile, tally.rows(EventId{i}), report.keys, options));
    report.sections.back().event = EventId{i};
  }
  (options.json ? print_report_json : print_report)({profile, input.totals(), input.format()}, report, output);
}

void browse_stacks(ProfileInput& input, const ViewOptions& options) {
  using View = top::View;
  View first{.keys = parse_keys(options.key_names), .root = options.callers + options.callees};
  if (options.by_total) first.order = View::Order::kTotal;
  if (options.view() != "flat") {
    first.kind = options.bottom_up || !options.callers.empty() ? View::Kind::kCallers : View::Kind::kCallees;
  }
  top::browse(input, std::move(first), options.source_directories);
}

int run_report(Arguments arguments) {
  ProfileInput input;
  ViewOptions options;
  Flags flags("report", "Shows where the time went.",
              "  stipple report\n  stipple report --by thread,module\n  stipple report --callers malloc\n"
              "  stipple report --top-down --focus '^parse' --time 2,5");
  declare_view(flags, options);
  input.declare_inlines(flags);
  input.declare_filters(flags);
  input.declare_files(flags);
  flags.parse(arguments);

  Output output = Output::standard_output();
  if (options.interactive) {
    browse_stacks(input, options);
  } else if (options.branches || options.transactions) {
    const RowFlags rows{options.limit, options.all, options.json};
    (options.branches ? report_branches : report_transactions)(input, rows, output);
  } else {
    report_stacks(input, options, output);
  }
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand report_command{"report", Subcommand::Group::kAnalyse, "Show where the time went", run_report};

}  // namespace stipple
