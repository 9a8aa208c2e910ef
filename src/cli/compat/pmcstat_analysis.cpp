#include <filesystem>

#include "base/text.h"
#include "cli/command.h"
#include "cli/compat/pmcstat.h"
#include "cli/compat/pmcstat_graph.h"
#include "cli/compat/shortfalls.h"
#include "cli/profile_files.h"
#include "formats/callgrind/writer.h"
#include "formats/gzip.h"
#include "formats/pmclog/listing.h"
#include "formats/pmclog/reader.h"
#include "formats/pmclog/writer.h"

namespace stipple::compat {
namespace {

class Both final : public SampleSink {
 public:
  Both(SampleSink& first, SampleSink* second) : first_(first), second_(second) {}

  void add(const Sample& sample) override {
    first_.add(sample);
    if (second_ != nullptr) second_->add(sample);
  }

 private:
  SampleSink& first_;
  SampleSink* second_;
};

// Standard input can be read only once.
Descriptor copy_of(Input& input) {
  constexpr uint64_t kPiece = 1 << 20;
  Descriptor copy = create_temporary_file();
  Output copying = Output::create(copy.path());
  while (!input.at_end()) copying.write(input.read(input.peek(kPiece).size()));
  copying.flush();
  return copy;
}

// Anything but one log is listed as the log that `export --to pmclog` makes of it.
Input as_log(const std::string& source, const std::string& name, const ReadOptions& options) {
  Descriptor log = create_temporary_file();
  Output output = Output::create(log.path());
  Profile profile;
  const auto exporter = pmclog_writer.create(profile, {}, output);
  ProfileFiles().read({source}, options, profile, *exporter);
  exporter->finish();
  output.flush();
  tell_shortfalls(profile.quality);
  tell_user(
      "this is not one hwpmc log, so its samples are listed as 'export --to pmclog' writes them, at made-up addresses");
  return {std::move(log), name};
}

Input open_log(const std::string& name, const ReadOptions& options, Quality& quality) {
  const std::vector<ProfileFile> files = find_profiles({name});
  const std::string& path = files.front().path;
  if (std::error_code ignored; files.size() > 1 || std::filesystem::is_directory(path, ignored)) {
    return as_log(name, name, options);
  }
  Input input = Input::open(path);
  if (is_gzipped(input)) input = gunzip(input, quality);
  if (input.size() != 0 && pmclog_reader.recognises(input.peek(64))) return input;
  return as_log(path == "-" ? copy_of(input).path() : name, name, options);
}

void list_records(const std::string& name, const ReadOptions& options, Output& output) {
  Profile profile;
  Input input = open_log(name, options, profile.quality);
  pmclog::list_records(input, options, profile, output);
  tell_shortfalls(profile.quality);
}

}  // namespace

void pmcstat_analyse(const PmcstatRequest& request, const std::string& log, Output& output) {
  if (request.graph.empty() && request.callgrind.empty() && !request.top)
    return list_records(log, request.options, output);
  std::optional<Output> graph_file;
  std::optional<Output> callgrind_file;
  const auto output_for = [&](const std::string& path, std::optional<Output>& file) -> Output& {
    return path == "-" ? output : file.emplace(Output::create(path));
  };
  Profile profile;
  std::unique_ptr<Exporter> callgrind;
  if (!request.callgrind.empty())
    callgrind = callgrind_writer.create(profile, {}, output_for(request.callgrind, callgrind_file));
  Tally tally(false, true);
  Both sinks(tally, callgrind.get());
  ProfileFiles().read({log}, request.options, profile, sinks);
  tell_shortfalls(profile.quality);
  if (callgrind) {
    for (const std::string& note : callgrind->finish()) tell_user(note);
  }
  const CallerTrees trees(profile, tally, request.depth);
  if (!request.graph.empty()) trees.print_graph(output_for(request.graph, graph_file));
  if (request.top) trees.print_top(output);
  if (const double bias = trees.largest_bias(); bias >= 1 && (request.top || !request.graph.empty())) {
    tell_user(
        fmt::format("the samples differ in weight, so these shares of their number are off by up to {:.0f} points; "
                    "'stipple report' weighs them",
                    bias));
  }
  if (request.verbosity > 0) {
    trees.print_statistics(request.verbosity > 1, output);
  } else if (trees.dubious() > 0) {
    tell_user(fmt::format("left out {} in no known code", count_of(trees.dubious(), "sample")));
  }
  if (graph_file) graph_file->flush();
  if (callgrind_file) callgrind_file->flush();
}

}  // namespace stipple::compat
