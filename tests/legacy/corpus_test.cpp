// Real logs and trees, against the manifest and what pmcstat and operf made of them.
#include <fstream>

#include "base/file.h"
#include "base/text.h"
#include "legacy/inputs.h"

namespace stipple::test {
namespace {

// The number behind the last `label` in `text`.
uint64_t number_after(std::string_view text, std::string_view label) {
  return std::stoull(std::string(text.substr(text.rfind(label) + label.size(), 20)));
}

std::string manifest_row(const std::string& file) {
  std::ifstream manifest(corpus_path("MANIFEST.tsv"));
  std::string row;
  while (std::getline(manifest, row) && !row.starts_with(file + "\t")) row.clear();
  return row;
}

struct Graph {
  std::string event;
  std::vector<uint64_t> samples_by_counter;
  Counts by_module;
  // For each depth, the samples that reach it. pmcstat shows 16.
  std::vector<uint64_t> by_depth = std::vector<uint64_t>(16);
};

Graph read_graph(const std::string& path) {
  Graph graph;
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line);) {
    const size_t bracket = line.find('[');
    if (bracket == std::string::npos) continue;
    const uint64_t samples = std::stoull(line.substr(bracket + 1));
    if (line.starts_with('@')) {
      graph.event = line.substr(2, bracket - 3);
      graph.samples_by_counter.push_back(samples);
      continue;
    }
    graph.by_depth.at(line.find_first_not_of(' ')) += samples;
    if (!line.starts_with(' ')) graph.by_module[std::string(file_name(line))] += samples;
  }
  return graph;
}

class CorpusLog : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Pmclog, CorpusLog,
                         testing::Values("fbsd12-atom-r311848", "fbsd12-xeon-r313730", "fbsd15-atom-forwarding",
                                         "fbsd15-atom-ipf-inet6", "fbsd15-atom-simple-tx"));

TEST_P(CorpusLog, AgreesWithPmcstatAndSurvivesAnExport) {
  SKIP_WITHOUT_CORPUS();
  const std::string name = "pmclog/" + GetParam();
  const LoadedProfile loaded = LoadedProfile::read(corpus_path(name + ".pmclog"));
  const Graph graph = read_graph(corpus_path(name + ".graph.txt"));
  // The tables of that FreeBSD 15 build are not in the corpus, so its event keeps its index.
  const std::string event = GetParam().starts_with("fbsd15") ? "pmu:0x6a" : graph.event;
  EXPECT_EQ(loaded.by_event(), (Counts{{event, number_after(manifest_row(name + ".pmclog"), "16: ")}}));
  EXPECT_EQ(loaded.by_leaf_module(), graph.by_module);
  EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], 0);

  // pmcstat shows each CPU's counter by itself, the last first.
  std::map<uint32_t, uint64_t, std::greater<>> by_cpu;
  std::vector<uint64_t> by_depth(graph.by_depth.size());
  for (const Sample& sample : loaded.samples) {
    ++by_cpu[sample.cpu];
    size_t depth = 0;
    loaded.profile.for_each_frame(sample.stack, [&](FrameId frame) {
      // It leaves out callers that are not in code. Three chains end with a pointer into the loader's data, and only
      // the loader's file, which pmcstat had, tells that from code.
      const std::string_view module = loaded.profile.module_of(frame).name();
      if (depth < by_depth.size() && !module.starts_with('[') && module != "ld-elf.so.1") ++by_depth[depth++];
    });
  }
  std::vector<uint64_t> samples_by_counter;
  samples_by_counter.reserve(by_cpu.size());
  for (const auto& [cpu, samples] : by_cpu) samples_by_counter.push_back(samples);
  EXPECT_EQ(samples_by_counter, graph.samples_by_counter);
  EXPECT_EQ(by_depth, graph.by_depth);

  const Sandbox sandbox;
  loaded.write("pmclog", sandbox.path("log"));
  const LoadedProfile copy = LoadedProfile::read(sandbox.path("log"));
  EXPECT_EQ(copy.by_event(), loaded.by_event());
  EXPECT_TRUE(copy.by_stack() == loaded.by_stack());
}

class CorpusTree : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Oprofile, CorpusTree,
                         testing::Values("amd-vdso", "arm64-darknet", "java-callgraph", "rhel6-haswell",
                                         "rust-kallsyms"));

TEST_P(CorpusTree, AgreesWithOperfsLog) {
  SKIP_WITHOUT_CORPUS();
  const std::string name = "oprofile/" + GetParam() + "/oprofile_data/";
  const LoadedProfile loaded = LoadedProfile::read(corpus_path(name));
  const std::string log = read_file(corpus_path(name + "samples/operf.log")).value();
  EXPECT_EQ(loaded.sample_count(), number_after(manifest_row(name), "sum to "));
  EXPECT_EQ(loaded.sample_count(), number_after(log, "non-backtrace samples: "));
  EXPECT_EQ(loaded.profile.events().size(), 1);
  uint64_t in_kernel = 0;
  for (const Sample& sample : loaded.samples) {
    const Module& module = loaded.profile.module_of(loaded.profile[sample.stack].frame);
    if (module.kind == ModuleKind::kKernel) in_kernel += sample.count;
  }
  EXPECT_EQ(in_kernel, number_after(log, "Nr. kernel samples: "));
  const Quality& quality = loaded.profile.quality;
  EXPECT_EQ(quality[Counter::kLostRingFull], number_after(log, "reported by perf_events kernel: "));
  EXPECT_EQ(quality[Counter::kLostByProducer], number_after(log, "no permanent mapping: "));
  EXPECT_EQ(quality[Counter::kDamagedParts], 0);
  EXPECT_THAT(quality.notes(), testing::Not(has_note("no sample file")));
}

}  // namespace
}  // namespace stipple::test
