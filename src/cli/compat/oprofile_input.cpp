#include "cli/compat/oprofile_input.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/filter.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/compat/shortfalls.h"
#include "cli/units.h"

namespace stipple::compat {
namespace {

using oprofile::Context;

// Names what sets a column apart from the others.
std::string title_of(const Context& context, const std::vector<Column>& columns) {
  std::string title;
  const auto add = [&](std::string_view tag, auto Context::*field, auto all) {
    if (std::ranges::all_of(columns, [&](const Column& other) { return other.context.*field == context.*field; }))
      return;
    title += context.*field == all ? fmt::format(" {}:all", tag) : fmt::format(" {}:{}", tag, context.*field);
  };
  add("unitmask", &Context::unit_mask, UINT64_MAX);
  add("tgid", &Context::pid, kUnknownId);
  add("tid", &Context::tid, kUnknownId);
  add("cpu", &Context::cpu, kUnknownCpu);
  const bool is_one_event = columns.front().context.event == columns.back().context.event;
  return is_one_event && !title.empty() ? title.substr(1)
                                        : fmt::format("{}:{}{}", context.event, context.period, title);
}

bool is_among(std::span<const std::string> patterns, const Function& function) {
  return matches_any(patterns, function.name) ||
         matches_any(patterns, function.name.substr(0, function.name.find('(')));
}

// A name that no symbol has stands for the compiler's clones of that function, which are added to `patterns`. Returns
// those that stand for nothing.
std::set<std::string> add_clones(std::vector<std::string>& patterns, const Sessions& sessions) {
  if (patterns.empty()) return {};
  std::set<const Function*> symbols;
  for (const PlaceCount& counted : sessions.counts) symbols.insert(&sessions.profile.function_of(counted.place.frame));
  std::set<std::string> unmatched;
  for (const std::string& name : std::vector(patterns)) {
    if (std::ranges::any_of(symbols, [&](const Function* symbol) { return is_among({&name, 1}, *symbol); })) continue;
    const size_t before = patterns.size();
    for (const Function* symbol : symbols) {
      if (is_function_named(*symbol, name)) patterns.push_back(symbol->name);
    }
    if (patterns.size() == before) unmatched.insert(name);
  }
  return unmatched;
}

}  // namespace

std::string oprofile_percent(uint64_t part, uint64_t whole) {
  if (part == 0 || whole == 0) return "      0";
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return percent <= 0.001 ? fmt::format("{:.1e}", percent) : fmt::format("{:7.4f}", percent).substr(0, 7);
}

void OprofileInput::declare(Flags& flags) {
  const auto threshold = [this](std::string_view text) {
    choice_.threshold = parse_percent(text, "--threshold");
    if (choice_.threshold > 100) throw UsageError("--threshold takes a percentage, not '{}'", text);
  };
  const auto demangle = [this](const std::string& style) {
    if (style != "normal" && style != "none")
      throw UsageError("--demangle {} is not supported; normal and none are", style);
    choice_.demangles = style == "normal";
  };
  flags.group("Which samples (other words select too: IMAGE, or TAG:VALUE as in event:NAME)");
  flags.text("--session-dir", "DIR", choice_.directory, "Default: oprofile_data, or else /var/lib/oprofile");
  flags.option("-t,--threshold", "PERCENT", threshold, "Leave out entries below this share");
  flags.list("-i,--include-symbols", "NAME", choice_.included, "Only these symbols");
  flags.list("-e,--exclude-symbols", "NAME", choice_.excluded, "Not these symbols");
  flags.flag("-x,--exclude-dependent", choice_.only_programs, "Only programs' own code, no library or kernel");
  flags.list("-m,--merge", "WHAT", choice_.merged, "Add up over lib, cpu, tid, tgid, unitmask or all");
  flags.group("Names");
  flags.list("-p,--image-path", "DIR", choice_.options.debug_directories, "Where else binaries are");
  flags.text("-R,--root", "DIR", choice_.options.sysroot, "A copy of the recorded machine's files");
  flags.text("--kallsyms", "FILE", choice_.options.kallsyms, "A copy of the recorded machine's /proc/kallsyms");
  flags.option("-D,--demangle", "normal|none", demangle, "How to print C++ names; only opreport takes none");
}

void OprofileInput::parse(Flags& flags, Arguments arguments) {
  declare(flags);
  std::vector<std::string> rest;
  std::vector<std::string> words;
  flags.command(rest, "[IMAGE|TAG:VALUE...]");
  // Parsing stops at each selector, and goes on behind it.
  for (flags.parse(arguments); !rest.empty(); flags.parse(std::vector(rest.begin() + 1, rest.end()))) {
    words.push_back(rest.front());
  }
  take_selectors(words);
  for (const std::string& what : choice_.merged) {
    if (std::ranges::count(split("lib cpu tid tgid unitmask all", ' '), what) == 0) {
      throw UsageError("--merge takes lib, cpu, tid, tgid, unitmask or all, not '{}'", what);
    }
  }
}

void OprofileInput::take_selectors(const std::vector<std::string>& words) {
  std::string braces;
  Selectors second;
  for (const std::string& word : words) {
    if (word == "{" || word == "}") {
      braces += word;
      continue;
    }
    if (braces != "{}{") choice_.selectors.add(word);
    if (braces != "{") second.add(word);
  }
  if (braces.empty()) return;
  if (braces != "{}" && braces != "{}{}") throw UsageError("a difference is written as {{ FIRST }} {{ SECOND }}");
  second_ = second;
}

OprofileInput OprofileInput::second() const {
  OprofileInput other;
  other.choice_ = choice_;
  other.choice_.selectors = second_.value_or(choice_.selectors);
  return other;
}

std::vector<std::string> OprofileInput::find_sessions() const {
  const Selectors& selectors = choice_.selectors;
  const std::string archive = selectors.values("archive").empty() ? "" : selectors.values("archive").back() + "/";
  std::string samples = archive + (choice_.directory.empty() ? kOperfDirectory : choice_.directory) + "/samples/";
  const std::string fallback = archive + "/var/lib/oprofile/samples/";
  if (access(samples.c_str(), F_OK) != 0 && choice_.directory.empty() && access(fallback.c_str(), F_OK) == 0) {
    samples = fallback;
  }
  std::vector<std::string> names(selectors.values("session").begin(), selectors.values("session").end());
  if (names.empty()) names.emplace_back("current");
  std::vector<std::string> sessions;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (matches_any(selectors.values("session-exclude"), name)) continue;
    sessions.push_back(name.starts_with('/') || name.starts_with("./") ? name : samples + name);
    if (access(sessions.back().c_str(), R_OK) == 0) continue;
    throw Error("cannot read {}: {}; run 'operf COMMAND' first, or give --session-dir", sessions.back(),
                describe_errno());
  }
  return sessions;
}

bool OprofileInput::merges(std::string_view what) const {
  return std::ranges::any_of(choice_.merged, [&](const std::string& given) { return given == what || given == "all"; });
}

Context OprofileInput::column_of(Context context) const {
  context.program.clear();
  if (merges("unitmask")) context.unit_mask = 0;
  if (merges("tgid")) context.pid = kUnknownId;
  if (merges("tid") || merges("tgid")) context.tid = kUnknownId;
  if (merges("cpu")) context.cpu = kUnknownCpu;
  // Runs that sampled at a frequency differ in their mean period, which is no reason to keep them apart.
  context.period = 0;
  return context;
}

bool OprofileInput::shows_symbol(const Function& function) const {
  return (choice_.included.empty() || is_among(choice_.included, function)) && !is_among(choice_.excluded, function);
}

void OprofileInput::make_rows() {
  std::map<std::pair<const Context*, const std::string*>, bool> selected;
  std::map<const Context*, uint32_t> numbers;
  for (const PlaceCount& counted : sessions_.counts) {
    const Context& context = *counted.context;
    const std::string& image = *counted.place.image;
    const auto [entry, is_new] = selected.try_emplace({&context, &image});
    if (is_new) {
      entry->second = choice_.selectors.selects(context, image) && (!choice_.only_programs || image == context.program);
    }
    if (!entry->second || (!counted.caller && !shows_symbol(profile().function_of(counted.place.frame)))) continue;
    numbers.try_emplace(&context);
    rows_.push_back({merges("lib") ? &image : &context.program, 0, &counted});
  }
  std::map<Context, std::vector<const Context*>> members;
  for (const auto& [context, number] : numbers) members[column_of(*context)].push_back(context);
  for (const auto& [column, contexts] : members) {
    for (const Context* context : contexts) numbers[context] = static_cast<uint32_t>(columns_.size());
    columns_.push_back({column});
    columns_.back().context.period = contexts.front()->period;
  }
  for (Row& row : rows_) row.column = numbers[row.counted->context];
  for (Column& column : columns_) column.title = title_of(column.context, columns_);
}

void OprofileInput::read_rows(bool with_calls) {
  const Selectors& selectors = choice_.selectors;
  if (choice_.options.sysroot.empty() && !selectors.values("archive").empty()) {
    choice_.options.sysroot = selectors.values("archive").back();
  }
  const Separation separation{!selectors.values("tid").empty() || !selectors.values("tgid").empty(),
                              !selectors.values("cpu").empty()};
  for (const std::string& session : find_sessions()) {
    try {
      sessions_.read(session, {choice_.options, separation, with_calls});
    } catch (const FormatError& error) {
      throw Error("cannot read {}: {}", session, error.what());
    }
  }
  tell_shortfalls(profile().quality);
  if (sessions_.counts.empty()) throw Error("the session has no samples");
  const std::set<std::string> unmatched = add_clones(choice_.included, sessions_);
  add_clones(choice_.excluded, sessions_);
  make_rows();
  if (!rows_.empty()) return;
  throw Error("no samples are selected{}",
              unmatched.empty() ? "" : ": no sampled symbol matches " + some_of(unmatched));
}

void OprofileInput::read(SampleSink& sink) {
  if (is_difference()) throw UsageError("only opreport shows a difference");
  if (!demangles()) throw UsageError("--demangle none is supported only by opreport");
  read_rows(false);
  Profile& tables = sessions_.profile;
  for (const Column& column : columns_) tables.append(Event{column.title});
  for (const auto& [program, column, counted] : rows_) {
    const std::string name(file_name(*program));
    const Context& context = *counted->context;
    sink.add({.period = counted->count * std::max<uint64_t>(context.period, 1),
              .count = counted->count,
              .stack = counted->place.stack,
              .thread = tables.intern(Thread{context.pid, context.tid, name, name}),
              .event = EventId{column},
              .cpu = context.cpu});
  }
}

std::vector<std::string> OprofileInput::header() const {
  const auto fact = [&](const std::string& key, std::string_view otherwise) {
    return printable(profile().origin.fact(key).empty() ? otherwise : profile().origin.fact(key));
  };
  std::vector<std::string> lines{fmt::format("CPU: {}, speed {} MHz (estimated)",
                                             fact("cpu", fact("architecture", "unknown")), fact("cpu MHz", "0"))};
  std::vector<std::string> places;
  for (const auto& [context, title] : columns_) {
    std::string line = context.event == "TIMER" && context.period == 0
                           ? "Profiling through timer interrupt"
                           : fmt::format("Counted {0} events ({0}) with a unit mask of {1:#04x} ({2}) count {3}",
                                         printable(context.event), context.unit_mask,
                                         context.unit_mask == 0 ? "No unit mask" : "unit mask", context.period);
    if (line != lines.back()) lines.push_back(std::move(line));
    if (context.tid != kUnknownId) {
      places.push_back(fmt::format("Processes with a thread ID of {}", context.tid));
    } else if (context.pid != kUnknownId) {
      places.push_back(fmt::format("Processes with a thread group ID of {}", context.pid));
    }
    if (context.cpu != kUnknownCpu) places.push_back(fmt::format("Samples on CPU {}", context.cpu));
  }
  lines.insert(lines.end(), places.begin(), places.end());
  return lines;
}

}  // namespace stipple::compat
