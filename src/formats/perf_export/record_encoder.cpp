#include "formats/perf_export/record_encoder.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "formats/perf_export/container.h"

namespace stipple::perf_export {
namespace {

constexpr uint32_t kFinishedRound = 68;
// A record's size has 16 bits.
constexpr size_t kLongestChain = 8000;

}  // namespace

TaskIds ids_of(const Profile& profile, ThreadId thread) {
  constexpr uint32_t kFirstMadeUpId = 5'000'000;
  const Thread& row = profile[thread];
  const uint32_t tid = row.tid != kUnknownId ? row.tid : kFirstMadeUpId + index_of(thread);
  return {row.pid != kUnknownId ? row.pid : tid, tid};
}

void RecordEncoder::map(uint32_t pid, const Region& region) {
  const bool in_kernel = region.kind == Region::Kind::kKernel;
  const TaskIds ids = in_kernel ? TaskIds{UINT32_MAX, 0} : TaskIds{pid, pid};
  body_.u32(ids.pid);
  body_.u32(ids.tid);
  for (const uint64_t word : {region.start, region.length, region.offset}) body_.u64(word);
  body_.zeros(24);  // Device and inode.
  body_.u32(PROT_READ | PROT_EXEC);
  body_.u32(MAP_PRIVATE);
  write_padded(region.name, body_);
  write_trailer(ids, 0);
  emit(PERF_RECORD_MMAP2, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

void RecordEncoder::sample(const Sample& sample, uint64_t copies) {
  const Thread& thread = profile_[sample.thread];
  const TaskIds ids = ids_of(profile_, sample.thread);
  if (ids.pid != ids.tid && !names_.contains(ids.pid)) name({ids.pid, ids.pid}, thread.process_name, sample.time);
  name(ids, thread.name, sample.time);
  const Placement leaf = build_chain(sample);
  for (uint64_t i = 0; i < copies; ++i) {
    body_.u64(identifier_of(sample.event));
    body_.u64(leaf.address);
    body_.u32(ids.pid);
    body_.u32(ids.tid);
    if (sample_type_ & PERF_SAMPLE_TIME) body_.u64(sample.time);
    if (sample_type_ & PERF_SAMPLE_CPU) body_.u64(sample.cpu);
    body_.u64(sample.period / copies + (i < sample.period % copies ? 1 : 0));
    body_.u64(chain_.size());
    body_.bytes({reinterpret_cast<const uint8_t*>(chain_.data()), chain_.size() * sizeof(uint64_t)});
    emit(PERF_RECORD_SAMPLE, leaf.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
  }
}

void RecordEncoder::end_round() { emit(kFinishedRound, 0); }

void RecordEncoder::name(TaskIds ids, std::string_view name, uint64_t time) {
  if (name.empty() || std::exchange(names_[ids.tid], name) == name) return;
  body_.u32(ids.pid);
  body_.u32(ids.tid);
  write_padded(name, body_);
  write_trailer(ids, time);
  emit(PERF_RECORD_COMM, 0);
}

Placement RecordEncoder::build_chain(const Sample& sample) {
  const auto push = [&](uint64_t word) { chain_.push_back(in_order(word, std::endian::little)); };
  chain_.clear();
  Placement leaf;
  bool in_kernel = false;
  for (StackId stack = sample.stack; stack != StackId::kEmpty; stack = profile_[stack].callers) {
    const Placement& frame = layout_[profile_[stack].frame];
    if (frame.inlined) continue;
    if (chain_.size() >= kLongestChain) {
      cut_samples_ += sample.count;
      break;
    }
    if (chain_.empty()) leaf = frame;
    // Each context starts with an instruction's own address, and goes on with return addresses.
    const bool starts_context = chain_.empty() || frame.in_kernel != in_kernel;
    in_kernel = frame.in_kernel;
    if (starts_context) push(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
    push(frame.address + (starts_context ? 0 : 1));
  }
  return leaf;
}

void RecordEncoder::write_trailer(TaskIds ids, uint64_t time) {
  body_.u32(ids.pid);
  body_.u32(ids.tid);
  if (sample_type_ & PERF_SAMPLE_TIME) body_.u64(time);
  if (sample_type_ & PERF_SAMPLE_CPU) body_.u64(0);
  body_.u64(0);
}

void RecordEncoder::emit(uint32_t type, uint16_t misc) {
  header_.clear();
  header_.u32(type);
  header_.u16(misc);
  header_.u16(static_cast<uint16_t>(sizeof(perf_event_header) + body_.size()));
  sink_(header_.view());
  sink_(body_.view());
  body_.clear();
}

}  // namespace stipple::perf_export
