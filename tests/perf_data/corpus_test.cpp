// Every real perf.data in the corpus, against its manifest and against perf itself.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "model/details.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;

struct Entry {
  std::string path;
  std::string name;
  std::optional<uint64_t> records;  // Of type SAMPLE.
  bool perf_opens = false;
};

std::vector<Entry> manifest() {
  constexpr std::string_view kWalk = "a plain record walk ";
  const std::string text = read_file(corpus_path("MANIFEST.tsv")).value_or("");
  std::vector<Entry> entries;
  for (const std::string_view line : split(text, '\n')) {
    const auto columns = split(line, '\t');
    if (!line.starts_with("perf-") || !columns[0].ends_with(".data")) continue;
    const std::string_view name = file_name(columns[0]);
    Entry entry{corpus_path(columns[0]), std::string(name.substr(0, name.rfind('.'))),
                parse_number<uint64_t>(columns[7])};
    entry.perf_opens = entry.records.has_value();
    if (const size_t walk = line.find(kWalk); walk != std::string_view::npos) {
      entry.records = parse_number<uint64_t>(split(line.substr(walk + kWalk.size()), ' ')[1]);
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

LoadedProfile load(const std::string& name) { return LoadedProfile::read(corpus_path("perf-data/" + name + ".data")); }

TEST(Corpus, SamplesEqualTheManifest) {
  SKIP_WITHOUT_CORPUS();
  // The manifest has no count for the compressed files that perf 6.1 refuses. These are the SAMPLE records in what
  // libzstd makes of each, counted by a separate walk.
  const Counts compressed{{"lpd-compressed2-6.16", 7},
                          {"lpd-compressed2-piped-dwarf-6.16", 547},
                          {"lpd-compressed2-piped-trailing-text-6.16", 7},
                          {"lpd-zstd-arm64-6.5", 8},
                          {"lpd-zstd-piped-arm64-6.5", 8},
                          {"perfparser-hybrid-zstd-dwarf", 539},
                          {"wild-stat-record-hybrid", 0},
                          {"simpleperf-split-records-200-events", 0}};
  // The manifest counts records. In leader sampling each is a sample of both events, as it is for `perf report`.
  const std::set<std::string> pairs{"hotspot-leader-sampling-format-lost", "simpleperf-sample-read"};
  const std::set<std::string> damaged{"lpd-compressed2-piped-trailing-text-6.16", "wild-unfinished-header",
                                      "wild-unfinished-many-samples"};
  ASSERT_GE(manifest().size(), 87U);
  for (const Entry& entry : manifest()) {
    SCOPED_TRACE(entry.name);
    const LoadedProfile loaded = LoadedProfile::read(entry.path);
    const uint64_t records = entry.records ? *entry.records : compressed.at(entry.name);
    EXPECT_EQ(loaded.sample_count(), records * (pairs.contains(entry.name) ? 2 : 1));
    EXPECT_EQ(loaded.profile.quality[Counter::kLostUndecodable], 0U);
    EXPECT_EQ(loaded.profile.quality[Counter::kDamagedParts], damaged.count(entry.name));
    // hiperf gives its maps no times, so its files are read as they are.
    EXPECT_TRUE(entry.name.starts_with("hiperf") || std::ranges::is_sorted(loaded.samples, {}, &Sample::time));
  }
}

// The tables of `perf report`, one for each event that has samples.
std::vector<Counts> perf_modules(const Sandbox& sandbox, const std::string& path) {
  const Outcome report = sandbox.run(
      "HOME=$PWD perf report --force --stdio -n --no-children --no-branch-stack -g none "
      "--no-group --no-itrace --sort dso -t '|' -i " +
      shell_quoted(path));
  std::vector<Counts> tables;
  for (const std::string_view line : split(report.out, '\n')) {
    if (line.starts_with("# Samples:")) tables.emplace_back();
    const auto columns = split(line, '|');
    if (line.starts_with('#') || columns.size() < 3) continue;
    std::string module(trim(columns[2]));
    // perf names code without a file after its process, and keeps the kernel's mark on a deleted file.
    if (module.starts_with("[JIT] tid") || module == "anon" || module == "[heap]") module = "[anonymous]";
    if (module.ends_with(" (deleted)")) module.resize(module.rfind(' '));
    if (module == "[kernel.vmlinux]") module = "[kernel.kallsyms]";
    tables.back()[module] += parse_number<uint64_t>(trim(columns[1])).value();
  }
  std::erase(tables, Counts());
  return tables;
}

std::vector<Counts> our_modules(const LoadedProfile& loaded) {
  const Profile& profile = loaded.profile;
  std::vector<Counts> tables(profile.events().size());
  for (const Sample& sample : loaded.samples) {
    const Module& module = profile.module_of(profile[sample.stack].frame);
    std::string name(module.name());
    // perf calls snd-pcm.ko [snd_pcm].
    if (module.kind == ModuleKind::kKernel && !name.starts_with('[')) {
      name = fmt::format("[{}]", name.substr(0, name.find(".ko")));
      std::ranges::replace(name, '-', '_');
    }
    ++tables[index_of(sample.event)][name];
  }
  std::erase(tables, Counts());
  return tables;
}

TEST(Corpus, SamplesPerEventAndModuleEqualPerfReport) {
  SKIP_WITHOUT_CORPUS();
  const Sandbox sandbox;
  if (!sandbox.has_program("perf")) GTEST_SKIP() << "perf is not installed";
  // A sample that was taken in kernel mode is the kernel's to Stipple. To perf it is [unknown] unless it lies in a map
  // that perf believes, so in these files, and only these, samples may move from that row to the kernel's.
  const std::set<std::string> unmapped_kernel{
      // They have no map of the kernel, as its addresses were hidden from the recorder.
      "perf-mem-load-ivybridge-4.4-b", "perfparser-lbr-callstack", "quipper-piped.header-features-aligned-6.12",
      "quipper-piped.header-features-group-desc-6.8", "simpleperf-arm32-regs-on-arm64", "wild-ppc64le-power9",
      // Their map covers these addresses, but perf uses it for the first sample only.
      "hiperf-arm64-fp", "hiperf-armv7", "simpleperf-android-app", "simpleperf-jit",
      // A few addresses lie outside the maps of the kernel and its modules.
      "quipper-lost-samples-4.4", "quipper-piped.lost-samples-4.4", "wild-kvm-host-guest"};
  size_t compared = 0;
  for (const Entry& entry : manifest()) {
    if (!entry.perf_opens) continue;
    SCOPED_TRACE(entry.name);
    std::vector<Counts> theirs = perf_modules(sandbox, entry.path);
    std::vector<Counts> ours = our_modules(LoadedProfile::read(entry.path));
    ASSERT_EQ(ours.size(), theirs.size());
    for (size_t i = 0; i < ours.size() && unmapped_kernel.contains(entry.name); ++i) {
      ASSERT_LE(ours[i]["[unknown]"], theirs[i]["[unknown]"]);
      const uint64_t moved = theirs[i]["[unknown]"] - ours[i]["[unknown]"];
      theirs[i]["[unknown]"] -= moved;
      theirs[i]["[kernel.kallsyms]"] += moved;
    }
    EXPECT_EQ(ours, theirs);
    ++compared;
  }
  EXPECT_GE(compared, 60U);
}

TEST(Corpus, EventsEqualTheReportThatTheProducerMade) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string name : {"eclipse-v1-default", "eclipse-v1-multievent"}) {
    const std::string report = read_file(corpus_path("perf-data/" + name + ".report.txt")).value();
    Counts expected;
    for (const std::string_view line : split(report, '\n')) {
      const auto words = split(line, ' ');
      if (line.starts_with("# Events:") && words[2] != "0")
        expected[std::string(words[3])] = *parse_number<uint64_t>(words[2]);
    }
    EXPECT_EQ(load(name).by_event(), expected);
  }
}

TEST(Corpus, EventsHaveTheirNamesWhereverAFileKeepsThem) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_EQ(load("perfparser-uprobe-piped").by_event(), (Counts{{"probe_untitled1:main", 1}}));
  EXPECT_EQ(load("simpleperf-kprobe").by_event(), (Counts{{"kprobes:myopen", 10}}));
  EXPECT_EQ(load("quipper-piped.hw-and-sw-3.4").by_event(), (Counts{{"cycles", 193}, {"cpu-clock", 4082}}));
  EXPECT_EQ(load("perfparser-hybrid-zstd-dwarf").by_event(), (Counts{{"cycles:Pu", 539}}));
  EXPECT_EQ(load("simpleperf-split-records-200-events").profile.events().size(), 200U);
}

TEST(Corpus, WhatIsLostOrSkippedIsReported) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_THAT(load("quipper-intel-pt-4.14").profile.quality.notes(), Contains(HasSubstr("Intel PT trace was skipped")));
  EXPECT_THAT(load("simpleperf-etm").profile.quality.notes(), Contains(HasSubstr("CoreSight ETM trace was skipped")));
  EXPECT_THAT(load("wild-stat-record-hybrid").profile.quality.notes(), Contains(HasSubstr("perf stat")));
  EXPECT_EQ(load("quipper-lost-samples-4.4").profile.quality[Counter::kLostByHardware], 2U);
  EXPECT_EQ(load("simpleperf-callchain-lost").profile.quality[Counter::kLostByProducer], 590U);
}

TEST(Corpus, EmbeddedSymbolsNameTheFrames) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_THAT(load("simpleperf-symbols").by_stack(), Contains(Key("main")));
  EXPECT_THAT(load("simpleperf-android-app").by_stack(),
              Contains(Key(HasSubstr("deflate;deflate_slow;longest_match"))));
  EXPECT_THAT(load("simpleperf-android-app").by_stack(), Contains(Key(HasSubstr("try_to_wake_up"))));
  EXPECT_THAT(load("simpleperf-offcpu").by_stack(), Contains(Key(HasSubstr("__start_thread;__pthread_start"))));
  EXPECT_THAT(load("simpleperf-jit").by_stack(), Contains(Key(HasSubstr("com.android.simpleperf.debuggable."))));
}

TEST(Corpus, MemorySamplesEqualPerfScript) {
  SKIP_WITHOUT_CORPUS();
  const Sandbox sandbox;
  if (!sandbox.has_program("perf")) GTEST_SKIP() << "perf is not installed";
  for (const char* name : {"pebs-ldlat-weight-struct-skylake.data", "perf-mem-load-ivybridge-4.4.data"}) {
    const std::string path = corpus_path("perf-mem/") + name;
    std::string ours;
    Details details;
    for (const LoadedProfile loaded = LoadedProfile::read(path); const Sample& sample : loaded.samples) {
      details.decode(sample.payload);
      ours += fmt::format("{:x} {:x} {}\n", details.data_address.value(), details.data_source.value(),
                          details.weight.value());
    }
    EXPECT_EQ(ours, sandbox.output("perf script -f -F addr,data_src,weight -i " + shell_quoted(path) +
                                   " | awk '{print $1, $2, $NF}'"));
  }
}

TEST(Corpus, BranchStacksEqualPerfScript) {
  SKIP_WITHOUT_CORPUS();
  const Sandbox sandbox;
  if (!sandbox.has_program("perf")) GTEST_SKIP() << "perf is not installed";
  for (const std::string name : {"quipper-branch-4.14", "quipper-branch-stack-spec", "quipper-branch-stack-hw-index"}) {
    std::string ours;
    Details details;
    for (const LoadedProfile loaded = load(name); const Sample& sample : loaded.samples) {
      details.decode(sample.payload);
      for (const Branch& branch : details.branches)
        ours += fmt::format("0x{:x} 0x{:x} {}\n", branch.from, branch.to, branch.cycles());
    }
    ASSERT_NE(ours, "");
    EXPECT_EQ(ours, sandbox.output("perf script -f -F brstack -i " +
                                   shell_quoted(corpus_path("perf-data/" + name + ".data")) +
                                   " | tr -s ' ' '\\n' | awk -F/ 'NF > 5 {print $1, $2, $6}'"));
  }
}

}  // namespace
}  // namespace stipple::test
