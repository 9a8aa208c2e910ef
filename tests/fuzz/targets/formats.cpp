// Every reader of profiles. A .stipple file can hold any profile, so what is read from one also goes to the writers.
#include <filesystem>

#include "analysis/flat_view.h"
#include "analysis/tree_view.h"
#include "analysis/verdict.h"
#include "base/error.h"
#include "formats/catalog.h"
#include "formats/pmclog/listing.h"
#include "fuzz/targets/plain_blocks.h"
#include "fuzz/targets/targets.h"
#include "model/code_archive.h"
#include "model/details.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

// Checks what the headers of the model promise to a sink.
class Checker final : public SampleSink {
 public:
  explicit Checker(LoadedProfile& loaded) : loaded_(loaded) {}

  void add(const Sample& sample) override {
    const Profile& profile = loaded_.profile;
    require(index_of(sample.stack) < profile.stacks().size() && index_of(sample.thread) < profile.threads().size() &&
                index_of(sample.event) < profile.events().size(),
            "all that a sample refers to is in the tables");
    if (loaded_.samples.size() < kMostKept) loaded_.add(sample);
  }

  void finish() const {
    const Profile& profile = loaded_.profile;
    for (uint32_t row = 1; row < profile.stacks().size(); ++row) {
      const Stack& stack = profile.stacks()[row];
      require(index_of(stack.callers) < row && index_of(stack.frame) < profile.frames().size(),
              "a stack refers to rows that are already there");
    }
    for (const Frame& frame : profile.frames()) {
      require(index_of(frame.function) < profile.functions().size(), "a frame has a function");
    }
    for (const Function& function : profile.functions()) {
      require(index_of(function.module) < profile.modules().size(), "a function has a module");
    }
    judge(profile.quality, loaded_.sample_count());
  }

 private:
  static constexpr size_t kMostKept = 64;

  LoadedProfile& loaded_;
};

LoadedProfile read_with(const Reader& reader, Bytes bytes, const ReadOptions& options = {}) {
  if (bytes.empty()) throw Error("it is empty");
  // Text may start anywhere in a file, so its readers get it all.
  if (!reader.recognises(bytes) && reader.evidence < Reader::Evidence::kText) throw Error("it has another format");
  Input input(file_in_memory(bytes), "input");
  LoadedProfile loaded;
  Checker checker(loaded);
  reader.read(input, options, loaded.profile, checker);
  checker.finish();
  return loaded;
}

void show(const LoadedProfile& loaded, bool inverted) {
  Tally tally(true, true);
  for (const Sample& sample : loaded.samples) tally.add(sample);
  const auto rows = tally.rows(loaded.samples.front().event);
  flat_view(loaded.profile, rows, std::array{Key::kFunction, Key::kThread}, inverted);
  tree_view(loaded.profile, rows, {.inverted = inverted});
}

void read_and_write(const Reader& reader, Bytes bytes) {
  CodeArchive archive;
  const LoadedProfile loaded = read_with(reader, as_bytes(with_checksums(bytes)), {.archive = &archive});
  if (loaded.samples.empty()) return;
  // One use for each input keeps the fuzzer fast, and a change in length tries the next.
  const size_t use = bytes.size() % (all_writers().size() + 2);
  if (use >= all_writers().size()) return show(loaded, use == all_writers().size());
  // Some formats have a record for each sample, so their size goes with the counts.
  if (std::ranges::any_of(loaded.samples, [](const Sample& sample) { return sample.count > 100; })) return;
  loaded.write(all_writers()[use]->name, "/dev/null");
}

void read_and_list(const Reader& reader, Bytes bytes) {
  read_with(reader, bytes);
  Input input(file_in_memory(bytes), "input");
  Profile notes;
  Output output = Output::create("/dev/null");
  pmclog::list_records(input, {}, notes, output);
}

// The input is files, each of which is "FILE ", its path, a line end and its contents.
void read_tree(const Reader& reader, Bytes bytes) {
  constexpr std::string_view kMark = "FILE ";
  constexpr size_t kMostFiles = 8;
  const Sandbox sandbox;
  std::string_view rest = as_text(bytes);
  for (size_t files = 0; files < kMostFiles && rest.starts_with(kMark); ++files) {
    const std::string_view file = rest.substr(kMark.size(), rest.find(kMark, kMark.size()) - kMark.size());
    rest.remove_prefix(kMark.size() + file.size());
    const std::string_view path = file.substr(0, file.find('\n'));
    if (path.find("..") != std::string_view::npos || path.find('\0') != std::string_view::npos) continue;
    try {
      sandbox.write(path, file.substr(std::min(path.size() + 1, file.size())));
    } catch (const std::filesystem::filesystem_error& error) {
      throw Error("it is no tree: {}", error.what());
    }
  }
  if (!reader.recognises_directory(sandbox.path())) throw Error("it has another format");
  LoadedProfile loaded;
  Checker checker(loaded);
  reader.read_directory(sandbox.path(), {}, loaded.profile, checker);
  checker.finish();
}

}  // namespace

std::vector<FuzzTarget> format_targets() {
  std::vector<FuzzTarget> targets;
  for (const Reader* reader : all_readers()) {
    const auto parse = [reader](Bytes bytes) {
      if (reader->name == "stipple") return read_and_write(*reader, bytes);
      if (reader->name == "pmclog") return read_and_list(*reader, bytes);
      if (reader->name == "oprofile") return read_tree(*reader, bytes);
      Details details;
      const LoadedProfile loaded = read_with(*reader, bytes);
      for (const Sample& sample : loaded.samples) details.decode(sample.payload);
    };
    targets.push_back({std::string(reader->name), parse, [reader] { return format_seeds(reader->name); }});
  }
  return targets;
}

}  // namespace stipple::test
