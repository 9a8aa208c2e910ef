// `stipple decode`, and the real recordings and dumps, against what perf prints.
#include <fmt/core.h>

#include "memory/generated.h"

namespace stipple::test {
namespace {

using testing::HasSubstr;
using Decode = Generated;
using Corpus = Generated;

// Prints "FIELD VALUE" for the fields that perf shows of an IBS op or fetch, wherever Stipple has them.
constexpr std::string_view kAsPerfNamesThem = R"jq(
  (.op // empty | {MaxCnt: .period, CurCnt: .count, CompToRetCtr: .completion_to_retire, TagToRetCtr: .tag_to_retire,
     Microcode: .microcoded, BrnRet: (.branch != null), OpBrnTaken: .branch.taken, OpBrnMisp: .branch.mispredicted,
     OpReturn: .branch.return, L3MissOnly: .l3_miss_only} + (.access | {LdOp: .load, StOp: .store,
     DcL1TlbMiss: .l1_tlb_miss, DcMiss: .l1_miss, DcMisAcc: .misaligned, DcWcMemAcc: .write_combining,
     DcUcMemAcc: .uncacheable, DcLockedOp: .locked, DcMissNoMabAlloc: .joined_miss, L2Miss: .l2_miss, SwPf: .prefetch,
     OpMemWidth: .width, OpDcMissOpenMemReqs: .open_requests, DcMissLat: .miss_latency, RmtNode: .remote_node,
     TlbRefillLat: .tlb_refill_latency})),
  (.fetch // empty | {MaxCnt: .period, Cnt: .count, Lat: .latency, Comp: .completed, IcMiss: .l1_miss,
     L1TlbMiss: .l1_tlb_miss, L2TlbMiss: .l2_tlb_miss, RandEn: .randomised, L2Miss: .l2_miss, L3MissOnly: .l3_miss_only,
     FetchOcMiss: .op_cache_miss, FetchL3Miss: .l3_miss})
  | [to_entries[] | select(.value != null) | "\(.key) \({"true": 1, "false": 0}[.value | tostring] // .value)"] | join(","))jq";

// Checks each line of ours.txt against the sample at the same place in perf.txt, and prints how many fields agree.
constexpr std::string_view kCompare = R"sh(
  awk 'NR == FNR { if (/ibs_(op|fetch)_ctl/) ++n; gsub(/[ \t]+/, " "); perf[n] = perf[n] " " $0 " "; next }
       { for (i = split($0, fields, ","); i > 0; --i)
           if (index(perf[FNR], " " fields[i] " ")) ++agreed; else print "sample", FNR, "differs in", fields[i] }
       END { print agreed }' perf.txt ours.txt)sh";

TEST_F(Decode, RandomIbsSamplesAgreeWithPerf) {
  generate("random_ibs");
  box.output("perf report -D -i random_ibs.data > dump.txt; grep -i '^ibs' dump.txt > perf.txt");
  // The payload of each 120-byte sample record starts at byte 52.
  box.output(R"sh(awk '/size 120 bytes/ { for (i = 0; i < 8; ++i) { getline; row = row substr($0, 11, 48) }
                                          print substr(row, 3 * 52 + 1, 3 * 68); row = "" }' dump.txt > payloads.txt)sh");
  box.write("ours.txt", query("decode ibs --hex payloads.txt", kAsPerfNamesThem));
  const std::string agreed = box.output(kCompare);
  ASSERT_THAT(agreed, testing::MatchesRegex("[0-9]+\n"));
  EXPECT_GT(std::stoi(agreed), 300 * 23);
}

TEST_F(Decode, PebsRecordsInEveryFormOfFile) {
  box.output(
      "python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack(\"<24Q\", *range(18), 1, 0x5000, 0x27, "
      "130, 0x401000, 0x2a00000384) * 2)' > pebs.bin; gzip -k pebs.bin; od -An -v -tx1 pebs.bin > pebs.txt;"
      "(printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/' pebs.txt | head -c -2) > windows.txt");
  for (const std::string file : {"pebs.bin", "pebs.bin.gz", "- < pebs.bin", "--hex pebs.txt", "--hex windows.txt"}) {
    EXPECT_EQ(
        query(
            "decode pebs --format 2 --kind load-latency " + file,
            R"jq("\(.offset) \(.ip) \(.weight) \(.data_source) \(.source.snoop) \(.transaction) \(has("timestamp"))")jq"),
        "0 0x401000 130 0x1066a800842 modified 0x2a false\n192 0x401000 130 0x1066a800842 modified 0x2a false\n");
  }
  const Outcome cut = box.run("head -c 200 pebs.bin | stipple decode pebs --format 2 --kind plain -");
  EXPECT_EQ(cut.status, 1);
  EXPECT_THAT(cut.out, testing::ContainsRegex("weight +900\n"));
  EXPECT_THAT(cut.err, HasSubstr("the record at offset 192 of standard input"));
}

TEST_F(Decode, AnAddressThatAListingLacksIsAbsent) {
  box.write("registers.txt", "IbsOpData3: 0xc60002\r\n");
  EXPECT_EQ(query("decode ibs --registers registers.txt", ".ip, .data_address, .op.access.width"), "null\nnull\n4\n");
  EXPECT_THAT(box.run("stipple decode ibs --registers registers.txt").err, HasSubstr("--capabilities 0xbff for Zen 4"));
  EXPECT_EQ(box.run("stipple decode ibs --registers --capabilities 0x3ff registers.txt").err, "");
}

TEST_F(Decode, ARepeatedRegisterStartsASample) {
  box.write("registers.txt", "IbsOpData3: 31960092\nIbsOpData3: 00c40001\nIbsOpRip: 10\nIbsOpRip: 20\n");
  EXPECT_EQ(query("decode ibs --registers registers.txt", R"jq("\(.offset) \(.ip) \(.op.access.width)")jq"),
            "0 null 32\n21 0x10 4\n55 0x20 null\n");
}

TEST_F(Decode, TheFieldsOfARegisterThatAListingLacksAreAbsent) {
  const auto fields = [&](const std::string& listing, const std::string& filter) {
    box.write("registers.txt", listing);
    return query("decode ibs --registers --capabilities 0x10bff registers.txt", filter + " | tojson");
  };
  const std::string some = "[.instruction_latency, .op.tag_to_retire, .op.microcoded, .op.access.streaming_store]";
  EXPECT_EQ(fields("IbsOpData3: 81", some), "[null,null,null,null]\n");
  EXPECT_EQ(fields("IbsOpData: 0\nIbsOpData2: 0\nIbsOpData3: 81", some), "[0,0,false,false]\n");
  EXPECT_EQ(fields("IbsOpRip: 10", ".op"), "{}\n");
  EXPECT_EQ(fields("IbsFetchLinAd: 10\nic_ibs_ext_ctl: 7", ".fetch"), "{\"tlb_refill_latency\":7}\n");
}

TEST_F(Decode, ACarriageReturnAloneEndsALine) {
  box.write("registers.txt", "IbsOpRip: 10\rIbsOpData3: c60002\r");
  EXPECT_EQ(query("decode ibs --registers registers.txt", ".ip, .op.access.width"), "0x10\n4\n");
  const std::string record(size_t{2} * 144, '0');
  box.write("dump.txt", "00: " + record + "  ...\r90: " + record + "  ...\r");
  EXPECT_EQ(query("decode pebs --format 0 --kind plain --hex dump.txt", ".offset"), "0\n144\n");
}

TEST_F(Decode, WrongCallsAndWrongFilesAreNamed) {
  box.output(
      "printf '00: 0102  ..\\n10: 03' > gap.txt; echo 'ab c' > odd.txt; : > empty; head -c 4096 /dev/zero > zeros");
  for (const auto& [command, status, message] : std::initializer_list<std::tuple<std::string, int, std::string>>{
           {"", 2, "pebs, ibs or cpumf"},
           {"pebs zeros", 2, "--format and --kind"},
           {"pebs --format 7 --kind plain zeros", 2, "0 to 6"},
           {"pebs --format 1 --kind 0x1cd zeros", 2, "load-latency"},
           {"pebs --format 4 --kind plain zeros", 1, "says that it has 0 bytes"},
           {"ibs zeros", 1, "no capability word"},
           {"ibs --hex odd.txt", 1, "line 1 has 'c'"},
           {"ibs --hex gap.txt", 1, "line 2 has offset 0x10, but the bytes before it end at 0x2"},
           {"ibs --registers odd.txt", 1, "no line names an IBS register"},
           {"cpumf empty", 1, "no record"},
           {"cpumf zeros", 1, "machine type"}}) {
    const Outcome outcome = box.run("stipple decode " + command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Decode, CounterSetsBeforeDamageArePrinted) {
  const auto decode = [&](const std::string& rest) {
    box.write("sets.txt", "feef000000010000 0000000000000007 " + rest);
    const Outcome outcome = box.run("stipple decode cpumf --counters --json --hex sets.txt");
    return fmt::format("{} sets, status {}, {}", std::ranges::count(outcome.out, '\n'), outcome.status, outcome.err);
  };
  const std::string trailer(128, '0');
  EXPECT_EQ(decode("feef000100010000 0000000000000008 " + trailer), "2 sets, status 0, ");
  for (const std::string& rest : {"ffef000100010000 0000000000000008 " + trailer, std::string("feef000100010000 00"),
                                  trailer.substr(2), trailer + "feef000000000000"}) {
    EXPECT_THAT(decode(rest), testing::MatchesRegex("1 sets, status 1, .* at offset 16 of .*")) << rest;
  }
}

TEST_F(Corpus, PebsLevelsAndWeightsEqualPerfsSampleBySample) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, samples] : {std::pair("pebs-ldlat-weight-struct-skylake", "14\n"),
                                      {"perf-mem-load-ivybridge-4.4", "14\n"},
                                      {"perf-mem-load-ivybridge-4.4-b", "16\n"}}) {
    const std::string file = shell_quoted(corpus_path(fmt::format("perf-mem/{}.data", name)));
    box.write("ours.txt", query("mem --samples " + file, R"jq("\(.address) \(.data_source) \(.level) \(.latency)")jq"));
    EXPECT_EQ(box.read("ours.txt"), box.output("perf script -f -F addr,data_src,weight -i " + file + R"sh( | sed -E '
        s/^ *(\w+) +(\w+) .*LVL ([^|]*)\|.* ([0-9]+) *$/0x\1 0x\2 \3 \4/; s/ or [^ ]+ hit/ hit/; s/ hit//
        s/LFB(.MAB)?/fill buffer/; s/Local RAM/RAM/; s/Remote RAM( \(1 hop\))?/remote RAM/
        s/Remote (Cache \(1 hop\)|Any cache)/remote cache/')sh"));
    EXPECT_EQ(box.output("wc -l < ours.txt"), samples);
  }
}

TEST_F(Corpus, IbsDumpsDecodeToTheValuesBesideThem) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, flags, fields] : std::initializer_list<std::tuple<std::string, std::string, std::string>>{
           {"kernel-commit-2021-fetch-and-op", "--registers perf.txt", "29\n"},
           {"kernel-commit-zen4-l3missonly", "--registers --capabilities 0xbff perf.txt", "35\n"},
           {"manpage-zen4-remote-dram-store", "--registers --capabilities 0xbff perf.txt", "21\n"},
           {"genoa-op-record-hex-and-decoded", "--hex --skip 52 <(grep '^\\.  0' perf.txt)", "23\n"}}) {
    box.output("cat " + shell_quoted(corpus_path("ibs/" + name + ".txt")) + " > perf.txt");
    box.write("ours.txt", query("decode ibs " + flags, kAsPerfNamesThem));
    EXPECT_EQ(box.output(kCompare), fields) << name;
  }
}

TEST_F(Corpus, DumpsWithoutPerfsDecoding) {
  SKIP_WITHOUT_CORPUS();
  box.output("grep -a '^\\.  0' " + shell_quoted(corpus_path("ibs/fetch-and-op-records-hex.txt")) + " > both.txt");
  // Beside them stand only the records' addresses and periods, and the hardware counts in sixteens.
  EXPECT_EQ(query("decode ibs --hex --skip 60 <(head -6 both.txt)", ".ip, .fetch.period"), "0xdee91a\n35040\n");
  EXPECT_EQ(query("decode ibs --hex --skip 60 <(tail -8 both.txt)", ".ip, .op.period"), "0x7fffecd43aef\n468096\n");
  EXPECT_EQ(query("decode ibs --registers " + shell_quoted(corpus_path("ibs/amd-perf-tools-msr-dump.txt")),
                  R"jq((.fetch // empty | "\(.latency) \(.randomised)"), (.op // empty | "\(.period) \(.count)"))jq"),
            "141 true\n0 false\n122560 102476\n");
}

TEST_F(Corpus, S390Dumps) {
  SKIP_WITHOUT_CORPUS();
  // The dump of the counters breaks off in their second set, so this takes the first.
  box.output("grep '^\\.  0' " + shell_quoted(corpus_path("s390/cpumcf-diag-record-hex-partial.txt")) +
             " | cut -c11-58 | tr -d ' \\n' | cut -c121-232 > counters.txt");
  EXPECT_EQ(query("decode cpumf --counters --hex counters.txt", ".set, .counters[0], .counters[5]"),
            "0\n23906477\n557569\n");

  // Only the values of the sample-data block were published, so its bytes are put together from them.
  box.write("block.py", R"py(import re, struct, sys
text = open(sys.argv[1]).read()
value = lambda name: int(re.search(name + r":(\w+)", text)[1], 16)
entry = struct.pack(">4Q", 0x0001003640000000 | value("ASN"), value("IA"), value("GPP"), value("HPP")) + b"\x80\x05"
trailer = struct.pack(">2QxQ23x2Q", 0xA00000000020009F, 0, value("Time"), value(" 1"), value("TOD"))
sys.stdout.buffer.write((entry.ljust(191, b"\0") * 3).ljust(4032, b"\0") + trailer))py");
  box.output("python3 block.py " + shell_quoted(corpus_path("s390/cpumsf-aux-basic-diag-trailer.txt")) +
             " > block.bin");
  EXPECT_EQ(query("decode cpumf block.bin", R"jq(.clock, .time, (.entries[] | "\(.offset) \(.ip) \(.wait)"))jq"),
            "0xd4ab59a8450fa108\n2917892678552\n0 0xc2f1bc true\n191 0xc2f1bc true\n382 0xc2f1bc true\n");
}

}  // namespace
}  // namespace stipple::test
