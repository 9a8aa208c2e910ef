#include "capture/cgroup.h"
#include "contained.h"

namespace stipple::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Scripts get a cgroup of their own as $top, and its path as $name.
class Cgroups : public Contained {
 protected:
  void SetUp() override {
    Contained::SetUp();
    if (IsSkipped()) return;
    const KernelSupport support = KernelSupport::probe();
    if (geteuid() != 0 || !support.may_sample_cpus || !support.has_cgroups || JobCgroup::create() == nullptr) {
      GTEST_SKIP() << "this needs root, a writable cgroup hierarchy and Linux 5.7";
    }
    const CgroupHierarchy hierarchy = CgroupHierarchy::find().value();
    top = fmt::format("{}/stipple-test-{}", hierarchy.own_directory, getpid());
    name = top.substr(hierarchy.mount_point.size());
    sandbox.output(fmt::format("mkdir {}; ./build blue blue", top));
    removal.emplace(top, name);
    sandbox.write("in", "echo $$ >$1/cgroup.procs && LD_LIBRARY_PATH=$2 exec $2/app $3 $4");
    prelude = fmt::format("chmod +x in; export top={} name={}\n", top, name);
  }

  // The cgroups of the samples in a function, with their counts.
  static Counts cgroups_of(const LoadedProfile& loaded, std::string_view function) {
    Counts counts;
    for (const Sample& sample : loaded.samples) {
      if (loaded.text_of(sample.stack).ends_with(function)) ++counts[loaded.profile[sample.thread].cgroup];
    }
    return counts;
  }
  static auto only(const std::string& path) { return ::testing::ElementsAre(::testing::Key(path)); }

  std::string top;
  std::string name;
  std::string prelude;
  std::optional<JobCgroup> removal;
};

constexpr std::string_view kTwoServices = R"(bash -c 'mkdir -p $top/web/a $top/webs
    ./in $top/web/a red 0.3; ./in $top/webs blue 0.1; rmdir $top/web/a $top/web $top/webs')";

TEST_F(Cgroups, ThatComeAndGoAreNamedGroupedAndFiltered) {
  const LoadedProfile profile = record(fmt::format("{}stipple record -q --no-cgroup -- {}", prelude, kTwoServices));
  EXPECT_THAT(cgroups_of(profile, "red_inner"), only(name + "/web/a"));
  EXPECT_THAT(cgroups_of(profile, "blue_inner"), only(name + "/webs"));
  EXPECT_EQ(sandbox.output("stipple report --by cgroup --json | jq -r '.events[0].rows[:2][].cgroup'"),
            fmt::format("{0}/web/a\n{0}/webs\n", name));
  EXPECT_THAT(sandbox.output("stipple report --by cgroup,function"),
              ::testing::ContainsRegex(name + "/webs +libwork.so +blue_inner"));
  for (const std::string& spelling : {name + "/web", name.substr(1) + "/web/a/"}) {
    EXPECT_THAT(sandbox.output("stipple report --cgroup " + spelling),
                ::testing::AllOf(HasSubstr("red_inner"), Not(HasSubstr("blue_inner"))));
  }
}

TEST_F(Cgroups, FollowAThreadThatIsMoved) {
  const LoadedProfile profile = record(prelude + R"(mkdir $top/a $top/b
      stipple record -q -G $name -- bash -c './in $top/a red 60 up & ./await up; sleep 0.5
                                             echo $! >$top/b/cgroup.procs; sleep 0.5; kill $!')");
  EXPECT_THAT(cgroups_of(profile, "red_inner"),
              ::testing::ElementsAre(::testing::Key(name + "/a"), ::testing::Key(name + "/b")));
}

TEST_F(Cgroups, OfACommandIsTheOneThatItWasStartedIn) {
  const std::string enter = prelude + "echo $$ >$top/cgroup.procs; export LD_LIBRARY_PATH=red\n";
  for (const std::string& recorder : {std::string("stipple"), as_user() + " ./stipple"}) {
    const LoadedProfile profile =
        record(fmt::format("{}cp $(command -v stipple) .; {} record -q red/app 0.02", enter, recorder));
    EXPECT_THAT(cgroups_of(profile, "red_inner"), only(name)) << recorder;
  }
}

TEST_F(Cgroups, AreRelativeToTheContainerThatStippleRunsIn) {
  const std::string mount_point = CgroupHierarchy::find()->mount_point;
  if (access((mount_point + "/cgroup.controllers").c_str(), F_OK) != 0) GTEST_SKIP() << "this needs cgroups version 2";
  const LoadedProfile profile = record(prelude + R"(echo $$ >$top/cgroup.procs
      unshare -Cmpf --mount-proc bash -ec 'mount -t cgroup2 none /mnt
          stipple record -q --no-cgroup -- bash -c "mkdir /mnt/web; ./in /mnt/web red 0.1"')");
  EXPECT_THAT(cgroups_of(profile, "red_inner"), only("/web"));
}

TEST_F(Cgroups, ProcessesOutsideStipplesNamespaceGetNoBorrowedNames) {
  const LoadedProfile profile = record(prelude + R"(
      (./await recording; ./in $top red 0.2 & ./in $top blue 0.2; wait; touch finished) &
      unshare -pf --mount-proc stipple record -q -G $name -- bash -c 'touch recording; ./await finished')");
  ASSERT_GT(profile.sample_count(), 100U);
  for (const Thread& thread : profile.profile.threads()) {
    if (thread.pid == 0) {
      EXPECT_EQ(thread.name, "[outside]");
    }
  }
  EXPECT_THAT(::testing::PrintToString(profile.by_stack()), Not(HasSubstr("_inner")));
}

TEST_F(Cgroups, AreReadFromPerfData) {
  const Outcome outcome = sandbox.run(
      fmt::format("{}perf record -q -N -e cpu-clock --all-cgroups -o perf.data -- {}", prelude, kTwoServices));
  if (outcome.status != 0) GTEST_SKIP() << "perf cannot record cgroups here: " << outcome.err;
  const LoadedProfile profile = LoadedProfile::read(sandbox.path("perf.data"));
  // The kernel's paths start at the machine's root.
  const auto below = [&](const char* path) {
    return ::testing::ElementsAre(::testing::Key(::testing::EndsWith(name + path)));
  };
  EXPECT_THAT(cgroups_of(profile, "red_inner"), below("/web/a"));
  EXPECT_THAT(cgroups_of(profile, "blue_inner"), below("/webs"));
}

TEST(CgroupFilter, SaysWhenAProfileHasNone) {
  const Sandbox sandbox;
  sandbox.write("stacks", "app;main;work 5\n");
  EXPECT_THAT(sandbox.output("stipple report --by cgroup stacks"), HasSubstr("[unknown]"));
  const Outcome outcome = sandbox.run("stipple report --cgroup /a stacks");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("this profile has no cgroups"));
}

}  // namespace
}  // namespace stipple::test
