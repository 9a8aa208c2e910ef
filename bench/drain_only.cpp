// usage: drain_only COMMAND...
// The floor of a recording's cost: it opens the same events and rings as `record`, and throws away what they bring.
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/procfs.h"
#include "program.h"
#include "record/recorder.h"

namespace stipple {
namespace {

void drain(const Arguments& words) {
  Command command(words);
  const PlannedEvent timer = plan_recording({.sampling = {.events = {"cpu-clock"}}}, KernelSupport::probe()).events[0];
  const RingSizes sizes = RingSizes::wanted(timer.expected_rate(), online_cpus().size());
  perf_event_attr attribute = live_attribute(timer, sizes.window);
  attribute.inherit = attribute.enable_on_exec = attribute.watermark = 1;
  attribute.mmap = attribute.mmap2 = attribute.comm = attribute.task = 1;
  attribute.wakeup_watermark = sizes.watermark;

  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, command.pid(), 0)));
  std::vector<pollfd> polled{{process.get(), POLLIN, 0}};
  std::vector<std::pair<Descriptor, MappedMemory>> rings;
  for (const int cpu : online_cpus()) {
    Descriptor event = open_perf_event(attribute, command.pid(), cpu);
    MappedMemory memory(getpagesize() + sizes.ring, PROT_READ | PROT_WRITE, MAP_SHARED, event.get());
    if (!memory) throw Error("cannot map a ring: {}", describe_errno());
    polled.push_back({event.get(), POLLIN, 0});
    rings.emplace_back(std::move(event), std::move(memory));
  }
  command.release();
  while (!command.ending()) {
    poll(polled.data(), polled.size(), -1);
    for (const auto& [event, memory] : rings) {
      auto* control = reinterpret_cast<perf_event_mmap_page*>(memory.bytes().data());
      __atomic_store_n(&control->data_tail, __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
    }
  }
  if (command.ending()->status != 0) throw Error("the command ended with status {}", command.ending()->status);
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) { return stipple::run_program(count, words, {.least = 1}, stipple::drain); }
