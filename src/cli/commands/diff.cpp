#include <algorithm>
#include <deque>

#include "base/error.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "cli/units.h"
#include "ui/comparison_page.h"
#include "ui/status_line.h"

namespace stipple {
namespace {

constexpr int kRegression = 3;
constexpr uint64_t kDefaultRows = 20;

struct Request {
  std::vector<std::string> old_files;
  std::vector<std::string> new_files;
  ChangeOptions options;
  std::optional<double> fail_above;
  uint64_t limit = 0;
  bool all = false;
  bool json = false;
};

// Turns "--base A B" into "--base A --base B", as a flag takes one value.
std::vector<std::string> repeat_sides(Arguments arguments) {
  std::vector<std::string> words;
  std::string side;
  for (const std::string& word : arguments) {
    if (word.starts_with('-') && word != "-") {
      const std::string flag = word.substr(0, word.find('='));
      side = flag == "--base" || flag == "--new" ? flag : "";
    } else if (!side.empty() && words.back() != side) {
      words.push_back(side);
    }
    words.push_back(word);
  }
  return words;
}

// Every flag applies to every profile, so the arguments are parsed again for each `input`.
Request parse(Arguments arguments, ProfileInput& input, const std::string& path) {
  Request request;
  std::string old_file;
  std::string new_file;
  const auto fail_above = [&](const std::string& text) { request.fail_above = parse_percent(text, "--fail-above"); };
  const auto drift = [&](const std::string& text) { request.options.drift = parse_percent(text, "--drift") / 100; };
  Flags flags("diff", "Shows which functions changed between profiles, and tells change from noise.",
              "  stipple diff before.stipple after.stipple\n  stipple diff --shares monday.stipple friday.stipple\n"
              "  stipple diff --fail-above 2 --base main-*.stipple --new branch-*.stipple");
  flags.positional("OLD", old_file, "The profile from before the change");
  flags.positional("NEW", new_file, "The one from after it");
  flags.each("--base", "FILE...", request.old_files, "Several runs from before, in place of OLD");
  flags.each("--new", "FILE...", request.new_files, "Several runs from after, in place of NEW");
  flags.flag("--shares", request.options.shares, "Compare shares, for runs that did different amounts of work");
  flags.option("--fail-above", "PERCENT", fail_above,
               "Exit with 3 if a real growth is over this much of the old whole");
  flags.option("--drift", "PERCENT", drift,
               fmt::format("How much the machine's speed may differ between two single runs (default: {:.0f})",
                           100 * request.options.drift));
  flags.count("-n,--limit", "ROWS", request.limit, fmt::format("At most so many rows (default: {})", kDefaultRows));
  flags.flag("--all", request.all, "Every function, changed or not");
  flags.flag("--json", request.json, "Print JSON, with every function");
  input.drop_inlines();
  input.declare_filters(flags);
  input.declare_file(flags, path);
  flags.parse(repeat_sides(arguments));

  const bool by_flags = !request.old_files.empty() || !request.new_files.empty();
  if (by_flags ? request.old_files.empty() || request.new_files.empty() || !old_file.empty() : new_file.empty()) {
    throw UsageError("name the profiles as OLD NEW, or as --base FILE... --new FILE...");
  }
  if (!by_flags) {
    request.old_files = {old_file};
    request.new_files = {new_file};
  }
  return request;
}

void check_files(const Request& request) {
  if (std::ranges::count(request.old_files, "-") + std::ranges::count(request.new_files, "-") > 1) {
    throw UsageError("standard input holds only one profile");
  }
  for (const auto* files : {&request.old_files, &request.new_files}) {
    for (const std::string& file : *files) {
      if (file.empty()) throw UsageError("the name of a profile is empty");
      if (std::ranges::count(*files, file) > 1) {
        throw UsageError("{} is given twice, which would hide the spread between runs", file);
      }
    }
  }
}

struct Run {
  ProfileInput input;
  RunTally tally;
};

// The largest growth that fails, as a sentence; empty if there is none.
std::string regression_in(const Comparison& comparison, double percent, bool shares) {
  for (const EventComparison& compared : comparison.events) {
    if (!compared.has_regression(percent)) continue;
    std::pair<std::string_view, const Change*> worst{"the whole", &compared.whole};
    double largest = 0;
    for (const FunctionChange& row : compared.functions) {
      for (const Change* change : {&row.self, &row.total}) {
        // Self counts double, since it names the culprit and not its callers.
        const double blame = change->size() * (change == &row.self ? 2 : 1);
        if (!compared.regressed(*change, percent) || blame <= largest) continue;
        largest = blame;
        worst = {row.function.name, change};
      }
    }
    return fmt::format("regression: {} grew by {:.1f}{} {}, and --fail-above is {}", worst.first,
                       compared.impact(*worst.second), shares ? " points of" : "% of the old", compared.event.name,
                       percent);
  }
  return "";
}

int run_diff(Arguments arguments) {
  ProfileInput unread;
  const Request request = parse(arguments, unread, "");
  check_files(request);
  ComparisonPage page{.shares = request.options.shares,
                      .fail_above = request.fail_above,
                      .limit = request.limit != 0 || request.all ? request.limit : kDefaultRows,
                      .all = request.all};
  std::deque<Run> runs;
  const auto read = [&](const std::vector<std::string>& paths, std::vector<ComparedFile>& files) {
    StatusLine status(true);
    std::vector<ComparedRun> side;
    for (const std::string& path : paths) {
      Run& run = runs.emplace_back();
      status.show(fmt::format("reading {} of {}", runs.size(), request.old_files.size() + request.new_files.size()));
      parse(arguments, run.input, path);
      run.input.read(&run.tally);
      if (run.input.matched() == 0 && run.input.totals().samples() > 0) {
        throw Error("no sample of {} passes the filters", path);
      }
      // The sum of six runs against that of three would hide a doubling.
      if (const std::string_view merged = run.input.profile().origin.fact("files"); !merged.empty() && merged != "1") {
        status.show("");
        tell_user(fmt::format("{} is {} files added up as one run; --base and --new take runs by their own names.",
                              path, merged));
      }
      side.push_back({path, &run.input.profile(), &run.tally});
      files.push_back({path, {run.input.profile(), run.input.totals(), run.input.format()}});
    }
    return side;
  };
  const std::vector<ComparedRun> old_runs = read(request.old_files, page.old_files);
  const std::vector<ComparedRun> new_runs = read(request.new_files, page.new_files);
  page.comparison = compare(old_runs, new_runs, request.options);

  Output output = Output::standard_output();
  (request.json ? print_comparison_json : print_comparison)(page, output);
  output.flush();
  const std::string regression =
      request.fail_above ? regression_in(page.comparison, *request.fail_above, page.shares) : "";
  if (regression.empty()) return 0;
  tell_user(regression);
  return kRegression;
}

}  // namespace

extern const Subcommand diff_command{"diff", Subcommand::Group::kAnalyse,
                                     "Compare profiles, and tell change from noise", run_diff};

}  // namespace stipple
