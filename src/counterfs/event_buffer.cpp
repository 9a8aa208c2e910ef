#include "counterfs/event_buffer.h"

#include <utility>

namespace stipple::counterfs {
namespace {

using oprofile::Code;

constexpr uint64_t kEscape = oprofile::escape_word(sizeof(uint64_t));

bool is_unmapped(const Place& place) {
  return !place.in_kernel && place.cookie == oprofile::invalid_cookie(sizeof(uint64_t));
}

}  // namespace

void EventBuffer::add_code(Code code, std::initializer_list<uint64_t> operands) {
  words_.insert(words_.end(), {kEscape, static_cast<uint64_t>(code)});
  words_.insert(words_.end(), operands);
}

void EventBuffer::switch_to(const StreamSample& sample, const Place& place) {
  if (std::exchange(context_.in_kernel, place.in_kernel) != place.in_kernel) {
    add_code(place.in_kernel ? Code::kKernelEnter : Code::kKernelExit);
  }
  if (const std::pair task(sample.tid, sample.program); std::exchange(context_.task, task) != task) {
    add_code(Code::kTaskSwitch, {static_cast<uint32_t>(sample.tid), sample.program});
    add_code(Code::kProcessId, {static_cast<uint32_t>(sample.pid)});
  }
  if (!place.in_kernel && std::exchange(context_.cookie, place.cookie) != place.cookie) {
    add_code(Code::kCookieSwitch, {place.cookie});
  }
}

void EventBuffer::add_chain(const StreamSample& sample, uint64_t depth, Statistics& statistics) {
  if (depth > 0) add_code(Code::kTraceBegin);
  context_.in_trace = depth > 0;
  for (size_t i = 0; i < sample.places.size() && i <= depth; ++i) {
    const Place& place = sample.places[i];
    if (is_unmapped(place) || place.address == kEscape) {
      ++statistics.backtrace_no_mapping;
      return;
    }
    switch_to(sample, place);
    words_.insert(words_.end(), {place.address, i == 0 ? sample.counter : 0});
  }
  if (sample.cut && sample.places.size() <= depth) ++statistics.cpus[sample.cpu].backtrace_aborted;
}

void EventBuffer::add_ibs(const StreamSample& sample, bool branch_target) {
  const auto add_registers = [&](std::initializer_list<uint64_t> registers) {
    for (const uint64_t value : registers) words_.insert(words_.end(), {value & UINT32_MAX, value >> 32});
  };
  const IbsRegisters& ibs = *sample.ibs;
  const bool is_fetch = ibs.kind == IbsRegisters::Kind::kFetch;
  switch_to(sample, sample.places[0]);
  add_code(is_fetch ? Code::kIbsFetch : Code::kIbsOp, {sample.places[0].address});
  if (is_fetch) return add_registers({ibs.instruction, ibs.control.value_or(0), ibs.physical_address});
  add_registers({ibs.instruction, ibs.data, ibs.data2, ibs.data3, ibs.data_address, ibs.physical_address});
  if (branch_target) words_.push_back(ibs.branch_target.value_or(0));
}

void EventBuffer::add(const StreamSample& sample, const Shape& shape, Statistics& statistics) {
  if (sample.places[0].address == kEscape) {
    ++statistics.cpus[sample.cpu].invalid_address;
    return;
  }
  if (is_unmapped(sample.places[0])) {
    ++statistics.no_mapping;
    if (!sample.ibs) return;
  }

  const size_t start = words_.size();
  const Context before = context_;
  // Nothing but a new trace or a new drain ends a trace.
  if (context_.cpu != sample.cpu || (context_.in_trace && shape.backtrace_depth == 0)) {
    context_ = {sample.cpu};
    add_code(Code::kCpuSwitch, {sample.cpu});
  }
  sample.ibs ? add_ibs(sample, shape.branch_targets) : add_chain(sample, shape.backtrace_depth, statistics);
  if (words_.size() <= capacity_) return;
  statistics.words_refused += words_.size() - start;
  words_.resize(start);
  context_ = before;
}

std::vector<uint64_t> EventBuffer::take() {
  context_ = {};
  return std::exchange(words_, {});
}

}  // namespace stipple::counterfs
