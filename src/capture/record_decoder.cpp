#include "capture/record_decoder.h"

#include <algorithm>

#include "capture/sample_fields.h"

namespace stipple {
namespace {

bool is_in_kernel(const RecordHeader& header) {
  return (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

}  // namespace

void RecordDecoder::decode(Bytes record) {
  ByteReader body(record, layouts_.order());
  const RecordHeader header = RecordHeader::read(body);
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      return decode_sample(header, body, layouts_.of_record(record));
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return decode_map(header, body);
    case PERF_RECORD_COMM:
      return sink_.on_name({.pid = body.i32(),
                            .tid = body.i32(),
                            .name = body.padded_string(body.remaining()),
                            .exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
      ForkEvent task;
      for (int32_t* id : {&task.pid, &task.parent_pid, &task.tid, &task.parent_tid}) *id = body.i32();
      task.time = body.u64();
      return header.type == PERF_RECORD_FORK ? sink_.on_fork(task) : sink_.on_exit({task.time, task.pid, task.tid});
    }
    case PERF_RECORD_LOST:
      body.skip(8);
      return sink_.on_loss(Counter::kLostRingFull, body.u64());
    case PERF_RECORD_LOST_SAMPLES:
      return sink_.on_loss(Counter::kLostByHardware, body.u64());
    case PERF_RECORD_THROTTLE:
      return sink_.on_loss(Counter::kThrottled, 1);
    default:
      return;
  }
}

void RecordDecoder::decode_map(const RecordHeader& header, ByteReader body) {
  if ((header.misc & PERF_RECORD_MISC_MMAP_DATA) != 0) return;
  MapEvent map{.pid = body.part(8).i32(),
               .kernel = is_in_kernel(header),
               .start = RuntimeAddress(body.u64()),
               .length = body.u64(),
               .offset = FileOffset(body.u64())};
  if (header.type == PERF_RECORD_MMAP2) {
    ByteReader identity = body.part(24);
    if ((header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      const size_t size = identity.part(4).u8();
      map.build_id = identity.bytes(std::min(size, identity.remaining()));
    } else {
      identity.skip(8);  // The device, which overlayfs and btrfs report differently here and in stat().
      map.inode = identity.u64();
      map.inode_generation = identity.u64();
    }
    body.skip(8);
  }
  map.path = body.padded_string(body.remaining());
  sink_.on_map(map);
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

void RecordDecoder::decode_sample(const RecordHeader& header, ByteReader body, const RecordLayout& layout) {
  SampleFields fields;
  fields.read_head(body, layout);
  fields.read_tail(body, layout);
  split_callchain(fields.callchain, is_in_kernel(header));
  registers_.clear();
  for (ByteReader words(fields.user_registers, layouts_.order()); !words.empty();) registers_.push_back(words.u64());

  UserState user{.register_mask = layout.user_registers,
                 .registers = registers_,
                 .stack = fields.stack,
                 .stack_filled_window = fields.stack_room != 0 && fields.stack.size() == fields.stack_room};
  if (fields.user_abi != PERF_SAMPLE_REGS_ABI_NONE) user.word_size = fields.user_abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
  sink_.on_sample(
      {.time = fields.time,
       .period = fields.period,
       .pid = fields.pid,
       .tid = fields.tid,
       .cpu = fields.cpu,
       .event = layout.event,
       .ip = RuntimeAddress(fields.ip),
       .in_kernel = is_in_kernel(header),
       .kernel_chain = kernel_chain_,
       .user_chain = user_chain_,
       .kernel_chain_cut = layout.longest_callchain != 0 && kernel_chain_.size() >= layout.longest_callchain,
       .user = layout.has(PERF_SAMPLE_STACK_USER) ? &user : nullptr});
}

}  // namespace stipple
