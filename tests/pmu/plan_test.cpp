#include "pmu/plan.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "support/machines.h"

namespace stipple::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// A line for each attribute, with "+" before those that join a group.
std::string rows(const Plan& plan) {
  std::string text;
  for (const PlannedEvent& planned : plan.events) {
    const perf_event_attr& attribute = planned.attribute;
    text += fmt::format("{}{} {}:{:#x}", planned.joins_group ? "+" : "", planned.event.name, attribute.type,
                        attribute.config);
    if (attribute.config1 != 0) text += fmt::format(" config1={}", attribute.config1);
    if (attribute.config2 != 0) text += fmt::format(" config2={}", attribute.config2);
    if (attribute.precise_ip != 0) text += fmt::format(" p{}", uint64_t{attribute.precise_ip});
    if (attribute.freq == 0 && attribute.sample_period != 0) text += fmt::format(" period={}", attribute.sample_period);
    if (attribute.exclude_kernel) text += " user";
    if (attribute.exclude_user) text += " kernel";
    text += planned.cpus.empty() ? "\n" : fmt::format(" @{}\n", planned.cpus);
  }
  return text;
}

std::string notes(const Plan& plan) { return fmt::format("{}", fmt::join(plan.notes, "\n")); }

Plan plan_on(FakeMachine& fake, const SamplingRequest& request = {}) { return plan_sampling(request, fake.site()); }

Plan plan_on(Model model, const SamplingRequest& request = {}) {
  FakeMachine fake(model);
  return plan_on(fake, request);
}

template <class Where>
std::string refusal(Where&& where, const SamplingRequest& request) {
  try {
    return "planned: " + rows(plan_on(std::forward<Where>(where), request));
  } catch (const Error& error) {
    return error.what();
  }
}

bool has_fields(const PlannedEvent& planned, uint64_t fields) {
  return (planned.attribute.sample_type & fields) == fields;
}

constexpr uint64_t kMemory = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;

TEST(BestSource, IsFoundOnEachMachineAndToldOf) {
  const auto expect = [](Model model, const char* expected, const char* note) {
    FakeMachine fake(model);
    EXPECT_EQ(rows(plan_on(fake)), expected);
    EXPECT_THAT(notes(plan_on(fake)), HasSubstr(note));
    EXPECT_EQ(rows(plan_sampling({}, {fake.machine, {true}})), expected) << "from the tree alone";
  };
  expect(Model::kSapphireRapids, "cycles 0:0x0 p3\n", "precise cycles (Intel PEBS)");
  expect(Model::kAlderLake, "cycles 0:0x400000000 p3 @0-15\ncycles 0:0xa00000000 p3 @16-23\n", "weighted by period");
  expect(Model::kZen3, "cycles 0:0x0 p2\n", "precise cycles (AMD IBS)");
  expect(Model::kS390, "cycles 4:0xb0000\n", "gives no stacks");
  expect(Model::kS390Guest, "cpu-clock 1:0x0\n", "has no sampling facility");
  expect(Model::kArm, "cycles 0:0x0 @0-3\n", "armv8_pmuv3_0 cannot sample it precisely");
  expect(Model::kArmBigLittle, "cycles 0:0x0 @0-3\ncycles 0:0x0 @4-5\n", "every kind of core");
  expect(Model::kNoPmu, "cpu-clock 1:0x0\n", "the timer (cpu-clock), as this machine has no hardware counters");
}

TEST(BestSource, StepsDownAsTheKernelRefuses) {
  FakeMachine fake(Model::kSapphireRapids);
  EXPECT_EQ(rows(plan_on(fake, {.period = 100})), "cycles 0:0x0 p2 period=100\n");
  fake.kernel.highest_precision = 1;
  EXPECT_EQ(rows(plan_on(fake)), "cycles 0:0x0 p1\n");
  fake.kernel.highest_precision = 0;
  EXPECT_EQ(rows(plan_on(fake)), "cycles 0:0x0\n");
  EXPECT_THAT(notes(plan_on(fake)), AllOf(HasSubstr("refuses this precision"), Not(HasSubstr("PEBS"))));
  fake.kernel.counters_work = false;
  EXPECT_EQ(rows(plan_on(fake)), "cpu-clock 1:0x0\n");
  EXPECT_THAT(notes(plan_on(fake)), HasSubstr("as cycles cannot be sampled: the PMU does not have this event"));
}

TEST(NamedEvent, IsNeverReplaced) {
  EXPECT_EQ(refusal(Model::kNoPmu, {{"cycles"}}), "cannot use cycles: this machine has no hardware counters");
  EXPECT_THAT(refusal(Model::kArm, {{"cycles:p"}}), HasSubstr("cannot sample it precisely"));
  EXPECT_THAT(refusal(Model::kZen3, {{"cycles:ppp"}}), HasSubstr("highest precision here is :pp"));
  EXPECT_THAT(refusal(Model::kZen3, {{"instructions:p"}}), HasSubstr("cannot sample it precisely"));
  EXPECT_THAT(refusal(Model::kArm, {{"cycles:I"}}), HasSubstr("cannot leave out idle time"));
  FakeMachine fake(Model::kSapphireRapids);
  fake.kernel.highest_precision = 1;
  EXPECT_THAT(refusal(fake, {{"cycles:pp"}}), HasSubstr("cannot use cycles:pp: the kernel refuses this precision"));
  EXPECT_EQ(rows(plan_on(fake, {{"cycles:P"}})), "cycles:P 0:0x0 p1\n");
  fake.kernel.privileged = false;
  EXPECT_THAT(refusal(fake, {{"cycles:k"}}), HasSubstr("perf_event_paranoid=1"));
  EXPECT_THAT(notes(plan_on(fake, {{"cycles"}})), HasSubstr("kernel code are left out"));
}

TEST(Syntax, GivesPerfsNumbers) {
  FakeMachine intel(Model::kHaswell);
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"CPU_Cycles:U", "cycles:U 0:0x0 user\n"},
           {"instructions:kpp,faults", "instructions:kpp 0:0x1 p2 kernel\npage-faults 1:0x2\n"},
           {"l1-dcache-load-misses", "L1-dcache-load-misses 3:0x10000\n"},
           {"LLC-stores", "LLC-stores 3:0x102\n"},
           {"r01c2:u", "r01c2:u 4:0x1c2 user\n"},
           {"CPU/Event=0xa8,UMASK=1,inv,cmask=2,name=lsd,period=5000/k", "lsd 4:0x28001a8 period=5000 kernel\n"},
           {"cpu/ldlat=9,mem-loads,name=slow/p", "slow 4:0x1cd config1=9 p1\n"},
           {"cycles/period=1000/", "cycles/period=1000/ 0:0x0 period=1000\n"},
           {"{cycles,instructions}:u,cs", "cycles:u 0:0x0 user\n+instructions:u 0:0x1 user\ncontext-switches 1:0x3\n"},
           {"CPU_CLK_UNHALTED:100000:0:0:1", "cycles:u 0:0x0 period=100000 user\n"},
           {"LLC_MISSES:6000:0x41:1:0", "cache-misses:0x41:k 0:0x3 period=6000 kernel\n"},
           {"TIMER:0", "cpu-clock 1:0x0\n"},
           {"mem_load_uops_retired.l3_miss:pp", "mem_load_uops_retired.l3_miss:pp 4:0x20d1 p2\n"},
           {"BR_MISP_RETIRED:CONDITIONAL:c=1:u", "BR_MISP_RETIRED:CONDITIONAL:c=1:u 4:0x10001c5 user\n"},
           {"mem_uops_retired:20000:all_loads", "mem_uops_retired:all_loads 4:0x81d0 period=20000\n"},
           {"l2_rqsts:20000:0x3f", "l2_rqsts:0x3f 4:0x3f24 period=20000\n"}}) {
    EXPECT_EQ(refusal(intel, {{text}}), "planned: " + expected);
  }
  EXPECT_EQ(rows(plan_on(Model::kZen3, {{"cpu/event=0x120,name=split/"}})), "split 4:0x100000020\n");
  EXPECT_EQ(rows(plan_on(Model::kArm, {{"L1D_CACHE_REFILL"}})), "l1d_cache_refill 8:0x3 @0-3\n");
}

TEST(Syntax, SaysWhatIsWrong) {
  FakeMachine intel(Model::kHaswell);
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"cylces", "did you mean cycles"},
           {"mem_load_uops_retird.l3_miss", "did you mean MEM_LOAD_UOPS_RETIRED.L3_MISS"},
           {"mem_load_uops_retired.l3_mis", "did you mean MEM_LOAD_UOPS_RETIRED.L3_MISS"},
           {"cpu/umsk=1/", "did you mean umask"},
           {"cpv/event=1/", "no PMU 'cpv'; did you mean cpu?"},
           {"cpu/event=0x100/", "does not fit the 8 bits"},
           {"cpu/event=x/", "needs a number"},
           {"cpu/event=1", "lacks its closing /"},
           {"{cycles,{cs}}", "do not nest"},
           {"{cycles", "lacks its closing }"},
           {"{}", "has no name"},
           {"cycles,,cs", "has no name"},
           {"", "has no name"},
           {"cycles:pppp", "more precision than ppp"},
           {"cycles:x", "not made of the modifiers"},
           {"cycles:Su", "perf's modifier S is not supported"},
           {"{cycles,cs}:W", "perf's modifier W is not supported"},
           {"cpu/event=1,call-graph=no/", "has no term or event 'call-graph'"},
           {"sched:sched_switch", "tracepoints and breakpoints are not supported"},
           {"mem:0x1000", "tracepoints and breakpoints are not supported"},
           {"HWSAMPLING:4127518", "has no s390 sampling facility"},
           {"cycles:100x", "is not name:count"},
           {"cycles:1000:0:0:0", "leaves out both"},
           {"cycles,CYCLES", "named twice"},
           {"cpu-clock:pp", "cannot sample it precisely"},
           {"{r1,r2,r3,r4,r5,r6,r7,r8,r9}", "r9: it does not fit on the counters"}}) {
    EXPECT_THAT(refusal(intel, {{text}}), HasSubstr(expected)) << text;
  }
}

TEST(Syntax, SaysWhenTheVendorsNamesAreNotKnown) {
  EXPECT_THAT(refusal(Model::kZen3, {{"ls_dispatch.ld_dispatch"}}), HasSubstr("no vendor's names for this processor"));
  EXPECT_THAT(refusal(Model::kHaswell, {{"ls_dispatch.ld_dispatch"}}), Not(HasSubstr("libpfm4")));
}

TEST(NamedEvent, ThoseThatMustTakeTurnsAreToldOf) {
  const auto turns = HasSubstr("take turns");
  EXPECT_THAT(notes(plan_on(Model::kHaswell, {{"r1,r2,r3,r4,r5,r6,r7,r8,r9"}})), turns);
  EXPECT_THAT(notes(plan_on(Model::kZen3, {{"cycles:pp,ibs_op"}})), turns);
  EXPECT_THAT(notes(plan_on(Model::kS390, {{"cycles:u,cycles:k"}})), turns);
  EXPECT_THAT(notes(plan_on(Model::kZen3, {{"cycles,ibs_op,ibs_fetch,cpu-clock,faults"}})), Not(turns));
  EXPECT_THAT(notes(plan_on(Model::kAlderLake, {{"r1,r2:D,r3,r4,mem-loads"}})), Not(turns));
}

TEST(Hybrid, OpensEveryKindOfCoreAsOneEvent) {
  const Plan plan = plan_on(Model::kAlderLake, {{"{cycles,r00c0}", "faults"}});
  EXPECT_EQ(rows(plan),
            "cycles 0:0x400000000 @0-15\n+r00c0 4:0xc0 @0-15\n"
            "cycles 0:0xa00000000 @16-23\n+r00c0 10:0xc0 @16-23\n"
            "page-faults 1:0x2\n");
  EXPECT_EQ(reported_events(plan.events).size(), 3);
  std::vector<uint32_t> ids(plan.events.size());
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = index_of(reported_as(plan.events, i));
  EXPECT_THAT(ids, testing::ElementsAre(0, 1, 0, 1, 2));
  EXPECT_FALSE(runs_on(plan.events[0], 16));
  EXPECT_TRUE(runs_on(plan.events[2], 16));
}

TEST(Hybrid, SaysWhenAKindOfCoreIsLeftOut) {
  EXPECT_THAT(notes(plan_on(Model::kAlderLake, {{"cpu_atom/cycles/"}})), HasSubstr("is on CPUs 16-23, and not on"));
  EXPECT_THAT(refusal(Model::kAlderLake, {{"{cpu_atom/cycles/,cpu_core/cycles/}"}}), HasSubstr("mixes PMUs"));
}

TEST(Pebs, MemoryEventsGetTheirLeaderOnlyWhereItIsNeeded) {
  const Plan server = plan_on(Model::kSapphireRapids, {.memory = true});
  EXPECT_EQ(rows(server), "mem-loads-aux 4:0x8203\n+mem-loads 4:0x1cd config1=30 p2\nmem-stores 4:0x2cd p3\n");
  EXPECT_TRUE(has_fields(server.events[1], kMemory) && has_fields(server.events[2], kMemory));
  EXPECT_EQ(reported_events(server.events).size(), 2);
  EXPECT_EQ(rows(plan_on(Model::kHaswell, {.memory = true, .load_latency = 100})),
            "mem-loads 4:0x1cd config1=100 p3\nmem-stores 4:0x82d0 p3\n");
  EXPECT_EQ(rows(plan_on(Model::kAlderLake, {.memory = true})),
            "mem-loads-aux 4:0x8203 @0-15\n+mem-loads 4:0x1cd config1=30 p2 @0-15\n"
            "mem-loads 10:0x5d0 config1=30 p3 @16-23\n"
            "mem-stores 4:0x2cd p3 @0-15\nmem-stores 10:0x6d0 p3 @16-23\n");
  EXPECT_EQ(rows(plan_on(Model::kSapphireRapids, {{"{mem-loads-aux,cpu/mem-loads,ldlat=50,name=loads/}:P"}})),
            "mem-loads-aux:P 4:0x8203\n+loads:P 4:0x1cd config1=50 p2\n");
  EXPECT_THAT(
      rows(plan_on(Model::kHaswell, {.events = {"cpu/mem-loads,ldlat=50/"}, .memory = true, .load_latency = 100})),
      HasSubstr(" config1=50 "));
  EXPECT_EQ(rows(plan_on(Model::kSapphireRapids, {{"r1cd"}})), "mem-loads-aux 4:0x8203\n+r1cd 4:0x1cd p2\n");
  EXPECT_THAT(refusal(Model::kHaswell, {.memory = true, .load_latency = 65536}), HasSubstr("does not fit the 16 bits"));
}

TEST(Pebs, MakesDoWithOlderKernelsAndFewerRights) {
  FakeMachine fake(Model::kHaswell);
  fake.kernel = {.model = Model::kHaswell, .privileged = false, .has_weight_struct = false, .locked_down = true};
  const PlannedEvent loads = plan_on(fake, {.memory = true}).events.front();
  EXPECT_EQ(uint64_t{loads.attribute.precise_ip}, 3);
  EXPECT_EQ(loads.attribute.sample_type, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT);
  fake.kernel.highest_precision = 0;
  EXPECT_THAT(refusal(fake, {.memory = true}), HasSubstr("--mem -e page-faults"));
}

TEST(Pebs, LeavesRoomInTheRecordForTheInterruptsRegisters) {
  EXPECT_LE(live_attribute(plan_on(Model::kHaswell).events.front(), 65528).sample_stack_user, 65528 - 4096);
}

TEST(Pebs, RecordsTransactionsAndBranches) {
  const Plan aborts = plan_on(Model::kHaswell, {.transactions = true});
  EXPECT_EQ(rows(aborts), "tx-abort 4:0x4c9 p3\n");
  EXPECT_TRUE(has_fields(aborts.events[0], PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_WEIGHT_STRUCT));
  EXPECT_THAT(refusal(Model::kAlderLake, {.transactions = true}), HasSubstr("no TSX"));
  const Plan branches = plan_on(Model::kHaswell, {.branches = true});
  EXPECT_TRUE(has_fields(branches.events[0], PERF_SAMPLE_BRANCH_STACK));
  EXPECT_EQ(branches.events[0].attribute.branch_sample_type, PERF_SAMPLE_BRANCH_ANY);
  for (const Model model : {Model::kArm, Model::kS390, Model::kNoPmu}) {
    EXPECT_THAT(refusal(model, {.branches = true}), HasSubstr("cannot use branch stacks"));
  }
}

TEST(Ibs, ServesMemoryAndBranches) {
  const Plan memory = plan_on(Model::kZen3, {.memory = true});
  EXPECT_EQ(rows(memory), "ibs_op 11:0x0\n");
  EXPECT_TRUE(has_fields(memory.events[0], kMemory | PERF_SAMPLE_RAW));
  EXPECT_EQ(rows(plan_on(Model::kZen3, {.branches = true})), "ibs_op 11:0x0\n");
  EXPECT_EQ(rows(plan_on(Model::kZen5, {.branches = true})), "cycles 0:0x0\n");
  EXPECT_EQ(rows(plan_on(Model::kZen5, {.memory = true, .load_latency = 256})), "ibs_op 11:0x0 config1=256\n");
  EXPECT_THAT(refusal(Model::kZen5, {.memory = true, .load_latency = 30}), HasSubstr("from 128 to 2048"));
  EXPECT_THAT(refusal(Model::kZen3, {.memory = true, .load_latency = 256}), HasSubstr("only from Zen 5"));
}

TEST(Ibs, HoldsThePeriodToTheHardwaresSteps) {
  FakeMachine fake(Model::kZen3);
  const Plan odd = plan_on(fake, {.events = {"ibs_op/cnt_ctl/"}, .period = 100'001});
  EXPECT_EQ(rows(odd), "ibs_op/cnt_ctl/ 11:0x80000 period=100000\n");
  EXPECT_THAT(notes(odd), HasSubstr("is 100000, not 100001"));
  EXPECT_EQ(rows(plan_on(fake, {.events = {"ibs_op,ibs_fetch"}, .period = 5})),
            "ibs_op 11:0x0 period=144\nibs_fetch 10:0x0 period=16\n");
  EXPECT_EQ(rows(plan_on(fake, {{"ibs_op/config=0x988968,name=op/"}})), "op 11:0x80000 period=10000000\n");
  EXPECT_EQ(rows(plan_on(fake, {{"IBS_OP_ALL:65536"}})), "IBS_OP_ALL 11:0x80000 period=65536\n");
  EXPECT_EQ(rows(plan_on(fake, {{"IBS_OP_ALL:65536:0"}})), "IBS_OP_ALL 11:0x0 period=65536\n");
  EXPECT_THAT(refusal(fake, {{"{ibs_op,ibs_op/cnt_ctl/}"}}), HasSubstr("cannot hold two"));
}

TEST(Ibs, FiltersOnlyWhereTheKernelCan) {
  EXPECT_EQ(rows(plan_on(Model::kZen5, {{"ibs_op:u"}})), "ibs_op:u 11:0x0 config2=1 user\n");
  EXPECT_EQ(rows(plan_on(Model::kZen5, {.user_only = true})), "cycles 0:0x0 config2=1 p2 user\n");
  EXPECT_THAT(refusal(Model::kZen3, {{"ibs_op:u"}}), HasSubstr("before Linux 6.14"));
  EXPECT_THAT(refusal(Model::kZen5, {{"ibs_op:G"}}), HasSubstr("cannot leave out guests"));
  FakeMachine fake(Model::kZen3);
  fake.kernel.ibs_follows_threads = false;
  EXPECT_EQ(rows(plan_on(fake)), "cycles 0:0x0\n");
  EXPECT_THAT(refusal(fake, {.memory = true}), HasSubstr("add -a"));
  EXPECT_EQ(rows(plan_sampling({}, fake.site(true))), "cycles 0:0x0 p2\n");
  fake.kernel.privileged = false;
  EXPECT_EQ(rows(plan_on(fake)), "cycles 0:0x0 user\n");
}

TEST(S390, HoldsTheIntervalToTheMachinesLimits) {
  FakeMachine fake(Model::kS390);
  EXPECT_EQ(rows(plan_on(fake, {.frequency = 4000})), "cycles 4:0xb0000\n");
  EXPECT_EQ(rows(plan_on(fake, {.period = 10'000})), "cycles 4:0xb0000 period=52080\n");
  const Plan slow = plan_on(fake, {.frequency = 10});
  EXPECT_EQ(rows(slow), "cycles 4:0xb0000 period=170650536\n");
  EXPECT_EQ(slow.events[0].event.frequency, 0);
  EXPECT_THAT(notes(slow), HasSubstr("170,650,536 cycles, not 520,800,000"));
  EXPECT_EQ(rows(plan_on(fake, {{"CPU_CYCLES:4127518:0:1:0"}})), "cycles:k 4:0xb0000 period=4127518 kernel\n");
  EXPECT_EQ(rows(plan_on(fake, {{"hwsampling:4127518:0:0:1"}})), "HWSAMPLING:u 4:0xb0000 period=4127518 user\n");
  EXPECT_EQ(rows(plan_on(fake, {{"sf_cycles_basic:u"}})), "SF_CYCLES_BASIC:u 4:0xb0000 user\n");
}

TEST(S390, LeavesTheChoiceOfStacksToTheUser) {
  FakeMachine fake(Model::kS390);
  EXPECT_FALSE(plan_on(fake).events[0].has_stacks);
  EXPECT_THAT(notes(plan_on(fake)), HasSubstr("-e cpu-clock"));
  EXPECT_TRUE(plan_on(fake, {{"cpu-clock"}}).events[0].has_stacks);
  EXPECT_THAT(refusal(fake, {{"instructions"}}), HasSubstr("samples only cycles"));
  EXPECT_THAT(refusal(fake, {{"rbd000"}}), HasSubstr("diagnostic"));
}

TEST(Memory, WithoutAPmuOffersPageFaults) {
  for (const Model model : {Model::kNoPmu, Model::kArm, Model::kS390}) {
    EXPECT_THAT(refusal(model, {.memory = true}), HasSubstr("--mem -e page-faults"));
    EXPECT_TRUE(has_fields(plan_on(model, {.events = {"page-faults"}, .memory = true}).events[0], PERF_SAMPLE_ADDR));
  }
  EXPECT_EQ(rows(plan_on(Model::kNoPmu, {.events = {"faults"}, .memory = true})), "page-faults 1:0x2 period=1\n");
  EXPECT_THAT(refusal(Model::kNoPmu, {.events = {"cpu-clock"}, .memory = true}), HasSubstr("no data address"));
}

TEST(Counting, TakesWhatTheMachineHasAndNamesTheRest) {
  FakeMachine s390(Model::kS390);
  const Plan plan = plan_counting({}, s390.site());
  EXPECT_THAT(rows(plan), testing::EndsWith("page-faults 1:0x2\ncycles 0:0x0\ninstructions 0:0x1\n"));
  EXPECT_THAT(notes(plan), HasSubstr("Left out branches, branch-misses: the PMU does not have"));
  FakeMachine server(Model::kSapphireRapids);
  EXPECT_THROW(plan_counting({{"energy-pkg"}}, server.site()), Error);
  const PlannedEvent energy = plan_counting({{"energy-pkg"}}, server.site(true)).events.front();
  EXPECT_EQ(energy.cpus, "0,28");
  EXPECT_EQ(energy.event.unit, "Joules");
  EXPECT_DOUBLE_EQ(energy.scale * 4294967296.0, 1);
}

}  // namespace
}  // namespace stipple::test
