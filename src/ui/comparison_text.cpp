#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/text.h"
#include "ui/comparison_page.h"
#include "ui/event_words.h"
#include "ui/table.h"
#include "ui/terminal.h"

namespace stipple {
namespace {

// Shown when nothing has changed, so that the reader sees how much could have.
constexpr size_t kQuietRows = 5;

// Spells all numbers of one event in one unit.
class Scale {
 public:
  Scale(const EventComparison& compared, bool shares) {
    if (shares) {
      *this = {100, 2, "%", " pt"};
    } else if (compared.event.is_time()) {
      const bool is_long = std::max(compared.whole.before, compared.whole.after) >= 100.0 * kSecond;
      *this = is_long ? Scale{1.0 / kSecond, 2, " s", " s"} : Scale{1.0 / kMillisecond, 0, " ms", " ms"};
    }
  }

  std::string amount(double value) const { return value == 0 ? "-" : number(value) + unit_; }
  std::string change(double value) const { return with_sign(value) + change_unit_; }
  std::string interval(const Change& of) const {
    return fmt::format("{} to {}", with_sign(of.low), with_sign(of.high));
  }

 private:
  Scale(double factor, int decimals, const char* unit, const char* change_unit)
      : factor_(factor), decimals_(decimals), unit_(unit), change_unit_(change_unit) {}

  std::string number(double value) const {
    std::string text = fmt::format("{:.{}f}", value * factor_, decimals_);
    for (size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) text.insert(end - 3, 1, ',');
    return text;
  }
  std::string with_sign(double value) const {
    const std::string text = number(std::abs(value));
    return text == number(0) ? "0" : fmt::format("{}{}", value < 0 ? '-' : '+', text);
  }

  double factor_ = 1;
  int decimals_ = 0;
  const char* unit_ = "";
  const char* change_unit_ = "";
};

std::string relative(const Change& change) {
  if (change.before == 0 || change.after == 0) return change.size() == 0 ? "" : change.before == 0 ? "new" : "gone";
  return fmt::format("{:+.1f}%", 100 * change.size() / change.before);
}

std::string heading(const ComparisonPage& page, const EventComparison& compared, const Scale& scale) {
  const bool single = page.old_files.size() + page.new_files.size() == 2;
  const std::string counts =
      fmt::format("{} and {}", with_commas(compared.old_samples), count_of(compared.new_samples, "sample"));
  const bool is_named = has_own_name(compared.event);
  const std::string title = (is_named ? printable(compared.event.name) + ", from " : "From ") + counts;
  if (page.shares) return "Shares of " + (is_named ? title : counts) + ".";
  const Change& whole = compared.whole;
  return fmt::format("{}: {} to {}{} ({}), {} the {:.0f}% {}.{}", title, scale.amount(whole.before),
                     scale.amount(whole.after), single ? "" : " a run", relative(whole),
                     whole.real() ? "beyond" : "within", 100 * compared.drift,
                     single ? "allowed for noise" : "that the runs' spread allows",
                     whole.real() ? " If the runs did different amounts of work, use --shares." : "");
}

// One table, for self or for total.
void print_changes(const ComparisonPage& page, std::vector<const FunctionChange*> rows, Change FunctionChange::*which,
                   const Scale& scale, Output& output) {
  const size_t width = terminal_width(output.descriptor());
  std::ranges::stable_sort(rows, std::greater(), [&](const FunctionChange* row) {
    return std::pair((row->*which).real(), std::abs((row->*which).size()));
  });
  const size_t hidden = page.limit != 0 && rows.size() > page.limit ? rows.size() - page.limit : 0;
  rows.resize(rows.size() - hidden);
  if (rows.empty()) return;
  Table table({{which == &FunctionChange::self ? "Old self" : "Old total", true},
               {"New", true},
               {"Change", true},
               {"", true},
               {"Interval", true},
               {"", true},
               {"Module"},
               {"Function"}});
  for (const FunctionChange* row : rows) {
    const Change& change = row->*which;
    const char* finding = change.low > 0 ? "more" : change.high < 0 ? "less" : "noise";
    table.add({scale.amount(change.before), scale.amount(change.after), scale.change(change.size()), relative(change),
               scale.interval(change), finding, row->function.module, row->function.name});
  }
  table.print(output, width);
  if (hidden > 0) output.write(wrap("", fmt::format("and {}; --all shows them", count_of(hidden, "more row")), width));
  output.write("\n");
}

void print_event(const ComparisonPage& page, const EventComparison& compared, Output& output) {
  const size_t width = terminal_width(output.descriptor());
  const Scale scale(compared, page.shares);
  const auto changed = static_cast<uint64_t>(std::ranges::count_if(compared.functions, &FunctionChange::real));
  output.write(wrap("", heading(page, compared, scale), width));
  output.print("{}\n", wrap("",
                            fmt::format("{} of {} changed beyond the noise, at {:.0f}% confidence for all together.",
                                        changed == 0 ? "None" : with_commas(changed),
                                        count_of(compared.functions.size(), "function"), 100 * (1 - kFalseAlarmRisk)),
                            width));
  std::vector<const FunctionChange*> by_self;
  std::vector<const FunctionChange*> by_total;
  for (const FunctionChange& row : compared.functions) {
    const bool example = changed == 0 && by_self.size() < kQuietRows;
    const bool has_self = row.self.before > 0 || row.self.after > 0;
    if (has_self && (page.all || example || row.self.real())) by_self.push_back(&row);
    // A function that calls nothing would only repeat its row.
    const bool calls = row.total.before != row.self.before || row.total.after != row.self.after;
    if (page.all || (row.total.real() && (calls || !row.self.real()))) by_total.push_back(&row);
  }
  print_changes(page, std::move(by_self), &FunctionChange::self, scale, output);
  print_changes(page, std::move(by_total), &FunctionChange::total, scale, output);
}

// In brief, as there may be many files.
void print_verdicts(const ComparisonPage& page, Output& output, size_t width) {
  Grade worst = Grade::kGood;
  std::string lines;
  std::set<std::string> notes;
  for (const auto* files : {&page.old_files, &page.new_files}) {
    for (const auto& [path, summary] : *files) {
      const Verdict verdict = judge(summary.profile.quality, summary.totals.samples());
      worst = std::max(worst, verdict.grade);
      for (const Finding& finding : verdict.findings) {
        if (finding.grade == Grade::kGood) continue;
        lines +=
            wrap(fmt::format("  {:9}", finding.topic), fmt::format("{}: {}", printable(path), finding.summary), width);
      }
      notes.insert(verdict.notes.begin(), verdict.notes.end());
    }
  }
  for (const std::string& note : notes) lines += wrap("  note     ", printable(note), width);
  output.print("Verdict: {}{}\n{}", grade_name(worst), worst == Grade::kGood ? "" : "; 'stipple info' says why", lines);
}

}  // namespace

void print_comparison(const ComparisonPage& page, Output& output) {
  const size_t width = terminal_width(output.descriptor());
  for (const EventComparison& compared : page.comparison.events) print_event(page, compared, output);
  for (const std::string& note : page.comparison.notes) output.write(wrap("", printable(note), width));
  if (page.old_files.size() + page.new_files.size() == 2) {
    output.write(wrap("", "One run a side cannot show how much runs vary; --base and --new take several.", width));
  }
  print_verdicts(page, output, width);
}

}  // namespace stipple
