// The names that the resolver gives to data and to the ends of branches.
#include "memory/generated.h"

namespace stipple::test {
namespace {

using Names = Generated;

TEST_F(Names, DataHasItsSymbolAndKeepsItWithoutTheBinary) {
  generate("sharing");
  box.output("stipple export --to stipple -o kept.stipple sharing.data && rm counters");
  const std::string_view symbols = R"jq(.events[0].tables[0].rows[] | "\(.symbol) \(.samples)")jq";
  EXPECT_EQ(query("mem kept.stipple --by symbol", symbols), "counters 90\ntotal 30\ntable 10\n");
  EXPECT_EQ(query("c2c kept.stipple", R"jq(.lines[0].uses[] | "\(.symbol)+\(.symbol_offset)")jq"),
            "counters+0\ncounters+8\ncounters+16\n");
  EXPECT_EQ(query("mem sharing.data --by symbol", symbols), "null 130\n");
}

TEST_F(Names, PageFaultsFindTheirVariableWithEachLinker) {
  for (const std::string flags : {"-pie", "-no-pie", "-pie -fuse-ld=lld"}) {
    box.output("gcc -O1 -fPIE -Wl,--build-id " + flags + " -o faults counters.c &&" +
               "perf record -q -N -e page-faults:u -c 1 -d -o faults.data ./faults");
    EXPECT_EQ(query("mem faults.data --by symbol --function fill",
                    R"jq(.events[0].tables[0].rows[] | "\(.symbol) \(.region)")jq"),
              "table " + box.path("faults") + "\n");
  }
}

TEST_F(Names, BranchesHaveBothEnds) {
  generate("branches");
  generate("ibs");
  const std::string_view ends =
      R"jq(.events[0].rows[] | [.from, .targets[] | "\(.function)+\(.function_offset)"] | join(" "))jq";
  EXPECT_EQ(query("report --branches branches.data", ends), "fill+4 fill+0\nmain+0 add+0 count+0\n");
  EXPECT_EQ(query("report --branches ibs.data", ends), "fill+0 add+0\n");
}

}  // namespace
}  // namespace stipple::test
