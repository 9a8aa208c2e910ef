#pragma once

#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "base/error.h"
#include "capture/procfs.h"
#include "record/recorder.h"

namespace stipple {

// The same events and rings as `record` opens for a command, with nothing around them.
class BareRings {
 public:
  struct Written {
    Bytes ring;
    uint64_t tail;
    uint64_t head;
  };

  explicit BareRings(const std::vector<std::string>& words) : command_(words) {
    const PlannedEvent timer =
        plan_recording({.sampling = {.events = {"cpu-clock"}}}, KernelSupport::probe()).events[0];
    const RingSizes sizes = RingSizes::wanted(timer.expected_rate(), online_cpus().size());
    attribute_ = live_attribute(timer, sizes.window);
    attribute_.inherit = attribute_.enable_on_exec = attribute_.watermark = 1;
    attribute_.mmap = attribute_.mmap2 = attribute_.comm = attribute_.task = 1;
    attribute_.wakeup_watermark = sizes.watermark;
    for (const int cpu : online_cpus()) {
      const Descriptor& event = events_.emplace_back(open_perf_event(attribute_, command_.pid(), cpu));
      rings_.emplace_back(getpagesize() + sizes.ring, PROT_READ | PROT_WRITE, MAP_SHARED, event.get());
      if (!rings_.back()) throw Error("cannot map a ring: {}", describe_errno());
    }
  }

  const perf_event_attr& attribute() const { return attribute_; }

  // Runs the command. At each wake-up it calls take(what is new in each ring), and then frees that room.
  template <class Take>
  void drain(Take take) {
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, command_.pid(), 0)));
    std::vector<pollfd> polled{{process.get(), POLLIN, 0}};
    for (const Descriptor& event : events_) polled.push_back({event.get(), POLLIN, 0});
    std::vector<Written> written(rings_.size());
    for (command_.release(); !command_.ending();) {
      poll(polled.data(), polled.size(), -1);
      for (size_t i = 0; i < rings_.size(); ++i) {
        written[i] = {rings_[i].bytes().subspan(getpagesize()), written[i].head,
                      __atomic_load_n(&control(i).data_head, __ATOMIC_ACQUIRE)};
      }
      take(written);
      for (size_t i = 0; i < rings_.size(); ++i) {
        __atomic_store_n(&control(i).data_tail, written[i].head, __ATOMIC_RELEASE);
      }
    }
    if (command_.ending()->status != 0) throw Error("the command ended with status {}", command_.ending()->status);
  }

 private:
  perf_event_mmap_page& control(size_t i) { return *reinterpret_cast<perf_event_mmap_page*>(rings_[i].bytes().data()); }

  Command command_;
  perf_event_attr attribute_{};
  std::vector<Descriptor> events_;
  std::vector<MappedMemory> rings_;
};

}  // namespace stipple
