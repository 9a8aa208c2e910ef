#include <algorithm>

#include "base/error.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "formats/catalog.h"

namespace stipple {
namespace {

std::string format_names() {
  std::string names;
  for (const Writer* writer : all_writers()) names += fmt::format("{}{}", names.empty() ? "" : ", ", writer->name);
  return names;
}

ExportOptions::Weighting parse_weighting(const std::string& text) {
  if (text != "samples" && text != "period") throw UsageError("--weight takes samples or period, not '{}'", text);
  return text == "samples" ? ExportOptions::Weighting::kSamples : ExportOptions::Weighting::kPeriod;
}

int run_export(Arguments arguments) {
  ProfileInput input;
  ExportOptions options;
  std::string format_name;
  std::string path = "-";
  bool no_inline = false;
  const auto weighting = [&](const std::string& text) { options.weighting = parse_weighting(text); };
  Flags flags("export", "Writes a profile in another format.",
              "  stipple export --to folded | flamegraph.pl > flame.svg");
  flags.text("--to", "FORMAT", format_name, "One of " + format_names());
  flags.text("-o,--output", "FILE", path, "Where to write (default: standard output)");
  flags.option("--weight", "samples|period", weighting, "What to count (default: periods only if they differ)");
  flags.flag("--no-inline", no_inline, "Leave out inlined frames");
  input.declare_file(flags);
  input.declare_filters(flags);
  flags.parse(arguments);
  options.inlined_frames = !no_inline;
  const auto writer = std::ranges::find(all_writers(), format_name, &Writer::name);
  if (writer == all_writers().end()) throw UsageError("--to takes one of {}", format_names());

  Output output = Output::create(path);
  const auto exporter = (*writer)->create(input.profile(), options, output);
  input.read(exporter.get());
  const std::vector<std::string> dropped = exporter->finish();
  output.flush();
  for (const std::string& note : input.profile().quality.notes()) tell_user(note);
  for (const std::string& note : dropped) tell_user(note);
  return 0;
}

}  // namespace

extern const Subcommand export_command{"export", Subcommand::Group::kAnalyse, "Write a profile in another format",
                                       run_export};

}  // namespace stipple
