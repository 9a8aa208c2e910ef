#include "formats/perf_data/recorded_machine.h"

namespace stipple::perf_data {

RecordedMachine::RecordedMachine(Description& description, const ReadOptions& options, Profile& profile,
                                 SampleSink& sink)
    : ForeignHost({options.sysroot, options.debug_directories, options.kallsyms, options.servers}, profile.quality),
      description_(description),
      origin_(profile.origin),
      resolver_(Resolver::create(*this, profile, sink)) {}

int32_t RecordedMachine::process_of(int32_t tid) const {
  const auto found = processes_.find(tid);
  return found == processes_.end() ? tid : found->second;
}

void RecordedMachine::on_map(const MapEvent& event) {
  MapEvent completed = event;
  if (event.build_id.empty()) {
    const auto found = description_.build_ids.find(std::string(event.path));
    if (found != description_.build_ids.end()) completed.build_id = found->second;
  }
  if (!event.anchor.empty()) kernel().set_text(event.start, event.start + event.length);
  description_.symbols.on_map(event);
  resolver_->on_map(completed);
}

void RecordedMachine::on_fork(const ForkEvent& event) {
  if (keeps_processes_) processes_[event.tid] = event.pid;
  resolver_->on_fork(event);
}

void RecordedMachine::on_name(const NameEvent& event) {
  if (keeps_processes_) processes_[event.tid] = event.pid;
  resolver_->on_name(event);
}

void RecordedMachine::on_loss(Counter counter, uint64_t count) {
  resolver_->on_loss(counter == Counter::kLostRingFull ? Counter::kLostByProducer : counter, count);
}

void RecordedMachine::on_sample(const RawSample& sample) {
  if (samples_++ == 0) {
    origin_.start_time = sample.time;
    if (const auto& clock = description_.clock) origin_.start_date = clock->first + (sample.time - clock->second);
  }
  resolver_->on_sample(sample);
}

std::unique_ptr<Binary> RecordedMachine::open(const MappedFile& file, const MappedRange& range) {
  return description_.symbols.has(file.path) ? find_binary(file) : ForeignHost::open(file, range);
}

std::optional<KernelSymbol> RecordedMachine::mapped_kernel_symbol(const KernelMapping& mapping,
                                                                  RuntimeAddress address) {
  const auto symbol = description_.symbols.find(mapping.file.path, FileOffset(address.value));
  if (!symbol) return ForeignHost::mapped_kernel_symbol(mapping, address);
  return KernelSymbol{.name = symbol->name, .start = RuntimeAddress(symbol->start.value)};
}

}  // namespace stipple::perf_data
