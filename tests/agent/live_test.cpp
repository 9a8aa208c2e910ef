// The agent on real processes, all of which the test starts.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "base/clock.h"
#include "capture/cgroup.h"
#include "capture/perf_event.h"
#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;

// `job COMMAND` starts a shell, $job, that runs COMMAND at `release`. `agent FLAGS` starts $agent, and waits
// until it records.
constexpr std::string_view kPrelude = R"sh(
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
job() { mkfifo gate; bash -c "read <gate; $1" & job=$!; }
release() { echo >gate; }
agent() { stipple agent "$@" 2>log & agent=$!; await 'grep -qs "profiling .* into" log'; }
files() { ls profiles | wc -l; }
)sh";

std::string spell(uint64_t date) { return fmt::format("@{}.{:09}", date / kSecond, date % kSecond); }

class Agent : public testing::Test {
 protected:
  void SetUp() override {
    if (KernelSupport::probe().refusal != 0) GTEST_SKIP() << "this user may not use perf events";
  }

  std::string run(std::string_view script) const { return box.output(fmt::format("{}{}", kPrelude, script)); }

  std::vector<LoadedProfile> files() const {
    std::set<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(box.path("profiles"))) paths.insert(entry.path());
    std::vector<LoadedProfile> loaded;
    loaded.reserve(paths.size());
    for (const std::string& path : paths) loaded.push_back(LoadedProfile::read(path));
    return loaded;
  }

  // The CPU time of the stacks that hold `frames`.
  double seconds_in(std::string_view frames) const {
    uint64_t time = 0;
    for (const LoadedProfile& file : files()) {
      for (const Sample& sample : file.samples) {
        if (file.text_of(sample.stack).find(frames) != std::string::npos) time += sample.period;
      }
    }
    return to_seconds(time);
  }

  // The file `name` has the very samples that `folders` have for its `span`.
  void expect_scrape_matches(std::string_view name, uint64_t span, std::string_view folders) const {
    const LoadedProfile got = LoadedProfile::read(box.path(name));
    const uint64_t since = got.profile.origin.start_date;
    box.output(fmt::format("stipple export --to stipple -o same {} --since {} --until {}", folders, spell(since),
                           spell(since + span)));
    EXPECT_GT(got.sample_count(), 0);
    EXPECT_EQ(got.by_stack(), LoadedProfile::read(box.path("same")).by_stack());
  }

  Sandbox box;
};

TEST_F(Agent, FilesFollowOneAnotherWithoutAGap) {
  run("job 'shares 3; true'; agent -p $job -F 999 --rotate 1 --host web1 --service shop --label zone=a; release; wait "
      "$agent");
  EXPECT_THAT(box.read("log"), HasSubstr("the processes have ended"));
  const std::vector<LoadedProfile> all = files();
  ASSERT_GE(all.size(), 3);
  Origin last;
  for (const LoadedProfile& file : all) {
    const Origin& origin = file.profile.origin;
    if (last.end_time != 0) {
      EXPECT_EQ(origin.start_time, last.end_time);
      EXPECT_EQ(origin.start_date - last.start_date, last.end_time - last.start_time);
    }
    for (const Sample& sample : file.samples) {
      ASSERT_TRUE(sample.time >= origin.start_time && sample.time <= origin.end_time);
    }
    EXPECT_EQ(file.profile.quality[Counter::kDamagedParts], 0);
    EXPECT_THAT(origin.facts, testing::IsSupersetOf({testing::Pair("host", "web1"), testing::Pair("service", "shop"),
                                                     testing::Pair("label.zone", "a")}));
    last = origin;
  }
  EXPECT_THAT(seconds_in(";main;"), DoubleNear(3, 0.2));
  EXPECT_THAT(seconds_in(";main;half"), DoubleNear(1.5, 0.15));
}

TEST_F(Agent, AnOrphanIsStillFollowed) {
  run("job 'shares 2.5 & exit'; agent -p $job --rotate 1; release; wait $agent");
  EXPECT_THAT(seconds_in(";main;"), DoubleNear(2.5, 0.3));
}

TEST_F(Agent, ACgroupMayBeRemovedAndMadeAnew) {
  const auto hierarchy = CgroupHierarchy::find();
  if (!hierarchy || !KernelSupport::probe().may_sample_cpus || access(hierarchy->own_directory.c_str(), W_OK) != 0) {
    GTEST_SKIP() << "this user may not make and sample a cgroup";
  }
  const std::string cgroup = fmt::format("{}/agent-test-{}.service", hierarchy->own_directory, getpid());
  run("cgroup=" + shell_quoted(cgroup) + R"sh(
      inside() { (echo $BASHPID >"$cgroup/cgroup.procs"; exec "$@"); }
      mkdir "$cgroup"; agent -G "$cgroup"; inside shares 0.4
      rmdir "$cgroup"; await 'grep -q "trying again" log'
      mkdir "$cgroup"; await '(($(files) == 2))'; inside deep 5 0.4
      kill $agent; wait $agent)sh");
  rmdir(cgroup.c_str());
  EXPECT_GT(seconds_in(";main;half"), 0);
  EXPECT_GT(seconds_in(";descend;"), 0);
  const std::vector<LoadedProfile> all = files();
  EXPECT_EQ(all.at(0).profile.origin.fact("service"), fmt::format("agent-test-{}", getpid()));
  EXPECT_THAT(all.at(0).profile.quality.notes(), Contains(HasSubstr("The cgroup was removed")));
  EXPECT_THAT(all.at(1).profile.quality.notes(), Contains(HasSubstr("could not record for")));
}

TEST_F(Agent, ABudgetLowersTheRateAndWeightsStayRight) {
  run("job 'exec shares 4'; agent -p $job -F 5000 --rotate 2 --budget 0.5; release; wait $agent");
  const std::vector<LoadedProfile> all = files();
  double allowance = 0.3;
  for (const LoadedProfile& file : all) {
    const uint64_t period = kSecond / file.profile.events().front().frequency;
    for (const Sample& sample : file.samples) ASSERT_EQ(sample.period, period);
    allowance += 2 * to_seconds(period);
  }
  EXPECT_EQ(all.front().profile.events().front().frequency, 5000);
  EXPECT_LT(all.back().profile.events().front().frequency, 5000);
  EXPECT_THAT(all.back().profile.quality.notes(), Contains(HasSubstr("lowered the rate")));
  EXPECT_THAT(seconds_in(";main;"), DoubleNear(4, allowance));
}

TEST_F(Agent, TheFolderStaysBelowItsLimit) {
  const std::string most = run(R"sh(
      mkdir profiles; truncate -s 45K profiles/20200101T000000.000Z.stipple
      job 'exec shares 1000'; agent -p $job -F 999 --max-bytes 64K; release
      await 'cat profiles/* 2>/dev/null | wc -c >>sizes; [[ ! -e profiles/20200101T000000.000Z.stipple ]]'
      kill $agent; wait $agent; sort -n sizes | tail -1)sh");
  EXPECT_LE(std::stoi(most), 64 << 10);
  EXPECT_GE(files().size(), 2);
}

TEST_F(Agent, NothingPilesUpAsProcessesAndBinariesComeAndGo) {
  // Each round runs a new binary and 50 short processes. Of each three seconds, the least is taken.
  std::istringstream readings(run(R"sh(
      job 'for ((n = 0; ; n++)); do cp $(which shares) copy$n; ./copy$n 0.01; rm copy$n
           for i in {1..50}; do /bin/true; done; done'
      agent -p $job -F 499 --rotate 1; release
      least() { for _ in {1..30}; do
          echo $(awk '/^RssAnon/ {print $2}' /proc/$agent/status) $(wc -l </proc/$agent/maps) $(ls /proc/$agent/fd | wc -l)
          sleep 0.1; done >readings
        for column in 1 2 3; do cut -d ' ' -f $column readings | sort -n | sed -n 1p; done; }
      await '(($(files) >= 3))'; least; await '(($(files) >= 10))'; least)sh"));
  std::array<int, 6> values{};
  for (int& value : values) ASSERT_TRUE(readings >> value);
  EXPECT_LT(values[3], values[0] + 4096) << "KiB of memory";
  EXPECT_LT(values[4], values[1] + 15) << "mappings";
  EXPECT_LT(values[5], values[2] + 15) << "descriptors";
}

TEST_F(Agent, GoToolPprofScrapesAcrossARotation) {
  if (box.run("go tool -n pprof && command -v curl").status != 0) GTEST_SKIP() << "it needs go and curl";
  const std::string replies = run(R"sh(
      job 'exec deep 5 1000'; agent -p $job --rotate 1 --listen 0; release; await 'grep -q serving log'
      url=$(sed -n 's/.*serving //p' log); export no_proxy=127.0.0.1 PPROF_TMPDIR=$PWD
      curl -sf -o got.pb.gz "$url?seconds=2" & other=$!
      go tool pprof -top -cum -seconds 2 "$url" >top; wait $other
      for wrong in "$url?seconds=0" "$url?seconds=601" "$url?seconds=x" "${url%/*}/heap"; do
        curl -s -o /dev/null -w '%{http_code} ' "$wrong"; done
      curl -s -o /dev/null -w '%{http_code} ' -X POST "$url"
      port=${url##*:}; stipple agent -p $job -o other --listen ${port%%/*} 2>taken || true
      curl -s "$url?seconds=500" >/dev/null & sleep 0.3; kill $agent; wait $agent)sh");
  EXPECT_EQ(replies, "400 400 400 404 405 ");
  EXPECT_THAT(box.read("log"), HasSubstr("serving http://127.0.0.1:"));
  EXPECT_THAT(box.read("taken"), HasSubstr("Address already in use"));
  EXPECT_THAT(box.read("top"),
              testing::AllOf(HasSubstr("Type: cpu\n"), HasSubstr("Duration: 2s"), HasSubstr(" descend")));
  expect_scrape_matches("got.pb.gz", 2 * kSecond, "profiles");
}

class Scraped : public Agent {
 protected:
  void SetUp() override {
    Agent::SetUp();
    if (!box.has_program("curl")) GTEST_SKIP() << "curl is not installed";
  }

  std::string serve(std::string_view flags, std::string_view script) const {
    return run(fmt::format(R"sh(
      job 'exec shares 1000'; agent -p $job --listen 0 {}; release; await 'grep -q serving log'
      url=$(sed -n 's/.*serving //p' log); export no_proxy=127.0.0.1
      {})sh",
                           flags, script));
  }
};

TEST_F(Scraped, HasTheFilesThatWereTakenAwayMeanwhile) {
  serve("--rotate 1", R"sh(
      mkdir kept; curl -sf -o got "$url?seconds=4" & scrape=$!
      while kill -0 $scrape; do ls -d profiles/* | head -n -1 | xargs -r mv -t kept; sleep 0.1; done
      wait $scrape; kill $agent; wait $agent)sh");
  expect_scrape_matches("got", 4 * kSecond, "kept profiles");
}

TEST_F(Scraped, RefusalsSayWhy) {
  EXPECT_EQ(serve("", R"sh(
      for i in $(seq 17); do curl -s "$url?seconds=600" >>replies & done
      await 'test -s replies'; kill $agent; wait $agent; await 'test $(wc -l <replies) = 17'; uniq replies)sh"),
            "16 requests are running already\nthe agent is stopping\n");
}

TEST_F(Scraped, ClientsThatLeaveMakeRoom) {
  serve("", R"sh(
      for i in $(seq 17); do curl -s "$url?seconds=600" >>replies & clients+=" $!"; done
      await 'test -s replies'; kill $clients || true; await 'curl -sf -o got "$url?seconds=1"')sh");
  EXPECT_GT(LoadedProfile::read(box.path("got")).sample_count(), 0);
}

TEST_F(Scraped, AClientThatSendsNoMoreStillGetsItsProfile) {
  if (!box.has_program("python3")) GTEST_SKIP() << "python3 is not installed";
  box.write("client.py", R"py(import socket, sys, urllib.parse
client = socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(sys.argv[1]).port))
client.sendall(b"GET /debug/pprof/profile?seconds=2 HTTP/1.0\r\n\r\n")
client.shutdown(socket.SHUT_WR)
print(client.makefile("rb").readline().split()[1].decode())
)py");
  EXPECT_EQ(serve("", "python3 client.py $url"), "200\n");
}

TEST_F(Agent, BeginsANewFileWhenItsOwnIsDeleted) {
  run(R"sh(job 'exec shares 1000'; agent -p $job --rotate 1h; rm profiles/*; release
      await 'stipple report profiles >now; grep -q half now'; kill $agent; wait $agent)sh");
  EXPECT_THAT(box.read("log"), HasSubstr("was deleted while it was written"));
  EXPECT_EQ(files().size(), 1);
}

TEST_F(Agent, NamesTheDescendantsThatItMayNotSample) {
  if (geteuid() != 0 || read_number("/proc/sys/kernel/perf_event_paranoid").value_or(3) > 2) {
    GTEST_SKIP() << "it needs root, and perf events for an ordinary user";
  }
  // A program that its user cannot read is not dumpable.
  EXPECT_THAT(run(R"sh(cp $(command -v stipple) .; install -m 111 $(command -v sleep) closed; chmod 755 ..; chmod 777 .
      user='setpriv --reuid 65534 --regid 65534 --clear-groups env -u XDG_CACHE_HOME HOME=/nowhere'
      $user sh -c './closed 600 & echo $! >pid; wait' & job=$!; await 'grep -qx closed /proc/$(cat pid)/comm'
      $user ./stipple agent -p $job -d 0.3; kill $(cat pid); COLUMNS=999 stipple info profiles)sh"),
              HasSubstr("only root can sample them: closed."));
}

TEST_F(Agent, OpensNoSocketUnlessAskedAndLeavesAProfileWhenKilled) {
  EXPECT_EQ(run(R"sh(
      job 'exec shares 1000'; agent -p $job; release; find /proc/$agent/fd -lname 'socket:*' -name '??*' -o -lname 'socket:*' -name '[3-9]'
      stipple agent -p $job 2>second || true
      await 'stipple report profiles >now; grep -q half now'; kill -KILL $agent; kill -0 $job)sh"),
            "");
  EXPECT_THAT(box.read("second"), HasSubstr("another agent is writing to profiles"));
  EXPECT_GT(seconds_in(";main;half"), 0);
}

TEST_F(Agent, WrongCallsSayWhy) {
  for (const auto& [arguments, message] : {std::pair{"", "nothing to profile"},
                                           {"-p x", "not the id of a process"},
                                           {"-p 2147483647", "no process 2147483647 is running"},
                                           {"-G no-such-cgroup", "cgroup"},
                                           {"-p $$ --rotate 0.1", "a second or more"},
                                           {"-p $$ --max-age 1w", "--max-age takes a time"},
                                           {"-p $$ --max-age 200000d", "below 285 years"},
                                           {"-p $$ --max-bytes 99999999999T", "--max-bytes takes a size"},
                                           {"-p $$ --budget 0", "above 0"},
                                           {"-p $$ --label 'a b=c'", "--label takes KEY=VALUE"},
                                           {"-p $$ -o no/such", "cannot create no/such"}}) {
    const Outcome outcome = box.run(fmt::format("stipple agent -d 1 {}", arguments));
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
  }
}

}  // namespace
}  // namespace stipple::test
