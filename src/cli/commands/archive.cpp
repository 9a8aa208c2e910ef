#include <fcntl.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/annotator.h"
#include "cli/binary_output.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "cli/units.h"
#include "formats/stipple/writer.h"
#include "model/tee.h"

namespace stipple {
namespace {

constexpr double kDefaultPercent = 0.1;
constexpr std::string_view kEnding = ".stipple";

std::string default_output(std::string input) {
  if (input == "-") throw UsageError("name the archive of standard input with -o");
  while (input.size() > 1 && input.ends_with('/')) input.pop_back();
  std::error_code absent;
  const bool is_folder = std::filesystem::is_directory(input, absent);
  std::string output = input.ends_with(kEnding) && !is_folder ? input : input + std::string(kEnding);
  if (is_folder ? replaced_file(output).starts_with((std::filesystem::canonical(input) / "").string())
                : find_profiles({input}).front().path != input) {
    tell_user(
        fmt::format("'{}' may be read with its inputs next time, and count them twice; name it with -o.", output));
  }
  return output;
}

// The kernel grants no lease on a file that is open for writing.
bool is_being_written(const std::string& path) {
  const Descriptor file = open_regular_file(path);
  // A writer that came during the lease would end this process with SIGIO. This signal has no effect.
  return file && fcntl(file.get(), F_SETSIG, SIGURG) == 0 && fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0 &&
         errno == EAGAIN;
}

// Those that are on the stack in at least `least_percent` of any event.
std::vector<FunctionId> hot_functions(const ProfileInput& input, const CodeTally& tally,
                                      std::span<const EventId> events, double least_percent) {
  std::set<FunctionId> hot;
  for (const EventId event : events) {
    for (const FunctionCost& cost : rank_functions(input.profile(), tally.rows(event))) {
      if (percent(cost.total, input.totals().of(event)) >= least_percent) hot.insert(cost.function);
    }
  }
  return {hot.begin(), hot.end()};
}

struct Gaps {
  std::set<std::string> modules;
  std::set<std::string> sources;
  std::set<std::string> stand_ins;  // Source files from another path than the compiled one.
};

// What an earlier run archived stays, as its binaries may be gone.
Gaps add_code(ProfileInput& input, const CodeTally& tally, Annotator::Options options, double least_percent) {
  const Profile& profile = input.profile();
  std::vector<EventId> events;
  for (uint32_t i = 0; i < profile.events().size(); ++i) events.push_back(EventId{i});
  options.code = input.code();
  CodeArchive& archive = options.code->archive;
  CodeReader intel(profile, *options.code, X86Syntax::kIntel);
  Gaps gaps;
  const std::vector<FunctionId> hot = hot_functions(input, tally, events, least_percent);
  input.show_progress(fmt::format("Archiving {}", count_of(hot.size(), "function")));
  for (AnnotatedFunction& annotated : Annotator(profile, tally, options).annotate(hot, events)) {
    const Function& function = profile[annotated.function];
    for (const auto& [path, text] : annotated.sources) {
      if (text->state == SourceText::State::kMissing) {
        gaps.sources.insert(path);
      } else {
        archive.sources[{function.module, path}] = text;
        if (text->path != path) gaps.stand_ins.insert(text->path);
      }
    }
    std::vector<FileOffset> offsets;
    bool is_known = false;
    for (const Instruction& one : annotated.code.instructions) {
      offsets.push_back(one.offset);
      is_known = is_known || one.kind != Instruction::Kind::kAbsent || one.line.number != 0;
    }
    if (!is_known) {
      if (!offsets.empty()) gaps.modules.emplace(profile[function.module].name());
      continue;
    }
    CodeArchive::Listing listing{std::move(annotated.code), std::vector<std::string>(offsets.size())};
    const std::vector<Instruction> other = intel.read(annotated.function, offsets).instructions;
    for (size_t i = 0; i < other.size() && other.size() == offsets.size(); ++i) {
      if (other[i].text != listing.code.instructions[i].text) listing.intel[i] = other[i].text;
    }
    archive.functions[CodeArchive::key_of(function)] = std::move(listing);
  }
  input.show_progress("");
  return gaps;
}

int run_archive(Arguments arguments) {
  ProfileInput input;
  Annotator::Options options;
  std::string path;
  double least_percent = kDefaultPercent;
  bool all = false;
  bool no_source = false;
  const auto least = [&](const std::string& text) { least_percent = parse_percent(text, "--min-percent"); };
  Flags flags("archive",
              "Adds lines, inlined frames, hot code and its source to a profile, for use without the binaries.",
              "  stipple archive\n  stipple archive --no-source -o for-the-vendor.stipple perf.data");
  flags.text("-o,--output", "FILE", path, "Where to write (default: FILE, with .stipple added unless it ends so)");
  flags.option("--min-percent", "PERCENT", least,
               fmt::format("The code of functions with at least this total (default: {})", kDefaultPercent));
  flags.flag("--all", all, "The code of every sampled function");
  flags.flag("--no-source", no_source, "No source files");
  flags.each("--source-dir", "DIR", options.source_directories, "Where source files have moved to");
  flags.exclude("--all", "--min-percent");
  flags.exclude("--no-source", "--source-dir");
  input.declare_file(flags);
  input.add_inlines();
  flags.parse(arguments);
  options.source = !no_source;
  if (path.empty()) path = default_output(input.path());
  // Refuses a wrong directory before the file is replaced.
  [[maybe_unused]] const SourceFiles checked(options.source_directories, {}, "");

  input.protect_from(path);
  Output output = create_binary_output(path);
  StippleWriter writer(input.profile(), output);
  CodeTally tally;
  Tee sinks(writer, tally);
  input.read(&sinks);
  const Gaps gaps = add_code(input, tally, options, all ? 0 : least_percent);
  CodeArchive& archive = input.code()->archive;
  if (no_source) archive.sources.clear();
  writer.add_archive(archive);
  writer.finish();
  const bool is_incomplete = input.profile().quality[Counter::kDamagedParts] != 0;
  if (is_incomplete && is_being_written(path)) {
    throw Error("{} is still being written; wait for its end, or name the archive with -o", path);
  }
  output.flush();

  std::set<const SourceText*> texts;
  for (const auto& [key, text] : archive.sources) texts.insert(text.get());
  tell_user(fmt::format("Wrote {}: {}, with the code of {} and {}.", path, format_size(output.size()),
                        count_of(archive.functions.size(), "function"), count_of(texts.size(), "source file")));
  if (!gaps.modules.empty()) tell_user(fmt::format("There is no code here to archive for {}.", some_of(gaps.modules)));
  if (!gaps.stand_ins.empty())
    tell_user(fmt::format("Source that was found by its name: {}.", some_of(gaps.stand_ins)));
  if (is_incomplete) {
    tell_user("The profile is incomplete or damaged, and the archive has only what could be read.");
  }
  if (!gaps.sources.empty()) {
    tell_user(fmt::format("Source that is not here: {}; --source-dir finds it.", some_of(gaps.sources)));
  }
  return 0;
}

}  // namespace

extern const Subcommand archive_command{"archive", Subcommand::Group::kAnalyse,
                                        "Make a profile complete without its binaries", run_archive};

}  // namespace stipple
