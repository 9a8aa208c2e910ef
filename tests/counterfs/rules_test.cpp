#include <gmock/gmock.h>

#include <cerrno>

#include "base/error.h"
#include "counterfs/counter_files.h"
#include "support/machines.h"
#include "support/profiles.h"

namespace stipple::test {
namespace {

using namespace counterfs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The files of a fake machine. Enabling them runs the real planner against that machine's scripted kernel.
class Files final : public Sampler {
 public:
  explicit Files(Model model, MountOptions options = {.writes_file = true}, const char* type = "2817")
      : fake(model),
        rules(Hardware::of(fake.machine, fmt::format("Manufacturer: IBM\nType:    {}\n", type)),
              complete(std::move(options)), *this) {}

  void start(const std::vector<Selection>& events, Listener& to) override {
    SamplingRequest request;
    for (const Selection& selected : events) request.events.push_back(selected.event);
    plan = plan_sampling(request, fake.site(true)).events;
    listener = &to;
  }
  void stop() override { listener->on_end(); }

  bool has(std::string_view path) const { return rules.tree().find(path).has_value(); }
  std::string read(std::string_view path) const { return rules.tree().nodes()[rules.tree().find(path).value()].read(); }
  int write(std::string_view path, std::string_view text, uint64_t offset = 0) const {
    return rules.tree().write(rules.tree().find(path).value(), offset, text);
  }
  void set(std::initializer_list<std::pair<const char*, const char*>> values) const {
    for (const auto& [path, text] : values) EXPECT_EQ(write(path, text), 0) << path << ": " << explanation;
  }
  // What a reader of the buffer gets now.
  LoadedProfile drain() {
    const std::vector<uint64_t> words = rules.take_buffer().value();
    fake.sandbox.write("stream", {reinterpret_cast<const char*>(words.data()), words.size() * 8});
    return LoadedProfile::read(fake.sandbox.path("stream"),
                               {.cookies = fake.sandbox.write("cookies", read("cookies"))});
  }

  FakeMachine fake;
  CounterFiles rules;
  std::vector<PlannedEvent> plan;
  Listener* listener = nullptr;
  std::string explanation;

 private:
  MountOptions complete(MountOptions options) {
    options.cpus = {0, 1};
    options.explain = [this](std::string_view text) { explanation = text; };
    return options;
  }
};

TEST(CounterRules, WithoutHardwareThereIsOnlyTheTimer) {
  Files files(Model::kNoPmu);
  EXPECT_EQ(files.read("cpu_type"), "timer");
  EXPECT_FALSE(files.has("0"));
  EXPECT_EQ(files.write("timer/enabled", "0"), EINVAL);
  EXPECT_EQ(files.read("timer/enabled"), "1\n");
  files.set({{"timer/enabled", "1"}, {"enable", "1\n"}});
  EXPECT_EQ(files.plan.at(0).event.name, "cpu-clock");
  EXPECT_EQ(files.read("enable"), "1\n");
}

TEST(CounterRules, WritesFollowTheRulesOfOprofilefs) {
  Files files(Model::kHaswell);
  for (const char* text : {"16", "0x10\n", "020\r\n", " 16 "}) {
    files.set({{"0/count", "1"}, {"0/count", text}, {"0/count", ""}});
    EXPECT_EQ(files.read("0/count"), "16\n") << text;
  }
  EXPECT_EQ(files.write("0/count", std::string(49, '0')), 0);
  for (const std::string& text : {std::string(50, '0'), std::string("ten"), std::string("-1"), std::string("09")}) {
    EXPECT_EQ(files.write("0/count", text), EINVAL) << text;
  }
  EXPECT_EQ(files.write("0/count", "1", 1), EINVAL);
  EXPECT_EQ(files.write("cpu_type", "1"), EINVAL);
  files.set({{"enable", "1"}});
  for (const char* path : {"0/count", "timer/enabled", "buffer_size", "backtrace_depth"}) {
    EXPECT_EQ(files.write(path, "1"), EBUSY) << path;
  }
  files.set({{"enable", "1"}, {"dump", "anything"}, {"enable", "0"}, {"0/count", "1"}});
}

TEST(CounterRules, TheTimerIsAlwaysTheInverseOfCounterZero) {
  for (const Model model : {Model::kS390, Model::kHaswell, Model::kArm}) {
    Files files(model);
    for (const auto& [written, other] :
         {std::pair("timer/enabled", "0/enabled"), std::pair("0/enabled", "timer/enabled")}) {
      files.set({{written, "1"}});
      EXPECT_EQ(files.read(other), "0\n");
      files.set({{written, "0"}});
      EXPECT_EQ(files.read(other), "1\n");
    }
  }
}

TEST(CounterRules, AnIntelCounterBecomesItsEventSelect) {
  Files files(Model::kHaswell);
  EXPECT_EQ(files.read("cpu_type"), "i386/haswell");
  files.set({{"0/enabled", "1"}, {"0/event", "0xc0"}, {"0/unit_mask", "0x101"}, {"0/extra", "0x01ff0000"}});
  EXPECT_EQ(files.write("enable", "1"), EINVAL);
  EXPECT_THAT(files.explanation, HasSubstr("no enabled counter has a count"));
  files.set({{"0/count", "100000"}, {"0/user", "1"}, {"enable", "1"}});
  ASSERT_EQ(files.plan.size(), 1);
  const perf_event_attr& attribute = files.plan[0].attribute;
  EXPECT_EQ(attribute.config, 0x018401c0);
  EXPECT_EQ(attribute.sample_period, 100000);
  EXPECT_TRUE(attribute.exclude_kernel && !attribute.exclude_user && !attribute.freq);
}

TEST(CounterRules, AmdHasWideEventsAndIbs) {
  Files files(Model::kZen3);
  files.set({{"0/enabled", "1"},
             {"0/event", "0x1c0"},
             {"0/count", "100000"},
             {"0/kernel", "1"},
             {"0/user", "1"},
             {"ibs_fetch/enable", "1"},
             {"ibs_fetch/max_count", "100007"},
             {"ibs_op/enable", "1"},
             {"ibs_op/max_count", "0x7000000"},
             {"ibs_op/dispatched_ops", "1"},
             {"enable", "1"}});
  ASSERT_EQ(files.plan.size(), 3);
  EXPECT_EQ(files.plan[0].attribute.config, 0x1000000c0);
  EXPECT_EQ(files.plan[1].backend, Backend::kIbsFetch);
  EXPECT_EQ(files.read("ibs_fetch/max_count"), "100000\n");
  EXPECT_EQ(files.plan[2].attribute.sample_period, 0xffff0);
  EXPECT_EQ(files.plan[2].attribute.config, 1 << 19);
  files.set({{"enable", "0"}, {"ibs_op/max_count", "3"}, {"enable", "1"}});
  EXPECT_EQ(files.plan.at(2).attribute.sample_period, 0x90);
}

TEST(CounterRules, ArmTakesARawEventAndIgnoresTheModes) {
  Files files(Model::kArm);
  files.set({{"0/enabled", "1"}, {"0/event", "0x11"}, {"0/count", "100000"}, {"0/unit_mask", "7"}, {"enable", "1"}});
  const perf_event_attr& attribute = files.plan.at(0).attribute;
  EXPECT_EQ(attribute.config, 0x11);
  EXPECT_TRUE(attribute.pinned && !attribute.exclude_kernel && !attribute.exclude_user);
}

TEST(CounterRules, AnS390HasOneSampler) {
  EXPECT_EQ(Files(Model::kS390, {}, "2098").read("cpu_type"), "s390/z10");
  EXPECT_EQ(Files(Model::kS390, {}, "2064").read("cpu_type"), "timer");
  EXPECT_FALSE(Files(Model::kS390Guest).has("0"));
  Files files(Model::kS390);
  EXPECT_EQ(files.read("cpu_type"), "s390/z196");
  EXPECT_FALSE(files.has("1") || files.has("hwsampling"));
  EXPECT_EQ(files.read("0/count"), "4127518\n");
  files.set({{"0/count", "1"}});
  EXPECT_EQ(files.read("0/count"), fmt::format("{}\n", files.fake.machine.interval_limits()->shortest));
  for (const char* path : {"0/event", "0/unit_mask"}) EXPECT_EQ(files.write(path, "1"), EINVAL) << path;
  EXPECT_EQ(files.write("backtrace_depth", "8"), 0);

  files.set({{"0/count", "2000000"}, {"0/kernel", "0"}, {"0/event", "0"}, {"enable", "1"}});
  EXPECT_EQ(files.plan.at(0).event.name, "HWSAMPLING");
  EXPECT_EQ(files.plan[0].backend, Backend::kCpumSf);
  EXPECT_EQ(files.plan[0].attribute.sample_period, 2000000);
  EXPECT_TRUE(files.plan[0].attribute.exclude_kernel);
  EXPECT_EQ(files.write("0/enabled", "2"), EINVAL);
  EXPECT_EQ(files.write("0/enabled", "0"), EBUSY);
  EXPECT_EQ(files.write("0/hw_sdbt_blocks", "2"), EBUSY);
  files.set({{"0/count", "3000000"}, {"0/user", "1"}, {"enable", "0"}, {"0/enabled", "0"}, {"enable", "1"}});
  EXPECT_EQ(files.plan.at(0).event.name, "cpu-clock");
}

TEST(CounterRules, CpuTypeTimerStillUsesTheHardwareAndTimerDoesNot) {
  for (const Model model : {Model::kS390, Model::kHaswell}) {
    Files disguised(model, {.reports_timer = true, .writes_file = true});
    Files forced(model, {.forces_timer = true, .writes_file = true});
    for (const Files* files : {&disguised, &forced}) {
      EXPECT_EQ(files->read("cpu_type"), "timer");
      files->set({{"enable", "1"}});
    }
    EXPECT_NE(disguised.plan.at(0).backend, Backend::kSoftware);
    EXPECT_EQ(forced.plan.at(0).backend, Backend::kSoftware);
    EXPECT_FALSE(forced.has("0") || forced.has("hwsampling"));
  }
  Files files(Model::kS390, {.reports_timer = true});
  files.set({{"hwsampling/hw_interval", "0xffffffffff"}, {"hwsampling/hwsampler", "0"}});
  EXPECT_EQ(files.read("0/count"), files.read("hwsampling/hw_max_interval"));
  EXPECT_EQ(files.read("timer/enabled"), "1\n");
}

TEST(CounterRules, TheBufferIsExclusiveAndStartsAndStopsTheRecording) {
  Files files(Model::kNoPmu, {});
  EXPECT_EQ(files.write("enable", "1"), EINVAL);
  EXPECT_EQ(files.rules.open_buffer(false), EPERM);
  files.set({{"buffer_size", "32768"}});
  EXPECT_EQ(files.rules.open_buffer(true), EINVAL);
  files.set({{"buffer_watershed", "100"}});
  EXPECT_EQ(files.rules.open_buffer(true), 0);
  EXPECT_EQ(files.rules.open_buffer(true), EBUSY);
  files.set({{"enable", "1"}});
  EXPECT_FALSE(files.rules.take_buffer());
  files.set({{"dump", "1"}});
  EXPECT_TRUE(files.rules.take_buffer());
  files.rules.close_buffer();
  EXPECT_EQ(files.read("enable"), "0\n");
}

TEST(CounterRules, TheStreamReadsBackWithItsChainsAndIbsRegisters) {
  Files files(Model::kZen3);
  files.set({{"backtrace_depth", "2"}, {"ibs_op/branch_target", "1"}, {"enable", "1"}});
  ASSERT_EQ(files.rules.open_buffer(true), 0);
  files.listener->on_cookie(5, "/nowhere/app");
  const IbsRegisters op{
      .instruction = 0x555500001234, .data = 1ULL << 37, .data3 = 0x1200000081, .branch_target = 0x99};
  for (const StreamSample& sample : std::initializer_list<StreamSample>{
           {1, 10, 11, 5, 2, {{0xffffffff81000010, 0, true}, {0x1000, 5}, {0x2001, 5}, {0x3001, 5}}},
           {1, 10, 11, 5, 0, {{0x1234, 5}}, false, op},
           {0, 10, 12, 5, 0, {{0x1000, 5}, {0x66, UINT64_MAX}}},
           {0, 10, 12, 5, 0, {{0x66, UINT64_MAX}}}}) {
    files.listener->on_sample(sample);
  }
  files.set({{"enable", "0"}});

  const LoadedProfile read = files.drain();
  ASSERT_EQ(read.samples.size(), 3);
  EXPECT_EQ(read.by_event(), (Counts{{"counter:0", 1}, {"counter:2", 1}, {"ibs_op", 1}}));
  std::vector<uint64_t> offsets;
  read.profile.for_each_frame(read.samples[0].stack,
                              [&](FrameId frame) { offsets.push_back(read.profile[frame].offset.value); });
  EXPECT_THAT(offsets, ElementsAre(0xffffffff81000010, 0x1000, 0x2000));
  EXPECT_EQ(read.profile[read.samples[2].thread], (Thread{10, 12, "app", "app"}));
  Details details;
  details.decode(read.samples[1].payload);
  EXPECT_EQ(details.ibs, op);
  EXPECT_EQ(files.read("stats/cpu0/sample_received") + files.read("stats/sample_lost_no_mapping") +
                files.read("stats/bt_lost_no_mapping"),
            "2\n1\n1\n");
}

TEST(CounterRules, AFullBufferWakesItsReaderAndCountsTheWordsThatItRefuses) {
  Files files(Model::kNoPmu);
  files.set({{"buffer_size", "40"}, {"buffer_watershed", "10"}, {"enable", "1"}});
  ASSERT_EQ(files.rules.open_buffer(true), 0);
  // The switches take 15 words, and each sample 2.
  const auto add = [&](int samples) {
    for (int i = 0; i < samples; ++i) files.listener->on_sample({0, 1, 1, 5, 0, {{0x1000, 5}}});
  };
  add(7);
  EXPECT_FALSE(files.rules.take_buffer());
  add(1);
  EXPECT_EQ(files.drain().sample_count(), 8);
  add(20);
  EXPECT_EQ(files.drain().sample_count(), 12);
  EXPECT_EQ(files.read("stats/event_lost_overflow"), "16\n");
  files.set({{"enable", "0"}, {"enable", "1"}});
  EXPECT_EQ(files.read("stats/event_lost_overflow"), "0\n");
}

}  // namespace
}  // namespace stipple::test
