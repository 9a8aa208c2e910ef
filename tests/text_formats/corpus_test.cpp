// Real files, against the results of the tools that their owners read them with.
#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "text_formats/fixture.h"

namespace stipple::test {
namespace {

// Those tools each tidy names in their own way, so stacks are compared by their number of frames.
using Depths = std::map<size_t, uint64_t>;

Depths depths_in_folded(std::string_view text) {
  Depths depths;
  for (const std::string_view line : split(text, '\n')) {
    depths[std::ranges::count(line, ';') + 1] += parse_number<uint64_t>(line.substr(line.rfind(' ') + 1)).value();
  }
  return depths;
}

class Corpus : public FormatTest {
 protected:
  std::vector<std::string> files(std::string_view prefix) const {
    std::vector<std::string> paths;
    const std::string manifest = read_file(corpus_path("MANIFEST.tsv")).value();
    for (const std::string_view row : split(manifest, '\n')) {
      if (row.starts_with(prefix)) paths.push_back(corpus_path(row.substr(0, row.find('\t'))));
    }
    return paths;
  }
};

TEST_F(Corpus, TextGivesTheStacksOfTheFoldedFileBesideIt) {
  SKIP_WITHOUT_CORPUS();
  int compared = 0;
  for (const std::string& result : files("text/")) {
    const size_t suffix = result.find(".folded");
    if (suffix == std::string::npos) continue;
    SCOPED_TRACE(result);
    const std::string expected = read_file(result).value();
    EXPECT_EQ(depths_in_folded(folded(expected)), depths_in_folded(expected));

    const std::string source = result.substr(0, suffix) + ".txt";
    LoadedProfile loaded = LoadedProfile::read(source);
    // stackcollapse-perf.pl loses the last sample of a file that does not end in a blank line.
    if (result.ends_with("-all.txt") && !read_file(source)->ends_with("\n\n")) loaded.samples.pop_back();
    // inferno adds cycles:u to cycles in a file without call chains.
    if (source.ends_with("single-line-stacks.txt")) loaded.samples.back().event = EventId{};
    Depths depths = depths_in_folded(exported(loaded, "folded", {.weighting = ExportOptions::Weighting::kPeriod}));
    // This file ends inside the tree of a function with 14 samples, which Stipple puts below [truncated].
    if (source.ends_with("cut-short.txt")) {
      depths[1] += 14;
      depths[2] -= 14;
      if (depths[2] == 0) depths.erase(2);
    }
    EXPECT_EQ(depths, depths_in_folded(expected));
    ++compared;
  }
  EXPECT_GE(compared, 23);
}

TEST_F(Corpus, PerfScriptHasASampleForEachHeading) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string& path : files("text/perf-")) {
    if (path.find(".folded") != std::string::npos) continue;
    const LoadedProfile loaded = LoadedProfile::read(path);
    const std::string headings = box.output("grep -v '^#' " + shell_quoted(path) +
                                            " | grep -cE ' (cycles|cpu-clock|instructions|page-faults):'");
    EXPECT_EQ(fmt::format("{}\n", loaded.sample_count()), headings) << path;
    EXPECT_EQ(notes(loaded), "") << path;
    for (const char* format : {"perf-script", "pprof"}) {
      EXPECT_EQ(folded(exported(loaded, format)), folded(loaded)) << path << " through " << format;
    }
  }
}

TEST_F(Corpus, FilesWithoutAResultHaveTheSumOfTheirCounts) {
  SKIP_WITHOUT_CORPUS();
  const std::pair<const char*, const char*> kSums[] = {
      {"text/dtrace-go.txt", "NF == 1 && /^ *[0-9]+$/ { sum += $1 }"},
      {"text/bpftrace-profile-kstack.txt", "/^]:/ { sum += $2 }"},
      {"text/pmcstat-G-speedscope.txt", "/^[0-9]/ { gsub(/[^0-9]/, \"\", $2); sum += $2 }"},
      {"pprof/pprof-cppbench-legacy.expected.txt", "/^ +[0-9]+ +[0-9]+:/ { sum += $1 }"},
  };
  for (const auto& [name, program] : kSums) {
    const std::string path = corpus_path(name);
    const std::string profile = path.ends_with(".expected.txt") ? corpus_path("pprof/pprof-cppbench-legacy.cpu") : path;
    EXPECT_EQ(fmt::format("{}\n", LoadedProfile::read(profile).sample_count()),
              box.output(fmt::format("awk '{} END {{ print sum }}' {}", program, shell_quoted(path))));
  }
}

TEST_F(Corpus, PprofFilesHaveTheStacksThatGoToolPprofShows) {
  SKIP_WITHOUT_CORPUS();
  if (box.run("go tool -n pprof").status != 0) GTEST_SKIP() << "go tool pprof is not installed";
  for (const std::string& path : files("pprof/")) {
    if (path.ends_with(".txt")) continue;
    SCOPED_TRACE(path);
    // Rows of -raw are "VALUES: LOCATIONS", and a location's further lines are its inlined frames.
    const auto rows = [&](const std::string& file) {
      return box.output("go tool pprof -symbolize=none -raw " + shell_quoted(file) + R"( | awk '
        /^Locations/ { part = 1; next } /^Mappings/ { part = 2 }
        !part && /^ +[0-9 ]+:/ { rows[++count] = $0 }
        part == 1 { if ($1 ~ /^[0-9]+:$/) id = $1 + 0; lines[id]++ }
        END { for (i = 1; i <= count; i++) {
          split(rows[i], halves, ":"); n = split(halves[1], values, " "); text = ""
          for (j = split(halves[2], ids, " "); j > 0; j--) for (k = 0; k < lines[ids[j]]; k++) text = text ";f"
          print substr(text, 2), values[n] } }')");
    };
    const LoadedProfile loaded = LoadedProfile::read(path);
    const Depths depths =
        depths_in_folded(exported(loaded, "folded", {.weighting = ExportOptions::Weighting::kPeriod}));
    EXPECT_EQ(depths, depths_in_folded(rows(path)));
    if (path.ends_with("large-cpu.pb.gz")) continue;  // pprof takes seconds over it.
    loaded.write("pprof", box.path("again.pb.gz"));
    EXPECT_EQ(depths, depths_in_folded(rows(box.path("again.pb.gz"))));
  }
}

}  // namespace
}  // namespace stipple::test
