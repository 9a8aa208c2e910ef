#include "capture/sample_fields.h"

#include <algorithm>

namespace stipple {
namespace {

constexpr uint64_t kBranchCounters = 1 << 19;  // Newer than the headers that this builds with.

Bytes take_read_values(ByteReader& reader, uint64_t format) {
  ByteReader start = reader;
  const size_t times = std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  const size_t words_each = 1 + std::popcount(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
  const uint64_t count = (format & PERF_FORMAT_GROUP) != 0 ? reader.u64() : 1;
  reader.skip(8 * times);
  reader.array(count, 8 * words_each);
  return start.bytes(reader.position() - start.position());
}

Bytes take_branches(ByteReader& reader, uint64_t type) {
  const uint64_t count = reader.u64();
  if ((type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) reader.skip(8);
  const Bytes branches = reader.array(count, kBranchSize);
  if ((type & kBranchCounters) != 0) reader.array(count, 8);
  return branches;
}

}  // namespace

void SampleFields::read_head(ByteReader& reader, const RecordLayout& layout) {
  if (layout.has(PERF_SAMPLE_IDENTIFIER)) id = reader.u64();
  if (layout.has(PERF_SAMPLE_IP)) ip = reader.u64();
  if (layout.has(PERF_SAMPLE_TID)) {
    pid = reader.i32();
    tid = reader.i32();
  }
  if (layout.has(PERF_SAMPLE_TIME)) time = reader.u64();
  if (layout.has(PERF_SAMPLE_ADDR)) address = reader.u64();
  if (layout.has(PERF_SAMPLE_ID)) id = reader.u64();
  if (layout.has(PERF_SAMPLE_STREAM_ID)) reader.skip(8);
  if (layout.has(PERF_SAMPLE_CPU)) cpu = reader.part(8).u32();
  period = layout.has(PERF_SAMPLE_PERIOD) ? reader.u64() : layout.period;
  if (layout.has(PERF_SAMPLE_READ)) read_values = take_read_values(reader, layout.read_format);
  if (layout.has(PERF_SAMPLE_CALLCHAIN)) callchain = reader.array(reader.u64(), 8);
  if (layout.has(PERF_SAMPLE_RAW)) raw = reader.bytes(reader.u32());
  if (layout.has(PERF_SAMPLE_BRANCH_STACK)) branches = take_branches(reader, layout.branch_sample_type);
  if (layout.has(PERF_SAMPLE_REGS_USER)) user_abi = reader.u64();
  if (user_abi != PERF_SAMPLE_REGS_ABI_NONE) user_registers = reader.array(std::popcount(layout.user_registers), 8);
}

void SampleFields::read_tail(ByteReader& reader, const RecordLayout& layout) {
  if (layout.has(PERF_SAMPLE_STACK_USER)) stack_room = reader.u64();
  if (stack_room != 0) {
    stack = reader.bytes(stack_room);
    stack = stack.first(std::min(reader.u64(), stack_room));
  }
  if (layout.has(PERF_SAMPLE_WEIGHT_TYPE)) weight = reader.u64();
  if (layout.has(PERF_SAMPLE_DATA_SRC)) data_source = reader.u64();
  if (layout.has(PERF_SAMPLE_TRANSACTION)) transaction = reader.u64();
  if (layout.has(PERF_SAMPLE_REGS_INTR) && reader.u64() != PERF_SAMPLE_REGS_ABI_NONE) {
    reader.array(std::popcount(layout.interrupt_registers), 8);
  }
  if (layout.has(PERF_SAMPLE_PHYS_ADDR)) physical_address = reader.u64();
  if (layout.has(PERF_SAMPLE_CGROUP)) cgroup = reader.u64();
  if (layout.has(PERF_SAMPLE_DATA_PAGE_SIZE)) data_page_size = reader.u64();
}

}  // namespace stipple
