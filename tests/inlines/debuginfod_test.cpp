#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/file.h"
#include "inlines/programs.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

// A port on loopback that takes connections and never answers, or else refuses them.
class DeadServer {
 public:
  explicit DeadServer(bool listens) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    if (listens) listen(socket_.get(), 64);
    port_ = ntohs(address.sin_port);
  }

  std::string environment() const {
    return fmt::format("no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:{}",
                       port_);
  }
  bool was_asked() const {
    pollfd waiting{socket_.get(), POLLIN, 0};
    return poll(&waiting, 1, 0) == 1;
  }

 private:
  Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  uint16_t port_ = 0;
};

using Debuginfod = Inlines;

constexpr const char* kStrip = "mkdir served; objcopy --only-keep-debug app served/app.debug; strip app; cp app served";

TEST_F(Debuginfod, ServesSampledModulesAndThenItsCacheDoes) {
  // Debian's server listens on every interface, so it gets a network that has only loopback.
  if (sandbox_.run("unshare -rn ip link set lo up").status != 0) GTEST_SKIP() << "no network namespace can be made";
  sandbox_.output("echo 'int idle;' | gcc -shared -xc - -nostdlib -s -Wl,--build-id=0x1d1e1d1e -o libidle.so");
  record_spin("-g -Wl,--no-as-needed $PWD/libidle.so", kStrip);
  sandbox_.write("serve", fmt::format(R"(set -eo pipefail
    ip link set lo up
    debuginfod -vv -d :memory: -p 8002 -F served 2>log &
    server=$!; trap 'kill $server 2>/dev/null || true' EXIT
    export no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:8002
    id=$(readelf -n app | grep -oP 'Build ID: \K.*')
    for kind in debuginfo executable; do
      for try in $(seq 600); do
        rm -rf probe; DEBUGINFOD_CACHE_PATH=$PWD/probe debuginfod-find $kind $id >/dev/null 2>&1 && break; sleep 0.1
      done
    done
    export DEBUGINFOD_CACHE_PATH=$PWD/cache
    stipple export --to folded | {0}
    stipple export --to folded --no-inline | {0}
    stipple export --to perf -o perf.data 2>/dev/null; rm app
    stipple export --to folded perf.data | {0}
    kill $server; wait $server || true
    stipple export --to folded | {0}
    stipple annotate -a main | grep -o '<work>')",
                                      kHeaviest));
  EXPECT_EQ(sandbox_.output("unshare -rn bash serve"), fmt::format("{0}{1}{0}{0}<work>\n", kWholeStack, kPlainStack));
  EXPECT_THAT(sandbox_.read("log"), AllOf(HasSubstr("GET /buildid/"), Not(HasSubstr("/buildid/1d1e1d1e"))));
}

TEST_F(Debuginfod, ThatNeverAnswersCostsOnlyTheTimeLimit) {
  const DeadServer server(true);
  record_spin("-g", kStrip);
  const std::string limited = server.environment() + " timeout 60";
  EXPECT_THAT(heaviest("--debuginfod-timeout 0", limited), Not(HasSubstr("debuginfod")));
  sandbox_.output(limited + " stipple record --quiet -o other -- ./app");
  EXPECT_FALSE(server.was_asked());
  const auto told =
      AllOf(::testing::ContainsRegex("debuginfod did not deliver .*app.* within 1 s"), HasSubstr(";app+0x"));
  EXPECT_THAT(heaviest("--debuginfod-timeout 1", limited), told);
  EXPECT_TRUE(server.was_asked());
  // The silence was not cached as a denial.
  EXPECT_THAT(
      sandbox_.output(limited + " env TERM=xterm script -qec 'stipple report --debuginfod-timeout 2' /dev/null"),
      AllOf(HasSubstr(" s left"), HasSubstr("within 2 s")));
}

TEST_F(Debuginfod, ABadAnswerIsReportedAndNotKept) {
  record_spin("-g", kStrip);
  sandbox_.output(
      "ln -s server/buildid/$(readelf -n app | grep -oP 'Build ID: \\K.*') entry; mkdir -p $(readlink entry)");
  const std::string server = "DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=file://$PWD/server";
  sandbox_.output("head -c -200 served/app.debug >entry/debuginfo");
  EXPECT_THAT(heaviest("", server), HasSubstr("is cut short"));
  sandbox_.output("echo '<html>' >entry/debuginfo");
  EXPECT_THAT(heaviest("", server), HasSubstr("is not the one"));
  sandbox_.output("cp served/app.debug entry/debuginfo");
  EXPECT_EQ(heaviest("", server), kWholeStack);
}

TEST_F(Debuginfod, ThatRefusesIsReported) {
  const DeadServer server(false);
  record_spin("");
  EXPECT_THAT(heaviest("", server.environment()),
              AllOf(HasSubstr("Asking debuginfod failed: Connection refused"), EndsWith(kPlainStack)));
}

}  // namespace
}  // namespace stipple::test
