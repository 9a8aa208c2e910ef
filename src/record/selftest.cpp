#include "record/selftest.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/details.h"
#include "pmu/decode/data_source.h"
#include "pmu/encoding.h"
#include "record/counting.h"
#include "record/known_workloads.h"
#include "record/recorder.h"

namespace stipple {
namespace {

using Outcome = CheckResult::Outcome;

constexpr uint64_t kWorkTime = 400 * kMillisecond;
constexpr size_t kMemorySize = 64 << 20;
constexpr uint64_t kFewestSamples = 20;
// Some five standard errors of a share of 400 samples.
constexpr double kShareTolerance = 11;

double percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

// What the samples of one recording show.
struct Evidence final : SampleSink {
  void add(const Sample& sample) override {
    ++samples;
    period += sample.period;
    if (sample.stack != StackId::kEmpty) by_function[profile[profile[sample.stack].frame].function] += sample.period;
    details.decode(sample.payload);
    exact += details.exact_ip ? 1 : 0;
    with_branches += details.branches.empty() && !details.ibs ? 0 : 1;
    with_registers += details.ibs ? 1 : 0;
    aborts += details.transaction ? 1 : 0;
    if (details.data_address.value_or(0) - reinterpret_cast<uintptr_t>(memory.data()) >= memory.size()) return;
    ++in_memory;
    with_level += details.data_source && DataSource::unpack(*details.data_source).level() != Level::kUnknown ? 1 : 0;
    with_latency += details.weight ? 1 : 0;
  }

  Profile profile;
  Details details;
  std::span<uint8_t> memory;
  std::map<FunctionId, uint64_t> by_function;
  uint64_t samples = 0;
  uint64_t period = 0;
  uint64_t exact = 0;
  uint64_t with_branches = 0;
  uint64_t with_registers = 0;
  uint64_t aborts = 0;
  uint64_t in_memory = 0;
  uint64_t with_level = 0;
  uint64_t with_latency = 0;
};

void expect(bool holds, const std::string& measured, CheckResult& result) {
  if (!holds) result.outcome = Outcome::kFailed;
  result.detail += (result.detail.empty() ? "" : "; ") + measured;
}

// Functions go by their weight and not by their names, which a stripped binary lacks.
void judge_shares(const Evidence& evidence, CheckResult& result) {
  std::vector<double> shares(2);
  for (const auto& [function, period] : evidence.by_function) shares.push_back(percent(period, evidence.period));
  std::ranges::sort(shares, std::greater<>());
  expect(std::abs(shares[0] - 75) <= kShareTolerance && std::abs(shares[1] - 25) <= kShareTolerance,
         fmt::format("shares of {:.0f}% and {:.0f}%, for 75% and 25%", shares[0], shares[1]), result);
  const Quality& quality = evidence.profile.quality;
  if (const uint64_t stacks = quality[Counter::kUnwoundStacks]) {
    const double whole = 100 - percent(quality.total(Shortfall::kCut), stacks);
    expect(whole >= 90, fmt::format("{:.0f}% of stacks whole", whole), result);
  }
}

// Most of the samples must be of this kind.
void expect_most(uint64_t count, std::string_view what, const Evidence& evidence, CheckResult& result) {
  const double share = percent(count, evidence.samples);
  expect(share > 50, fmt::format("{:.0f}% {}", share, what), result);
}

void judge_details(const SamplingRequest& request, Backend backend, const Evidence& evidence, CheckResult& result) {
  const bool is_ibs = backend == Backend::kIbsOp || backend == Backend::kIbsFetch;
  if (backend == Backend::kPebs || is_ibs) expect_most(evidence.exact, "at the exact instruction", evidence, result);
  if (is_ibs && !request.events.empty() && request.events.front().starts_with("ibs")) {
    expect_most(evidence.with_registers, "with their registers", evidence, result);
  }
  if (request.branches) expect_most(evidence.with_branches, "with branches", evidence, result);
  if (request.transactions) expect_most(evidence.aborts, "with the cause of the abort", evidence, result);
  if (!request.memory) return;
  expect(evidence.in_memory >= kFewestSamples / 2, fmt::format("{} in the test's buffer", evidence.in_memory), result);
  if (backend == Backend::kSoftware) return;
  expect(evidence.with_level > 0 && evidence.with_latency > 0,
         fmt::format("{} of them with a level, and {} with a latency", evidence.with_level, evidence.with_latency),
         result);
}

// A thread that waits until it is started, or until its owner is gone.
class Worker {
 public:
  explicit Worker(std::function<void()> work)
      : thread_([this, work = std::move(work), gate = gate_.get_future()]() mutable {
          identity_.set_value(gettid());
          if (gate.get()) work();
        }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (!started_) gate_.set_value(false);
    thread_.join();
  }

  int32_t tid() const { return tid_.get(); }
  void start() {
    if (!std::exchange(started_, true)) gate_.set_value(true);
  }

 private:
  std::promise<int32_t> identity_;
  std::shared_future<int32_t> tid_ = identity_.get_future();
  std::promise<bool> gate_;
  bool started_ = false;
  std::thread thread_;
};

CheckResult check_sampling(const std::string& name, const SamplingRequest& request) {
  RecordOptions options{.sampling = request};
  Backend backend{};
  try {
    backend = plan_recording(options, KernelSupport::probe()).events.back().backend;
  } catch (const Unavailable& refusal) {
    return {name, Outcome::kSkipped, refusal.reason};
  }
  const MappedMemory memory(kMemorySize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (!memory) throw Error("no memory for the self-test: {}", describe_errno());
  Evidence evidence;
  evidence.memory = memory.bytes();
  // Huge pages would leave too few faults.
  madvise(evidence.memory.data(), kMemorySize, MADV_NOHUGEPAGE);
  Worker worker([&] {
    if (request.memory) return work_on_memory(kWorkTime, memory.bytes());
    return request.transactions ? work_on_aborts(kWorkTime) : work_three_to_one(kWorkTime);
  });
  options.target.threads = {worker.tid()};
  Recorder(options, evidence.profile).record(evidence, [&] { worker.start(); });

  CheckResult result{name, Outcome::kPassed};
  expect(evidence.samples >= kFewestSamples, count_of(evidence.samples, "sample"), result);
  if (!request.memory && !request.transactions && backend != Backend::kIbsFetch) judge_shares(evidence, result);
  judge_details(request, backend, evidence, result);
  return result;
}

CheckResult check_counting(const std::string& name, const SamplingRequest& request) {
  Worker worker([] { work_three_to_one(kWorkTime); });
  worker.start();
  CountedRuns counted;
  try {
    counted = count_events({{.threads = {worker.tid()}}, request}, 1);
  } catch (const Unavailable& refusal) {
    return {name, Outcome::kSkipped, refusal.reason};
  }
  const std::vector<Count>& counts = counted.runs.front().counts;
  const double cycles = counts[0].value.value_or(0);
  const double per_cycle = cycles == 0 ? 0 : counts[1].value.value_or(0) / cycles;
  CheckResult result{name, Outcome::kPassed};
  // A step is about four instructions, and waits for a multiplication and an addition.
  expect(per_cycle > 0.1 && per_cycle < 5, fmt::format("{:.2f} instructions per cycle", per_cycle), result);
  return result;
}

}  // namespace

void run_selftest(const std::function<void(const CheckResult&)>& report) {
  const auto run = [&](auto check, const std::string& name, const SamplingRequest& request) {
    // A recording raises the priority of its thread and takes its signals, so each gets a thread of its own.
    std::future<CheckResult> result = start_task(check, name, request);
    CheckResult ended;
    try {
      ended = result.get();
    } catch (const Error& error) {
      ended = {name, Outcome::kFailed, error.what()};
    }
    report(ended);
  };
  run(check_sampling, "timer", {.events = {"cpu-clock"}});
  run(check_sampling, "page-fault addresses", {.events = {"page-faults"}, .period = 64, .memory = true});
  run(check_sampling, "cycles", {.events = {"cycles"}});
  run(check_sampling, "precise cycles", {.events = {"cycles:pp"}});
  run(check_sampling, "IBS micro-ops", {.events = {"ibs_op"}});
  run(check_sampling, "IBS fetches", {.events = {"ibs_fetch"}});
  run(check_sampling, "loads and stores", {.memory = true});
  run(check_sampling, "branches", {.branches = true});
  run(check_sampling, "transactions", {.transactions = true});
  run(check_counting, "counting", {.events = {"{cycles,instructions}"}});
}

}  // namespace stipple
