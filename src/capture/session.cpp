#include "capture/session.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/error.h"
#include "capture/procfs.h"

namespace stipple {
namespace {

constexpr size_t kSmallestRing = 32 << 10;

// The errata of IBS go by family and model.
AmdProcessor local_processor() {
  AmdProcessor processor;
#if defined(__x86_64__)
  unsigned signature = 0;
  unsigned unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  processor = {(signature >> 8 & 0xf) + (signature >> 20 & 0xff), (signature >> 4 & 0xf) | (signature >> 12 & 0xf0)};
#endif
  return processor;
}

}  // namespace

Session::Session(std::vector<PlannedEvent> plan, const KernelSupport& support)
    : plan_(std::move(plan)), support_(support) {
  const std::vector<int> cpus = online_cpus();
  uint64_t rate = 0;
  for (const PlannedEvent& event : plan_) {
    // A CPU has only one of the parts of a hybrid event.
    const auto first = std::ranges::find(plan_, event.event, &PlannedEvent::event);
    if (&*first == &event) rate += event.expected_rate();
  }
  // What a user may lock depends on two limits and on their other recordings, so the kernel is asked until it agrees.
  for (sizes_ = RingSizes::wanted(rate, cpus.size()); !map_rings(cpus);
       sizes_ = RingSizes::within(sizes_.ring / 2, rate)) {
    if (sizes_.ring <= kSmallestRing) {
      throw Error("no locked memory is left for the sample buffers; end other recordings, or raise 'ulimit -l'");
    }
  }

  for (size_t i = 0; i < plan_.size(); ++i) {
    plan_[i].attribute = live_attribute(plan_[i], sizes_.window);
    RecordLayout layout = RecordLayout::of(attribute_for(i), reported_as(plan_, i));
    if (plan_[i].is_ibs()) layout.ibs = local_processor();
    layouts_.add(layout);
  }
  layouts_.add(RecordLayout::of(attribute_for(plan_.size()), EventId{}));
}

// Each ring belongs to an idle event on this process, so that it outlives every target.
bool Session::map_rings(const std::vector<int>& cpus) {
  buffers_.clear();
  perf_event_attr attribute = dummy_attribute();
  attribute.watermark = 1;
  attribute.wakeup_watermark = sizes_.watermark;
  const size_t page = getpagesize();
  for (const int cpu : cpus) {
    Descriptor owner = open_perf_event(attribute, 0, cpu);
    if (!owner) fail_to_open("a sample buffer", -1);
    MappedMemory memory(page + sizes_.ring, PROT_READ | PROT_WRITE, MAP_SHARED, owner.get());
    if (!memory) return false;
    buffers_.push_back({cpu, std::move(owner), std::move(memory)});
  }
  std::vector<Ring> rings;
  for (const Buffer& buffer : buffers_) {
    const auto memory = buffer.memory.bytes();
    rings.emplace_back(*reinterpret_cast<perf_event_mmap_page*>(memory.data()), memory.subspan(page));
  }
  drain_ = std::make_unique<RingDrain>(std::move(rings), layouts_);
  return true;
}

perf_event_attr Session::attribute_for(size_t layout) const {
  perf_event_attr attribute =
      layout < plan_.size() ? plan_[layout].attribute : live_attribute({.attribute = dummy_attribute()}, 0);
  attribute.read_format = support_.counts_lost ? PERF_FORMAT_LOST : 0;
  if (support_.has_cgroups) attribute.sample_type |= PERF_SAMPLE_CGROUP;
  return attribute;
}

bool Session::open_one(size_t layout, bool tracking, const Scope& scope, const Buffer& buffer, int leader) {
  const bool samples = layout < plan_.size();
  perf_event_attr attribute = attribute_for(layout);
  // A member starts with its leader. Enabled later, it would not count until its thread is next switched in.
  attribute.disabled = leader < 0;
  attribute.inherit = scope.with_descendants;
  attribute.enable_on_exec = scope.from_exec;
  if (tracking) {
    attribute.mmap = attribute.mmap2 = attribute.comm = attribute.comm_exec = attribute.task = 1;
    attribute.mmap_data = std::ranges::any_of(
        plan_, [](const PlannedEvent& planned) { return (planned.attribute.sample_type & PERF_SAMPLE_ADDR) != 0; });
    attribute.build_id = support_.has_build_ids;
    attribute.cgroup = support_.has_cgroups;
  }
  Descriptor descriptor = scope.cgroup >= 0
                              ? open_perf_event(attribute, scope.cgroup, buffer.cpu, PERF_FLAG_PID_CGROUP, leader)
                              : open_perf_event(attribute, scope.tid, buffer.cpu, 0, leader);
  if (!descriptor && errno == ESRCH) return false;
  if (!descriptor && errno == ENOENT && scope.cgroup >= 0) {
    throw Error(
        "cgroups have no perf events until one has a controller; write +pids to the top cgroup.subtree_control");
  }
  uint64_t id = 0;
  if (!descriptor || ioctl(descriptor.get(), PERF_EVENT_IOC_SET_OUTPUT, buffer.owner.get()) != 0 ||
      ioctl(descriptor.get(), PERF_EVENT_IOC_ID, &id) != 0) {
    fail_to_open(samples ? plan_[layout].event.name : "the event that tracks processes", scope.tid);
  }
  layouts_.add_id(id, layout);
  const bool counts = samples && !scope.may_be_duplicate;
  events_.push_back({std::move(descriptor), counts ? std::optional(layout) : std::nullopt, scope.from_exec});
  return true;
}

bool Session::open(const Scope& scope) {
  if (scope.may_be_duplicate && scope.sampled) drain_->filter_duplicates();
  const size_t first = events_.size();
  bool any_sampled = false;
  for (const Buffer& buffer : buffers_) {
    const bool sampled = scope.sampled && (scope.cpus.empty() || std::ranges::count(scope.cpus, buffer.cpu) > 0);
    bool needs_tracking = scope.tracked;
    int leader = -1;
    for (size_t i = 0; sampled && i < plan_.size(); ++i) {
      if (!runs_on(plan_[i], buffer.cpu)) continue;
      // A pinned event that finds no counter goes into an error state, and reports nothing more.
      const bool tracks = !plan_[i].attribute.pinned && std::exchange(needs_tracking, false);
      if (!open_one(i, tracks, scope, buffer, plan_[i].joins_group ? leader : -1)) return false;
      if (!plan_[i].joins_group) leader = events_.back().descriptor.get();
      any_sampled = true;
    }
    // Code is mapped on any CPU, also on those that are not sampled.
    if (needs_tracking && !open_one(plan_.size(), true, scope, buffer)) return false;
  }
  if (scope.sampled && !any_sampled) {
    throw Error("{} is on CPUs {}, none of which is to be sampled", plan_.back().event.name, plan_.back().cpus);
  }
  if (scope.sampled && scope.tid >= 0) watched_.push_back(events_[first].descriptor.get());
  return true;
}

void Session::start() {
  for (const Opened& event : events_) {
    if (!event.from_exec) ioctl(event.descriptor.get(), PERF_EVENT_IOC_ENABLE, 0);
  }
}

void Session::stop() {
  for (const Opened& event : events_) ioctl(event.descriptor.get(), PERF_EVENT_IOC_DISABLE, 0);
  stopped_ = true;
}

bool Session::wait(int other, uint64_t timeout) {
  // An event hangs up when its thread has ended. Watching one at a time finds the moment when all have.
  polled_ = {{other, POLLIN, 0}, {next_watched_ < watched_.size() ? watched_[next_watched_] : -1, POLLIN, 0}};
  for (const Buffer& buffer : buffers_) polled_.push_back({buffer.owner.get(), POLLIN, 0});
  if (drain_->is_watched()) timeout = std::min(timeout, RingWatcher::kInterval);
  const timespec limit{static_cast<time_t>(timeout / kSecond), static_cast<long>(timeout % kSecond)};
  ppoll(polled_.data(), polled_.size(), &limit, nullptr);
  if ((polled_[1].revents & POLLHUP) != 0) ++next_watched_;
  return polled_[0].revents != 0;
}

Session::Totals Session::read_totals() const {
  Totals totals{.counts = std::vector<uint64_t>(plan_.size()), .ended_full = drain_->may_hide_losses()};
  for (const Opened& event : events_) {
    std::array<uint64_t, 2> values{};
    if (read(event.descriptor.get(), values.data(), sizeof values) < 0) continue;
    if (event.counts_toward) totals.counts[*event.counts_toward] += values[0];
    totals.lost += values[1];
  }
  return totals;
}

}  // namespace stipple
