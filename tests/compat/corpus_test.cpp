// opreport and pmcstat on real sessions and logs, against what the original tools left beside them.
#include <gmock/gmock.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

class PmcstatCorpus : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Logs, PmcstatCorpus,
                         testing::Values("fbsd12-atom-r311848", "fbsd12-xeon-r313730", "fbsd15-atom-forwarding",
                                         "fbsd15-atom-ipf-inet6", "fbsd15-atom-simple-tx"));

TEST_P(PmcstatCorpus, GivesPmcstatsCounts) {
  SKIP_WITHOUT_CORPUS();
  const Sandbox sandbox;
  const std::string name = corpus_path("pmclog/" + GetParam());
  const std::string log = shell_quoted(name + ".pmclog");
  sandbox.output("stipple pmcstat --event-name 0x6a=cpu_clk_unhalted.core_p -G graph -R " + log);
  // Each counter's title and, within it, the samples of each image and of each depth. pmcstat left out three callers
  // that point into the loader's data, which only the loader's file tells from code.
  sandbox.write("sums.awk", R"(/^@/ { print ++counter, $0; next }
    /^ .*ld-elf.so.1\+/ || !NF { next }
    { samples = substr($2, 2) + 0; sum[counter " depth " match($0, /[^ ]/)] += samples }
    /^[^ ]/ { sub(/.*[\/ ]/, ""); sum[counter " in " $0] += samples }
    END { for (key in sum) print key, sum[key] })");
  const std::string expected = sandbox.output("awk -f sums.awk " + shell_quoted(name + ".graph.txt") + " | sort");
  EXPECT_THAT(expected, testing::HasSubstr("1 in kernel "));
  EXPECT_EQ(sandbox.output("awk -f sums.awk graph | sort"), expected);
  EXPECT_EQ(sandbox.output("stipple pmcstat -R " + log + " | grep -c ^callchain"),
            sandbox.output("awk '/^@/ { sum += substr($3, 2) } END { print sum }' graph"));
}

// The sum of a little-endian, 64-bit sample file's counts.
uint64_t sum_of(const std::string& path) {
  const std::string contents = read_file(path).value();
  const ByteReader file(as_bytes(contents), std::endian::little);
  const size_t header = file.at(4).u32() == 0x13 ? 72 : 88;
  uint64_t sum = 0;
  for (size_t node = 1; node < file.at(header + 4).u32(); ++node) sum += file.at(header + 32 + node * 16 + 8).u32();
  return sum;
}

class OpreportCorpus : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Sessions, OpreportCorpus,
                         testing::Values("amd-vdso", "arm64-darknet", "java-callgraph", "rhel6-haswell",
                                         "rust-kallsyms"));

TEST_P(OpreportCorpus, GivesTheCountsOfTheSampleFiles) {
  SKIP_WITHOUT_CORPUS();
  const std::string session = corpus_path("oprofile/" + GetParam() + "/oprofile_data");
  Counts images;
  uint64_t calls = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(session + "/samples/current")) {
    const std::string folder = entry.path().parent_path();
    if (!entry.is_regular_file() || folder.find("{dep}") == std::string::npos) continue;
    const bool has_calls = folder.find("{cg}") != std::string::npos;
    (has_calls ? calls : images[std::string(file_name(folder))]) += sum_of(entry.path());
  }
  const Sandbox sandbox;
  const std::string opreport = "stipple opreport -n --session-dir " + shell_quoted(session);
  // An anonymous region's folder is TGID.START.END.
  const std::string rows =
      sandbox.output(opreport + R"( -m all | sed -E 's/[^ ]+ .tgid:(.*) range:(.*)-(.*).$/\1.\2.\3/')");
  Counts reported;
  for (std::string_view row : split(rows, '\n')) {
    const uint64_t samples = parse_number<uint64_t>(take_word(row)).value();
    take_word(row);
    reported[std::string(row)] += samples;
  }
  EXPECT_EQ(reported, images);

  const auto sum = [&](const std::string& words, const std::string& lines) {
    return std::stoull(sandbox.output(opreport + words + " | awk '" + lines + " { sum += $1 } END { print sum + 0 }'"));
  };
  const std::string log = read_file(session + "/samples/operf.log").value();
  const std::string_view label = "non-backtrace samples: ";
  EXPECT_EQ(sum(" -l", ""), std::stoull(log.substr(log.rfind(label) + label.size(), 20)));
  // Each call is listed twice: above its callee and below its caller.
  EXPECT_EQ(sum(" -c", "/^ / && !/.self.$/"), 2 * calls);
}

}  // namespace
}  // namespace stipple::test
