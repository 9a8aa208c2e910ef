#include <algorithm>

#include "analysis/recount.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/binary_output.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "cli/viewed_profile.h"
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

const Writer& find_writer(const std::string& name) {
  const auto writer = std::ranges::find(all_writers(), name, &Writer::name);
  if (writer != all_writers().end()) return **writer;
  if (name.empty()) throw UsageError("choose a format with --to: {}", format_names());
  throw UsageError("there is no format '{}'; --to takes one of {}", name, format_names());
}

bool is_binary(std::string_view format) {
  return format == "stipple" || format == "pprof" || format == "perf" || format == "pmclog";
}

// What the reader of the exported file would not learn from it.
void tell_shortfalls(const ProfileInput& input, const Totals& exported) {
  const Quality& quality = input.profile().quality;
  for (const std::string& note : quality.notes()) tell_user(note);
  if (const uint64_t lost = quality.total(Shortfall::kLost); lost != 0) {
    tell_user(fmt::format("The recording lost {}; 'stipple info' says why.", count_of(lost, "sample")));
  }
  if (exported.samples() != 0) return;
  tell_user(input.totals().samples() == 0 ? "This profile has no samples." : "No sample passes the filters.");
}

int run_export(Arguments arguments) {
  ProfileInput input;
  ExportOptions options;
  std::string format_name;
  std::string path = "-";
  const auto weighting = [&](const std::string& text) { options.weighting = parse_weighting(text); };
  Flags flags("export", "Writes a profile in another format.",
              "  stipple export --to svg -o flame.svg\n"
              "  stipple export --to firefox -o profile.json perf.data\n"
              "  stipple export --to csv --process nginx | gzip > samples.csv.gz");
  flags.text("--to", "FORMAT", format_name, "One of " + format_names());
  flags.text("-o,--output", "FILE", path, "Where to write (default: standard output)");
  flags.option("--weight", "samples|period", weighting, "What to count (default: periods only if they differ)");
  input.declare_inlines(flags, true);
  input.declare_filters(flags);
  input.declare_files(flags);
  flags.parse(arguments);
  options.inlined_frames = input.wants_inlines();
  options.labels = input.label_finder();
  const Writer& writer = find_writer(format_name);

  input.protect_from(path);
  Output output = is_binary(writer.name) ? create_binary_output(path) : Output::create(path);
  const auto exporter =
      writer.name == "html" ? page_exporter(input, options, output) : writer.create(input.profile(), options, output);
  // Only this format stores the counters, and its readers measure them against the samples that it holds.
  const bool stores_counters = writer.name == "stipple";
  Recount recount(input.profile(), *exporter);
  Totals exported;
  exported.pass_to(stores_counters ? static_cast<SampleSink&>(recount) : *exporter);
  input.read(&exported);
  if (stores_counters && exported.samples() < input.totals().samples()) recount.narrow(input.quality());
  const std::vector<std::string> dropped = exporter->finish();
  output.flush();
  tell_shortfalls(input, exported);
  for (const std::string& note : dropped) tell_user(note);
  return 0;
}

}  // namespace

extern const Subcommand export_command{"export", Subcommand::Group::kAnalyse, "Write a profile in another format",
                                       run_export};

}  // namespace stipple
