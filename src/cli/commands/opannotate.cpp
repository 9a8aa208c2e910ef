#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/guarded_files.h"
#include "base/text.h"
#include "cli/annotator.h"
#include "cli/command.h"
#include "cli/compat/annotated_files.h"
#include "cli/compat/oprofile_input.h"

namespace stipple {
namespace {

namespace fs = std::filesystem;
using compat::AnnotatedFile;
using compat::AnnotatedText;
using compat::ColumnCounts;

struct Request {
  compat::OprofileInput input;
  Annotator::Options options{.source = false};
  bool assembly = false;
  std::string output_directory;
  std::vector<std::string> included_files;
  std::vector<std::string> excluded_files;
  std::vector<std::string> objdump_parameters;
};

// No objdump runs, so only what has a counterpart here is taken.
X86Syntax syntax_from(const std::vector<std::string>& parameters) {
  X86Syntax syntax = X86Syntax::kAtt;
  bool names_syntax = false;
  for (std::string_view rest : parameters) {
    for (std::string_view word; !(word = take_word(rest)).empty();) {
      if (std::exchange(names_syntax, false)) {
        syntax = parse_syntax(word);
      } else if (word == "-M") {
        names_syntax = true;
      } else if (word.starts_with("-M") || word.starts_with("--disassembler-options=")) {
        syntax = parse_syntax(word.substr(word[1] == 'M' ? 2 : word.find('=') + 1));
      } else {
        throw UsageError("--objdump-params {} is not supported; only -M intel and -M att are", word);
      }
    }
  }
  if (names_syntax) throw UsageError("--objdump-params -M needs intel or att");
  return syntax;
}

void parse(Arguments arguments, Request& request) {
  Annotator::Options& options = request.options;
  Flags flags("opannotate", "Takes opannotate's flags, and prints what 'stipple annotate' finds in its shapes.",
              "  stipple opannotate --source ./server\n  stipple opannotate --assembly -i parse_header");
  flags.flag("-s,--source", options.source, "Annotated source files");
  flags.flag("-a,--assembly", request.assembly, "Annotated instructions; with --source, under their lines");
  flags.text("-o,--output-dir", "DIR", request.output_directory, "Write each source file below DIR");
  flags.list("-d,--search-dirs", "DIR", options.source_directories, "Where source files have moved to");
  flags.list("-b,--base-dirs", "DIR", options.old_source_directories, "Where they were compiled");
  flags.list("--include-file", "PATTERN", request.included_files, "Only these source files");
  flags.list("--exclude-file", "PATTERN", request.excluded_files, "Not these source files");
  flags.list("--objdump-params", "-Mintel", request.objdump_parameters, "The syntax of x86");
  request.input.parse(flags, arguments);

  const auto refuse = [](bool wrong, std::string_view why) {
    if (wrong) throw UsageError("{}", why);
  };
  refuse(!options.source && !request.assembly, "give --source, --assembly or both");
  refuse(request.assembly && !request.output_directory.empty(), "--output-dir is for source without --assembly");
  refuse(request.assembly && request.included_files.size() + request.excluded_files.size() > 0,
         "--include-file and --exclude-file are for source without --assembly");
  refuse(!request.assembly && !request.objdump_parameters.empty(), "--objdump-params needs --assembly");
  refuse(!options.old_source_directories.empty() && options.source_directories.empty(),
         "--base-dirs needs --search-dirs");
  options.syntax = syntax_from(request.objdump_parameters);
}

std::string introduction(const Request& request, Arguments arguments) {
  std::string command = "Command line: opannotate ";
  for (const std::string& argument : arguments) command += argument + " ";
  std::vector<std::string> lines{command, "", "Interpretation of command line:"};
  if (request.assembly) {
    lines.emplace_back("Output annotated assembly listing with samples");
  } else {
    const double least = request.input.threshold();
    lines.emplace_back("Output annotated source file with samples");
    lines.push_back(least == 0 ? "Output all files"
                               : fmt::format("Output files where samples count reach {}% of the samples", least));
  }
  lines.emplace_back();
  for (std::string& line : request.input.header()) lines.push_back(std::move(line));
  return AnnotatedText::comment(lines);
}

bool reaches(double threshold, const ColumnCounts& counts, const ColumnCounts& whole) {
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0 && 100 * static_cast<double>(counts[i]) >= threshold * static_cast<double>(whole[i])) return true;
  }
  return false;
}

// A pattern may match the whole path, or the name of the file or of a directory above it.
bool matches_file(const std::vector<std::string>& patterns, const std::string& path) {
  return compat::matches_any(patterns, path) || std::ranges::any_of(split(path, '/'), [&](std::string_view name) {
           return compat::matches_any(patterns, std::string(name));
         });
}

Output create_copy(const std::string& directory, const AnnotatedFile& file) {
  // Without "..", a path from a profile cannot lead out of the directory.
  const fs::path path = directory / fs::absolute(file.name()).lexically_normal().relative_path();
  std::error_code error;
  if (fs::equivalent(path, file.name(), error)) throw Error("--output-dir {} would replace {}", directory, file.name());
  const std::string folder = path.parent_path();
  if (!create_private_folders(folder)) throw Error("cannot create {}: {}", folder, describe_errno());
  return Output::create(path);
}

void print_files(const Request& request, std::span<const AnnotatedFunction> functions, const ColumnCounts& whole,
                 const std::string& first_comment) {
  const std::vector<AnnotatedFile> files = compat::gather_files(functions);
  if (files.empty()) throw Error("no sampled code has source lines; compile with -g, or give --assembly");
  const AnnotatedText text(request.input.profile(), whole);
  Output output = Output::standard_output();
  if (request.output_directory.empty()) output.write(first_comment);
  for (const AnnotatedFile& file : files) {
    if (!reaches(request.input.threshold(), file.total, whole) || matches_file(request.excluded_files, file.name()) ||
        (!request.included_files.empty() && !matches_file(request.included_files, file.name()))) {
      continue;
    }
    if (const std::string note = source_note(file.path, *file.source, "--search-dirs"); !note.empty()) tell_user(note);
    if (request.output_directory.empty()) {
      output.write(text.file_total(file));
      text.print_source(file, false, output);
      continue;
    }
    // The comments come last, so that lines keep their numbers.
    Output copy = create_copy(request.output_directory, file);
    text.print_source(file, true, copy);
    copy.write(text.file_total(file) + first_comment);
    copy.flush();
  }
  output.flush();
}

bool has_code(const AnnotatedFunction& function) {
  return !function.code.instructions.empty() && function.code.instructions.front().kind != Instruction::Kind::kAbsent;
}

// Says once why each binary is missing, and how many samples the listing has no place for.
void tell_gaps(std::span<const AnnotatedFunction> functions, bool assembly) {
  std::set<std::string> notes;
  uint64_t unplaced = 0;
  for (const AnnotatedFunction& function : functions) {
    notes.insert(function.code.notes.begin(), function.code.notes.end());
    for (const Annotation& column : function.events) {
      unplaced += (!assembly ? column.without_line : has_code(function) ? CodeCost() : column.whole).self.samples;
    }
    for (const auto& [path, source] : function.sources) {
      if (assembly) notes.insert(source_note(path, *source, "--search-dirs"));
    }
  }
  notes.erase("");
  for (const std::string& note : notes) tell_user(note);
  if (unplaced == 0) return;
  tell_user(fmt::format("Samples that are not listed, for want of {}: {}.", assembly ? "code" : "a source line",
                        with_commas(unplaced)));
}

int run_opannotate(Arguments arguments) {
  Request request;
  parse(arguments, request);
  CodeTally tally;
  request.input.read(tally);
  const Profile& profile = request.input.profile();
  request.options.binaries = {request.input.options().sysroot, request.input.options().debug_directories};

  std::vector<EventId> events;
  ColumnCounts whole(request.input.columns().size());
  std::map<FunctionId, ColumnCounts> counts;
  for (uint32_t column = 0; column < whole.size(); ++column) {
    events.push_back(EventId{column});
    for (const FunctionCost& cost : rank_functions(profile, tally.rows(events.back()))) {
      counts.try_emplace(cost.function, whole.size()).first->second[column] = cost.self.samples;
      whole[column] += cost.self.samples;
    }
  }
  // The threshold is for functions in assembly, and for files in source.
  std::vector<FunctionId> chosen;
  for (const auto& [function, own] : counts) {
    if (!request.assembly || reaches(request.input.threshold(), own, whole)) chosen.push_back(function);
  }
  std::ranges::stable_sort(chosen, [&](FunctionId one, FunctionId other) { return counts.at(one) > counts.at(other); });
  const auto functions = Annotator(profile, tally, request.options).annotate(chosen, events);
  tell_gaps(functions, request.assembly);

  if (!request.assembly) {
    print_files(request, functions, whole, introduction(request, arguments));
    return 0;
  }
  if (!functions.empty() && std::ranges::none_of(functions, has_code)) throw Error("none of the sampled code is here");
  const AnnotatedText text(profile, whole);
  Output output = Output::standard_output();
  output.write(introduction(request, arguments));
  for (const AnnotatedFunction& function : functions) {
    if (has_code(function)) text.print_assembly(function, output);
  }
  output.flush();
  return 0;
}

}  // namespace

extern const Subcommand opannotate_command{"opannotate", Subcommand::Group::kOlderTool,
                                           "OProfile's command line for 'annotate'", run_opannotate};

}  // namespace stipple
