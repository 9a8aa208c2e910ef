#include "counterfs/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

namespace stipple::counterfs {
namespace {

using Driver = Hardware::Driver;

constexpr uint64_t kDefaultInterval = 4'127'518;
constexpr uint64_t kLargestIbsCount = 0xffff0;
// Edge, invert and the counter mask.
constexpr uint64_t kExtraBits = 0xff840000;

std::function<uint64_t()> value_of(const uint64_t& value) {
  return [&value] { return value; };
}

uint64_t cycles_event(Driver driver) { return driver == Driver::kIntel ? 0x3c : driver == Driver::kAmd ? 0x76 : 0x11; }

}  // namespace

Settings::Settings(Hardware hardware, bool reports_timer, FileTree& tree, std::function<bool()> is_running)
    : hardware_(std::move(hardware)), tree_(tree), is_running_(std::move(is_running)), counters_(hardware_.counters) {
  tree.add_text("cpu_type", [type = reports_timer ? "timer" : hardware_.cpu_type] { return type; });
  add_timer();
  if (hardware_.driver == Driver::kS390) {
    add_s390(reports_timer);
    return;
  }
  add_counters();
  if (hardware_.has_ibs) add_ibs();
  // Tools that take the machine for a timer set no counter up.
  if (reports_timer && !counters_.empty())
    counters_[0] = {1, cycles_event(hardware_.driver), kDefaultInterval, 0, 1, 1};
}

void Settings::add_plain(std::string path, uint64_t& value) {
  tree_.add_number(std::move(path), value_of(value), [this, &value](uint64_t written) {
    if (is_running_()) return EBUSY;
    value = written;
    return 0;
  });
}

void Settings::add_timer() {
  const auto set = [this](uint64_t enabled) {
    if (enabled > 1 || (enabled == 0 && counters_.empty())) return EINVAL;
    if (is_running_()) return EBUSY;
    if (!counters_.empty()) counters_[0].enabled = 1 - enabled;
    return 0;
  };
  tree_.add_number(
      "timer/enabled", [this] { return timer_is_enabled(); }, set);
}

void Settings::add_counters() {
  for (size_t number = 0; number < counters_.size(); ++number) {
    const auto add = [&](const char* name, uint64_t& value) { add_plain(fmt::format("{}/{}", number, name), value); };
    CounterSettings& counter = counters_[number];
    add("enabled", counter.enabled);
    add("event", counter.event);
    add("count", counter.count);
    add("unit_mask", counter.unit_mask);
    add("kernel", counter.kernel);
    add("user", counter.user);
    if (hardware_.driver != Driver::kRawEvents) add("extra", counter.extra);
  }
}

void Settings::add_ibs() {
  add_plain("ibs_fetch/enable", ibs_fetch_.enable);
  add_plain("ibs_fetch/max_count", ibs_fetch_.max_count);
  add_plain("ibs_fetch/rand_enable", ibs_fetch_.variant);
  add_plain("ibs_op/enable", ibs_op_.enable);
  add_plain("ibs_op/max_count", ibs_op_.max_count);
  if (!hardware_.ibs_counts_ops) return;
  add_plain("ibs_op/dispatched_ops", ibs_op_.variant);
  add_plain("ibs_op/branch_target", ibs_op_.branch_target);
}

void Settings::add_s390(bool with_old_names) {
  CounterSettings& sampler = counters_[0];
  const auto set_interval = [this, &sampler](uint64_t interval) {
    sampler.count = std::clamp(interval, hardware_.interval.shortest, hardware_.interval.longest);
    return 0;
  };
  const auto add_limited = [&](const char* path, uint64_t& value, uint64_t most, bool only_when_stopped) {
    tree_.add_number(path, value_of(value), [this, &value, most, only_when_stopped](uint64_t written) {
      if (written > most) return EINVAL;
      if (only_when_stopped && is_running_()) return EBUSY;
      value = written;
      return 0;
    });
  };
  sampler = {.enabled = 1, .kernel = 1, .user = 1};
  set_interval(kDefaultInterval);
  add_limited("0/enabled", sampler.enabled, 1, true);
  add_limited("0/event", sampler.event, 0, false);
  add_limited("0/unit_mask", sampler.unit_mask, 0, false);
  add_limited("0/kernel", sampler.kernel, 1, false);
  add_limited("0/user", sampler.user, 1, false);
  tree_.add_number("0/count", value_of(sampler.count), set_interval);
  add_plain("0/hw_sdbt_blocks", sample_block_tables_);
  if (!with_old_names) return;
  add_limited("hwsampling/hwsampler", sampler.enabled, 1, true);
  tree_.add_number("hwsampling/hw_interval", value_of(sampler.count), set_interval);
  add_plain("hwsampling/hw_sdbt_blocks", sample_block_tables_);
  tree_.add_number("hwsampling/hw_min_interval", value_of(hardware_.interval.shortest));
  tree_.add_number("hwsampling/hw_max_interval", value_of(hardware_.interval.longest));
}

// Empty for a counter that would count nothing.
std::string Settings::event_of(size_t number) const {
  const CounterSettings& counter = counters_[number];
  if (counter.enabled == 0 || counter.count == 0) return "";
  if (hardware_.driver == Driver::kRawEvents) {
    return fmt::format("r{0:x}/name=counter{1}_r{0:x},period={2}/D", counter.event, number, counter.count);
  }
  if (counter.kernel == 0 && counter.user == 0) return "";
  const char* modes = counter.kernel == 0 ? "u" : counter.user == 0 ? "k" : "";
  if (hardware_.driver == Driver::kS390)
    return fmt::format("cycles/name=HWSAMPLING,period={}/{}", counter.count, modes);
  const uint64_t high_event = hardware_.driver == Driver::kAmd ? (counter.event >> 8 & 0xf) << 32 : 0;
  const uint64_t config =
      (counter.event & 0xff) | high_event | (counter.unit_mask & 0xff) << 8 | (counter.extra & kExtraBits);
  return fmt::format("r{0:x}/name=counter{1}_r{0:x},period={2}/{3}", config, number, counter.count, modes);
}

std::vector<Selection> Settings::select() {
  std::vector<Selection> selected;
  if (timer_is_enabled()) selected.push_back({"cpu-clock"});
  for (size_t number = 0; number < counters_.size(); ++number) {
    if (std::string event = event_of(number); !event.empty()) selected.push_back({std::move(event), number});
  }
  const auto add = [&](IbsSettings& ibs, const char* pmu, const char* variant) {
    if (ibs.enable == 0) return;
    ibs.max_count = std::min(ibs.max_count / 16 * 16, kLargestIbsCount);
    // The planner raises a period that is too short, and says so.
    const uint64_t period = std::max<uint64_t>(ibs.max_count, 1);
    selected.push_back({fmt::format("{0}/name={0},period={1}{2}/", pmu, period, ibs.variant != 0 ? variant : "")});
  };
  add(ibs_fetch_, "ibs_fetch", ",rand_en=1");
  add(ibs_op_, "ibs_op", ",cnt_ctl=1");
  return selected;
}

}  // namespace stipple::counterfs
