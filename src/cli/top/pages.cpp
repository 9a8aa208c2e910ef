#include "cli/top/pages.h"

#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>

#include "analysis/function_groups.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/printed_text.h"
#include "ui/verdict_text.h"

namespace stipple::top {
namespace {

constexpr double kLeastTreePercent = 0.1;
constexpr auto kOrderNames = std::to_array<std::string_view>({"self", "total", "name"});

std::vector<Line> printed_lines(const std::function<void(Output&)>& print) { return plain_lines(printed_text(print)); }

void add_rows(Page& page, const Profile& profile, std::span<const Key> keys, const ReportSection& section,
              size_t width) {
  page.lines = printed_lines([&](Output& output) { print_rows(profile, keys, section, output, width); });
  if (page.lines.empty()) return;
  page.columns = page.lines.front().text;
  page.lines.erase(page.lines.begin());
}

// The share in a listing's first column that has one.
double leading_percent(std::string_view line) {
  const std::string_view word = take_word(line);
  double percent = 0;
  if (word.ends_with('%')) std::from_chars(word.data(), word.data() + word.size(), percent);
  return percent;
}

// The root of a running process that has the function on its stack, as the binary may be a container's.
std::string find_root(const Profile& profile, std::span<const TallyRow> rows, FunctionId function) {
  for (const TallyRow& row : rows) {
    bool has_it = false;
    profile.for_each_frame(row.stack, [&](FrameId frame) { has_it = has_it || profile[frame].function == function; });
    if (!has_it) continue;
    std::string root = fmt::format("/proc/{}/root", profile[row.thread].pid);
    if (access(root.c_str(), X_OK) == 0) return root;
  }
  return "";
}

}  // namespace

std::vector<Line> plain_lines(std::string_view text) {
  std::vector<Line> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    lines.push_back({.text = std::string(text.substr(0, end)), .identity = lines.size()});
  }
  return lines;
}

void Snapshot::take_rows(const Profile& profile, const Tally& tally) {
  rows.clear();
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    rows.emplace_back(tally.rows(EventId{i}).begin(), tally.rows(EventId{i}).end());
  }
}

// Two rows of a table are the same if and only if their names are.
std::string Pages::name_of(std::span<const Key> keys, const FlatRow& row) const {
  std::vector<std::string> parts;
  const Thread& thread = profile_[row.thread];
  const Function* function = row.function ? &profile_[*row.function] : nullptr;
  const std::string path = function != nullptr ? profile_[function->module].path : "";
  if (has_key(keys, Key::kFunction)) {
    parts.push_back(function == nullptr ? "[no stack]" : function->name + (path.empty() ? "" : " in " + path));
  } else if (has_key(keys, Key::kModule)) {
    parts.push_back(path.empty() ? "no module" : path);
  }
  if (has_key(keys, Key::kThread)) parts.push_back(fmt::format("thread {} {}", thread.tid, thread.name));
  if (has_key(keys, Key::kProcess)) parts.push_back(fmt::format("process {} {}", thread.pid, thread.process_name));
  if (has_key(keys, Key::kCgroup)) parts.push_back("cgroup " + (thread.cgroup.empty() ? "[unknown]" : thread.cgroup));
  if (has_key(keys, Key::kCpu)) parts.push_back(fmt::format("CPU {}", static_cast<int32_t>(row.cpu)));
  return printable(fmt::format("{}", fmt::join(parts, ", ")));
}

std::vector<TallyRow> Pages::narrowed_rows(const View& view, std::span<const TallyRow> rows) const {
  std::vector<TallyRow> kept(rows.begin(), rows.end());
  for (const Narrowing& narrowing : view.narrowings) {
    const std::string wanted = name_of(narrowing.keys, narrowing.row);
    std::erase_if(kept, [&](const TallyRow& row) {
      FlatRow own{.thread = row.thread, .cpu = row.cpu};
      if (row.stack != StackId::kEmpty) own.function = profile_[profile_[row.stack].frame].function;
      return name_of(narrowing.keys, own) != wanted;
    });
  }
  return kept;
}

void Pages::add_table(Page& page, const View& view, std::span<const TallyRow> rows, ReportSection section,
                      size_t width) const {
  std::vector<std::pair<std::string, FlatRow>> named;
  const std::string filter = absl::AsciiStrToLower(view.filter);
  for (const FlatRow& row : flat_view(profile_, rows, view.keys, view.order == View::Order::kTotal)) {
    std::string name = name_of(view.keys, row);
    if (absl::AsciiStrToLower(name).find(filter) != std::string::npos) named.emplace_back(std::move(name), row);
  }
  if (view.order == View::Order::kName) std::ranges::sort(named, {}, &std::pair<std::string, FlatRow>::first);
  for (const auto& [name, row] : named) section.flat.push_back(row);
  add_rows(page, profile_, view.keys, section, width);
  for (size_t i = 0; i < named.size(); ++i) {
    auto& [name, row] = named[i];
    Line& line = page.lines.at(i);
    line.identity = std::hash<std::string>()(name);
    line.name = std::move(name);
    line.row = row;
    line.percent = percent(view.order == View::Order::kTotal ? row.total : row.self, section.matched);
  }
  page.subject = fmt::format("Sorted by {}", kOrderNames[static_cast<size_t>(view.order)]);
  if (!view.filter.empty()) page.subject += fmt::format(", matching '{}'", printable(view.filter));
}

void Pages::add_tree(Page& page, const View& view, std::span<const TallyRow> rows, ReportSection section,
                     size_t width) const {
  const bool inverted = view.kind == View::Kind::kCallers;
  section.tree = tree_view(profile_, rows, {inverted, view.root});
  const Weight whole = view.root.empty() || section.tree.empty() ? section.matched : section.tree.front().total;
  const size_t hidden =
      std::erase_if(section.tree, [&](const TreeRow& row) { return percent(row.total, whole) < kLeastTreePercent; });
  add_rows(page, profile_, {}, section, width);
  std::vector<std::optional<FunctionId>> path;
  for (size_t i = 0; i < section.tree.size(); ++i) {
    const TreeRow& row = section.tree[i];
    path.resize(row.depth);
    path.push_back(row.function);
    Line& line = page.lines.at(i);
    line.row = {.function = row.function};
    line.name = name_of(std::array{Key::kFunction}, *line.row);
    line.identity = absl::Hash<decltype(path)>()(path);
    line.percent = percent(row.self, section.matched);
  }
  if (hidden > 0) page.lines.push_back({fmt::format("and {} below {}%", count_of(hidden, "row"), kLeastTreePercent)});
  page.subject = view.root.empty() ? (inverted ? "Bottom-up tree" : "Top-down tree")
                                   : (inverted ? "Callers of " : "Callees of ") + printable(view.root);
}

void Pages::add_annotation(Page& page, const View& view, const Snapshot& snapshot, std::span<const TallyRow> rows,
                           const ReportSection& section) {
  page.subject = "Code of " + printable(profile_[view.function].name);
  const bool detailed = snapshot.details != nullptr && view.narrowings.empty();
  code_tally_ = detailed ? *snapshot.details : CodeTally();
  Totals totals;
  if (!detailed) totals.pass_to(code_tally_);
  for (const TallyRow& row : rows) {
    totals.add({.period = row.weight.period, .count = row.weight.samples, .stack = row.stack, .event = section.event});
  }
  const std::vector<FunctionId> groups = group_by_name(profile_);
  std::vector<FunctionId> functions;
  for (const FunctionCost& cost : rank_functions(profile_, code_tally_.rows(section.event))) {
    if (groups[index_of(cost.function)] == groups[index_of(view.function)]) functions.push_back(cost.function);
  }
  // An inlined function's code is in the functions that hold its copies.
  const auto is_wanted = [&](const Function& function) { return function.name == profile_[view.function].name; };
  for (const FunctionId holder : rank_holders(profile_, code_tally_.rows(section.event), is_wanted)) {
    if (std::ranges::count(functions, holder) == 0) functions.push_back(holder);
  }
  if (functions.empty()) return;

  const std::string root = snapshot.is_live ? find_root(profile_, rows, functions.front()) : "";
  if (!annotator_ || (!root.empty() && root != annotators_root_)) {
    Annotator::Options options = options_;
    if (!root.empty()) options.binaries.debug_directories.push_back(annotators_root_ = root);
    annotator_.emplace(profile_, code_tally_, options);
  }
  const AnnotationPage listing{
      .sections = {{section.event, section.matched, annotator_->annotate(functions, {&section.event, 1})}}};
  page.lines = printed_lines([&](Output& output) { print_annotations({profile_, totals}, listing, output); });
  // The count of samples and the verdict have places of their own here.
  const auto is_verdict = [](const Line& line) { return line.text.starts_with("Verdict: "); };
  page.lines.erase(std::ranges::find_if(page.lines, is_verdict), page.lines.end());
  page.lines.erase(page.lines.begin());
  for (Line& line : page.lines) line.percent = leading_percent(line.text);
}

Page Pages::lay_out(const View& view, const Snapshot& snapshot, EventId event, size_t width) {
  if (view.kind == View::Kind::kVerdict) {
    return {.subject = "The verdict on the whole recording",
            .lines = plain_lines(verdict_text(snapshot.verdict, width))};
  }
  if (index_of(event) >= snapshot.rows.size()) return {};
  const std::vector<TallyRow> rows = narrowed_rows(view, snapshot.rows[index_of(event)]);
  ReportSection section{.event = event};
  for (const TallyRow& row : rows) section.matched += row.weight;
  Page page{.samples = describe_event(profile_[event], section.matched)};
  for (const Narrowing& narrowing : view.narrowings) page.samples += " in " + name_of(narrowing.keys, narrowing.row);
  if (view.kind == View::Kind::kTable) {
    add_table(page, view, rows, section, width);
  } else if (view.kind == View::Kind::kAnnotation) {
    add_annotation(page, view, snapshot, rows, section);
  } else {
    add_tree(page, view, rows, section, width);
  }
  return page;
}

}  // namespace stipple::top
