// The queries in examples/fleet, over the exports of several hosts, in the real engines.
#include <gmock/gmock.h>

#include "agent/made.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

constexpr std::string_view kAnswers = R"(db1	2023-11-14 22:00:00	11
web1	2023-11-14 22:00:00	3
web1	2023-11-14 23:00:00	5
web2	2023-11-14 22:00:00	7
main	15
walk	12
parse<"x">	3
main;parse<"x">	3
main;query	11
main;walk;walk	5
)";

class Fleet : public testing::Test {
 protected:
  void SetUp() override {
    box.output("mkdir web db exports; cp $SOURCE/examples/fleet/* .");
    const Facts web1{{"host", "web1"}, {"service", "shop"}, {"label.zone", "east"}, {"label.note", "a \"b\""}};
    write("web/1", 0, web1, "main;parse<\"x\">", 3);
    write("web/2", 1, {{"host", "web2"}, {"service", "shop"}, {"label.zone", "west"}}, "main;walk", 7);
    write("web/3", 3600, web1, "main;walk;walk", 5);
    write("db/1", 0, {{"host", "db1"}, {"label.zone", "east"}}, "main;query", 11);
    // Both web hosts have a thread 100, and go into one export.
    box.output("for folder in web db; do stipple export --to jsonl $folder >exports/$folder.jsonl; done");
  }

  void write(const std::string& name, uint64_t seconds, Facts facts, const char* stack, uint64_t count) const {
    LoadedProfile made = recording_at(seconds, std::move(facts));
    made.add_samples(stack, count);
    made.write("stipple", box.path(name + ".stipple"));
  }

  Sandbox box;
};

TEST_F(Fleet, DuckDb) {
  const std::string duckdb = "$SOURCE/build/duckdb/bin/duckdb";
  if (!box.has_program(duckdb)) GTEST_SKIP() << "DuckDB is absent; see tests/exports/setup.sh";
  EXPECT_EQ(box.output(duckdb + " -list -noheader -separator $'\\t' <duckdb.sql"), kAnswers);
}

TEST_F(Fleet, ClickHouse) {
  if (!box.has_program("$SOURCE/build/clickhouse/usr/sbin/clickhouse-server")) {
    GTEST_SKIP() << "ClickHouse is absent; see tests/agent/setup.sh";
  }
  EXPECT_EQ(box.output(R"sh(
      source $SOURCE/tests/agent/clickhouse.sh
      clickhouse --multiquery <clickhouse-table.sql
      cat exports/*.jsonl | clickhouse --query 'INSERT INTO samples FORMAT JSONEachRow'
      clickhouse --multiquery <clickhouse.sql)sh"),
            kAnswers);
}

TEST_F(Fleet, CsvHasTheLabelsToo) {
  EXPECT_THAT(box.output("stipple export --to csv web | sed -n 2p"),
              testing::EndsWith(R"(,,"shop","note=a ""b"";zone=east")"
                                "\n"));
}

}  // namespace
}  // namespace stipple::test
