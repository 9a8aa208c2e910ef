#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/annotator.h"
#include "cli/command.h"
#include "cli/profile_input.h"

namespace stipple {
namespace {

constexpr uint64_t kDefaultFunctions = 3;

struct Request {
  ProfileInput input;
  Annotator::Options options;
  std::string function;
  bool source = false;
  bool assembly = false;
  uint64_t limit = 0;
  bool all = false;
  bool json = false;
};

void parse(Arguments arguments, Request& request) {
  const auto syntax = [&](const std::string& name) { request.options.syntax = parse_syntax(name); };
  Flags flags("annotate", "Shows where the time went inside a function, by source line and by instruction.",
              "  stipple annotate\n  stipple annotate parse_header\n"
              "  stipple annotate --source --source-dir ~/src/server parse_header perf.data");
  flags.positional("FUNCTION", request.function, "As 'stipple report' names it (default: the hottest)");
  flags.flag("-s,--source", request.source, "The source lines");
  flags.flag("-a,--assembly", request.assembly, "The instructions (default: both)");
  flags.each("--source-dir", "DIR", request.options.source_directories, "Where source files have moved to");
  flags.option("-M,--syntax", "att|intel", syntax, "The syntax of x86 (default: att)");
  flags.count("-n,--limit", "FUNCTIONS", request.limit,
              fmt::format("At most so many functions (default: {}, or all of the name)", kDefaultFunctions));
  flags.flag("--all", request.all, "Also the parts of long functions that have no samples");
  flags.flag("--json", request.json, "Print JSON, with every line and instruction");
  request.input.add_inlines();
  request.input.declare_filters(flags);
  request.input.declare_file(flags);
  flags.parse(arguments);
}

bool is_like_a_path(const std::string& word) { return word.find_first_of("./") != std::string::npos; }

// As a path or as a pattern.
bool names_files(const std::string& word) {
  return access(word.c_str(), F_OK) == 0 || find_profiles({word}).front().path != word;
}

// A program is often named like one of its functions, so a plain word is never taken for a file.
bool names_a_profile(const std::string& word) {
  return word == "-" || ((is_like_a_path(word) || word == "oprofile_data") && names_files(word));
}

// For the error about a lone word that was taken for a function, but may have been meant as the profile.
std::string other_reading(const std::string& word) {
  if (is_like_a_path(word)) return fmt::format("; nor is there a file {}", word);
  return names_files(word) ? fmt::format("; if you mean a profile of that name, write ./{}", word) : "";
}

[[noreturn]] void refuse_function(const Profile& profile, const std::string& wanted, bool is_alone) {
  std::string hint;
  for (const Function& function : profile.functions()) {
    if (is_function_named(function, wanted)) {
      throw Error("'{}' has no samples that match the filters", wanted);
    }
    if (hint.empty() && function.name.find(wanted) != std::string::npos) {
      hint = fmt::format("; did you mean '{}'?", function.name);
    }
  }
  throw Error("no function '{}' was sampled{}{}", wanted, is_alone ? other_reading(wanted) : "", hint);
}

std::vector<FunctionId> choose_functions(const Request& request, std::span<const StackCost> rows) {
  const Profile& profile = request.input.profile();
  std::vector<FunctionId> chosen;
  for (const FunctionCost& cost : rank_functions(profile, rows)) {
    const bool wanted =
        request.function.empty() ? cost.self.samples > 0 : is_function_named(profile[cost.function], request.function);
    if (wanted) chosen.push_back(cost.function);
  }
  if (request.function.empty()) return chosen;
  // An inlined function's code is in the functions that hold its copies.
  const auto is_wanted = [&](const Function& function) { return is_function_named(function, request.function); };
  for (const FunctionId holder : rank_holders(profile, rows, is_wanted)) {
    if (std::ranges::count(chosen, holder) == 0) chosen.push_back(holder);
  }
  return chosen;
}

int run_annotate(Arguments arguments) {
  auto request = std::make_unique<Request>();
  parse(arguments, *request);
  if (names_a_profile(request->function)) {
    std::vector<std::string> with_no_function{""};
    with_no_function.insert(with_no_function.end(), arguments.begin(), arguments.end());
    request = std::make_unique<Request>();
    parse(with_no_function, *request);
  }
  const bool is_alone = !request->function.empty() && request->input.path() == kDefaultProfile &&
                        std::ranges::count(arguments, kDefaultProfile) == 0;
  if (is_alone && access(kDefaultProfile, F_OK) != 0) {
    if (const std::string other = other_reading(request->function); !other.empty()) {
      throw Error("there is no {} here in which to look for a function '{}'{}", kDefaultProfile, request->function,
                  other);
    }
  }
  AnnotationPage page{request->source || !request->assembly, request->assembly || !request->source, request->all};
  request->options.code = request->input.code();
  request->options.source = page.source;

  const Profile& profile = request->input.profile();
  CodeTally tally;
  Annotator annotator(profile, tally, request->options);
  request->input.read(&tally);
  const uint64_t limit = request->limit != 0         ? request->limit
                         : request->function.empty() ? kDefaultFunctions
                                                     : SIZE_MAX;
  for (uint32_t i = 0; i < profile.events().size(); ++i) {
    const EventId event{i};
    std::vector<FunctionId> functions = choose_functions(*request, tally.rows(event));
    if (tally.rows(event).empty() || (functions.empty() && !request->function.empty())) continue;
    AnnotationSection& section = page.sections.emplace_back();
    section.event = event;
    for (const StackCost& row : tally.rows(event)) section.matched += row.cost.self;
    section.hidden_functions = functions.size() - std::min<uint64_t>(functions.size(), limit);
    functions.resize(functions.size() - section.hidden_functions);
    section.functions = annotator.annotate(functions, {&event, 1});
    for (AnnotatedFunction& function : section.functions) {
      if (request->function.empty() || is_function_named(profile[function.function], request->function)) continue;
      function.code.notes.push_back(fmt::format("'{}' was inlined here.", request->function));
    }
  }
  if (page.sections.empty() && !request->function.empty()) refuse_function(profile, request->function, is_alone);

  Output output = Output::standard_output();
  const Summary summary{profile, request->input.totals(), request->input.format()};
  (request->json ? print_annotations_json : print_annotations)(summary, page, output);
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand annotate_command{"annotate", Subcommand::Group::kAnalyse,
                                         "Show the hot lines and instructions of a function", run_annotate};

}  // namespace stipple
