#include "capture/record_decoder.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "capture/sample_details.h"

namespace stipple {
namespace {

constexpr std::string_view kKernelName = "[kernel.kallsyms]";

int mode_of(const RecordHeader& header) { return header.misc & PERF_RECORD_MISC_CPUMODE_MASK; }
bool is_in_kernel(const RecordHeader& header) { return mode_of(header) == PERF_RECORD_MISC_KERNEL; }
bool is_elsewhere(const RecordHeader& header) { return mode_of(header) >= PERF_RECORD_MISC_HYPERVISOR; }

}  // namespace

void RecordDecoder::decode(Bytes record) {
  ByteReader body(record, layouts_.order());
  const RecordHeader header = RecordHeader::read(body);
  if (observer_) observer_(record);
  if (listener_ != nullptr) tell_listener(header, body);
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      return decode_sample(record, {});
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return decode_map(header, body, layouts_.time_of(record));
    case PERF_RECORD_COMM:
      return sink_.on_name({.pid = body.i32(),
                            .tid = body.i32(),
                            .name = body.padded_string(body.remaining()),
                            .exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      ForkEvent task;
      for (int32_t* id : {&task.pid, &task.parent_pid, &task.tid, &task.parent_tid}) *id = body.i32();
      if (!body.empty()) task.time = body.u64();
      task.inherits_maps = (header.misc & PERF_RECORD_MISC_FORK_EXEC) == 0;
      return header.type == PERF_RECORD_FORK ? sink_.on_fork(task) : sink_.on_exit({task.time, task.pid, task.tid});
    }
    case PERF_RECORD_LOST:
      body.skip(8);
      return sink_.on_loss(Counter::kLostRingFull, body.u64());
    case PERF_RECORD_LOST_SAMPLES:
      return sink_.on_loss(Counter::kLostByHardware, body.u64());
    case PERF_RECORD_THROTTLE:
      return sink_.on_loss(Counter::kThrottled, 1);
    case PERF_RECORD_KSYMBOL:
      return decode_kernel_symbol(body);
    case PERF_RECORD_CGROUP: {
      const uint64_t id = body.u64();
      return sink_.on_cgroup(id, body.padded_string(body.remaining()));
    }
    default:
      return;
  }
}

void RecordDecoder::tell_listener(const RecordHeader& header, ByteReader body) {
  if (header.type == PERF_RECORD_LOST) listener_->on_loss();
  if (header.type == kProgressRecord) listener_->on_progress(body.u64());
  if (header.type != PERF_RECORD_SWITCH_CPU_WIDE) return;
  const int32_t other = body.part(8).i32();
  const int32_t own = body.part(8).i32();
  const uint64_t time = body.u64();
  const bool leaves = (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
  listener_->on_switch(time, body.u32(), leaves ? own : other, leaves ? other : own);
}

void RecordDecoder::decode_map(const RecordHeader& header, ByteReader body, uint64_t time) {
  if ((header.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 || is_elsewhere(header)) return;
  MapEvent map{.pid = body.part(8).i32(),
               .kernel = is_in_kernel(header),
               .start = RuntimeAddress(body.u64()),
               .length = body.u64(),
               .offset = FileOffset(body.u64()),
               .time = time};
  if (header.type == PERF_RECORD_MMAP2) {
    ByteReader identity = body.part(24);
    if ((header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      const size_t size = identity.part(4).u8();
      map.build_id = identity.bytes(std::min(size, identity.remaining()));
    } else {
      const uint32_t device_class = identity.u32();
      map.device = makedev(device_class, identity.u32());
      map.inode = identity.u64();
      map.inode_generation = identity.u64();
    }
    body.skip(8);
  }
  map.path = body.padded_string(body.remaining());
  if (map.kernel && map.path.starts_with(kKernelName)) {
    map.anchor = map.path.size() > kKernelName.size() ? map.path.substr(kKernelName.size()) : "_text";
    map.path = kKernelName;
    // A producer that may not see the kernel's addresses writes zeros.
    if (map.length == 0) map.length = UINT64_MAX;
    if (map.offset.value == 0) map.offset = FileOffset(map.start.value);
  }
  sink_.on_map(map);
}

void RecordDecoder::decode_kernel_symbol(ByteReader body) {
  const RuntimeAddress start(body.u64());
  const uint32_t length = body.u32();
  const bool is_bpf = body.u16() == PERF_RECORD_KSYMBOL_TYPE_BPF;
  if ((body.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0) {
    return sink_.on_unmap({.kernel = true, .start = start, .length = 1});
  }
  sink_.on_map({.kernel = true,
                .start = start,
                .length = length,
                .path = is_bpf ? "[bpf]" : "[trampolines]",
                .function = body.padded_string(body.remaining())});
}

void RecordDecoder::split_callchain(Bytes callchain, bool in_kernel) {
  kernel_chain_.clear();
  user_chain_.clear();
  std::vector<uint64_t>* chain = in_kernel ? &kernel_chain_ : &user_chain_;
  for (ByteReader words(callchain, layouts_.order()); !words.empty();) {
    const uint64_t word = words.u64();
    if (word >= PERF_CONTEXT_MAX) {
      chain = word == PERF_CONTEXT_KERNEL ? &kernel_chain_ : word == PERF_CONTEXT_USER ? &user_chain_ : nullptr;
    } else if (chain != nullptr) {
      chain->push_back(word);
    }
  }
}

void RecordDecoder::set_chains(const SampleFields& fields, const RecordLayout& layout, Bytes deferred_chain,
                               RawSample& sample) {
  split_callchain(fields.callchain, sample.in_kernel);
  const size_t longest = layout.longest_callchain;
  sample.kernel_chain_cut = sample.in_kernel && longest != 0 && kernel_chain_.size() >= longest;
  for (ByteReader words(deferred_chain, layouts_.order()); !words.empty();) user_chain_.push_back(words.u64());
  sample.user_chain_cut = !user_chain_.empty() && kernel_chain_.size() + user_chain_.size() == longest;
  // The outermost frame returns to nowhere.
  while (!user_chain_.empty() && user_chain_.back() == 0) user_chain_.pop_back();

  // A precise event names an instruction from before the interrupt, which is where the chain starts.
  if (!sample.in_kernel) kernel_chain_.clear();
  auto& innermost = sample.in_kernel ? kernel_chain_ : user_chain_;
  if (!innermost.empty() && layout.has(PERF_SAMPLE_IP) && innermost.front() != fields.ip) {
    sample.interrupt = RuntimeAddress(std::exchange(innermost.front(), fields.ip));
  }

  if (layout.branches_are_calls() && !fields.branches.empty()) {
    ByteReader calls(fields.branches, layouts_.order());
    if (user_chain_.empty()) user_chain_.push_back(sample.in_kernel ? calls.at(8).u64() : fields.ip);
    user_chain_.resize(1);
    // A chain holds addresses just behind calls.
    while (!calls.empty()) user_chain_.push_back(calls.part(kBranchSize).u64() + 1);
    sample.user_chain_cut = user_chain_.size() > layout.longest_branch_stack;
  }
  sample.kernel_chain = kernel_chain_;
  sample.user_chain = user_chain_;
}

void RecordDecoder::decode_sample(Bytes record, Bytes deferred_chain) {
  const RecordLayout& layout = layouts_.of_record(record);
  ByteReader body(record, layouts_.order());
  const RecordHeader header = RecordHeader::read(body);
  SampleFields fields;
  fields.read_head(body, layout);
  fields.read_tail(body, layout);
  RawSample sample{.time = fields.time,
                   .period = fields.period,
                   .pid = fields.pid,
                   .tid = fields.tid,
                   .cpu = fields.cpu,
                   .event = layout.event,
                   .ip = RuntimeAddress(fields.ip),
                   .in_kernel = is_in_kernel(header),
                   .elsewhere = is_elsewhere(header),
                   .cgroup = fields.cgroup};
  set_chains(fields, layout, deferred_chain, sample);

  registers_.clear();
  for (ByteReader words(fields.user_registers, layouts_.order()); !words.empty();) registers_.push_back(words.u64());
  UserState user{.register_mask = layout.user_registers,
                 .registers = registers_,
                 .stack = fields.stack,
                 .stack_filled_window = fields.stack_room != 0 && fields.stack.size() == fields.stack_room};
  if (fields.user_abi != PERF_SAMPLE_REGS_ABI_NONE) user.word_size = fields.user_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
  // simpleperf unwinds as it records, and leaves a chain in the place of the stack.
  if (layout.has(PERF_SAMPLE_STACK_USER) && (user_chain_.empty() || fields.stack_room != 0)) sample.user = &user;

  if (may_have_details(header, layout)) {
    read_details(header, fields, layout, layouts_.order(), details_);
    payload_.clear();
    details_.encode(payload_);
    sample.payload = payload_.view();
  }
  if (listener_ != nullptr) listener_->on_sample(sample);
  if (divert_ && fields.read_values.empty()) return divert_(sample, sink_);
  if (fields.read_values.empty() || (layout.read_format & PERF_FORMAT_ID) == 0) return sink_.on_sample(sample);
  deliver_group(fields.read_values, layout, sample);
}

// In leader sampling one interrupt reads a group's counters, and each is sampled with its growth since the last.
void RecordDecoder::deliver_group(Bytes values, const RecordLayout& layout, RawSample& sample) {
  const bool grouped = (layout.read_format & PERF_FORMAT_GROUP) != 0;
  const size_t times =
      8 * std::popcount(layout.read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  ByteReader reader(values, layouts_.order());
  if (grouped) reader.skip(8 + times);
  bool delivered = false;
  for (RawSample member = sample; !reader.empty();) {
    const uint64_t value = reader.u64();
    if (!grouped) reader.skip(times);
    const uint64_t id = reader.u64();
    if ((layout.read_format & PERF_FORMAT_LOST) != 0) reader.skip(8);
    const uint64_t last = std::exchange(counts_[{id, layout.inherited ? sample.tid : 0}], value);
    if (value == last || (grouped && !layouts_.number_of(id))) continue;
    // A count that falls belongs to a new thread with an old id.
    member.period = value > last ? value - last : value;
    if (grouped) member.event = layouts_.by_id(id).event;
    member.payload = member.event == sample.event ? sample.payload : Bytes();
    sink_.on_sample(member);
    delivered = true;
  }
  if (delivered) return;
  sample.period = 0;
  sink_.on_sample(sample);
}

}  // namespace stipple
