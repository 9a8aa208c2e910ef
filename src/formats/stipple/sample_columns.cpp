#include "formats/stipple/sample_columns.h"

#include "formats/stipple/table_decoder.h"

namespace stipple {
namespace {

constexpr uint64_t kMostRows = 1 << 16;
constexpr size_t kMostPayloadBytes = 4 << 20;

enum Column : uint8_t { kChanges, kValues, kCpus, kThreads, kTimesLow, kTimesHigh, kStacks, kPayloads };

// Which of the fields that seldom change have, or are there at all.
enum Change : uint8_t { kEvent = 1, kPeriod = 2, kCount = 4, kPayload = 8, kCpu = 16, kThread = 32 };

}  // namespace

uint64_t TimePredictor::predict(uint32_t cpu) const {
  const Lane& lane = lanes_[cpu % lanes_.size()];
  return lane.last == 0 ? last_ : lane.last + lane.step;
}

void TimePredictor::learn(uint32_t cpu, uint64_t time) {
  Lane& lane = lanes_[cpu % lanes_.size()];
  lane = {time, lane.last == 0 ? 0 : time - lane.last};
  last_ = time;
}

int64_t TimePredictor::encode(uint32_t cpu, uint64_t time) {
  const auto error = static_cast<int64_t>(time - predict(cpu));
  learn(cpu, time);
  return error;
}

uint64_t TimePredictor::decode(uint32_t cpu, int64_t error) {
  learn(cpu, predict(cpu) + error);
  return last_;
}

void SampleEncoder::add(const Sample& sample) {
  uint8_t changes = 0;
  const auto note = [&](Change change, Column column, uint64_t value, uint64_t before) {
    if (value == before) return;
    changes |= change;
    columns_[column].zigzag(static_cast<int64_t>(value - before));
  };
  note(kEvent, kValues, index_of(sample.event), index_of(previous_.event));
  note(kPeriod, kValues, sample.period, previous_.period);
  note(kCount, kValues, sample.count, previous_.count);
  note(kPayload, kValues, sample.payload.size(), 0);
  note(kCpu, kCpus, sample.cpu, previous_.cpu);
  note(kThread, kThreads, index_of(sample.thread), index_of(previous_.thread));
  columns_[kChanges].u8(changes);
  if (!sample.payload.empty()) columns_[kPayloads].bytes(sample.payload);

  // The lowest byte is noise, and would spoil the statistics of the rest.
  const int64_t error = times_.encode(sample.cpu, sample.time);
  columns_[kTimesLow].u8(static_cast<uint8_t>(error));
  columns_[kTimesHigh].zigzag(error >> 8);

  const uint64_t stack = index_of(sample.stack);
  columns_[kStacks].varint(stack > highest_stack_ ? (stack - highest_stack_) * 2 - 1 : stack * 2);
  highest_stack_ = std::max(highest_stack_, index_of(sample.stack));
  previous_ = sample;
  ++rows_;
}

bool SampleEncoder::full() const { return rows_ >= kMostRows || columns_[kPayloads].size() >= kMostPayloadBytes; }

void SampleEncoder::write(BlockWriter& blocks) {
  if (rows_ == 0) return;
  blocks.write(BlockKind::kSamples, rows_, columns_);
  for (ByteWriter& column : columns_) column.clear();
  rows_ = 0;
  previous_ = {};
  times_ = {};
}

void SampleDecoder::read(Columns columns, const Profile& profile, SampleSink& sink) {
  auto [all_changes, values, cpus, threads, times_low, times_high, stacks, payloads] = columns.take<8>();
  Sample sample;
  uint64_t event = 0;
  uint64_t thread = 0;
  TimePredictor times;
  for (uint64_t i = 0; i < columns.rows(); ++i) {
    const uint8_t changes = all_changes.u8();
    if ((changes & kEvent) != 0) event += values.zigzag();
    if ((changes & kPeriod) != 0) sample.period += values.zigzag();
    if ((changes & kCount) != 0) sample.count += values.zigzag();
    sample.payload = (changes & kPayload) != 0 ? payloads.bytes(values.zigzag()) : Bytes();
    if ((changes & kCpu) != 0) sample.cpu += static_cast<uint32_t>(cpus.zigzag());
    if ((changes & kThread) != 0) thread += threads.zigzag();
    sample.event = checked_id<EventId>(event, profile.events());
    sample.thread = checked_id<ThreadId>(thread, profile.threads());
    sample.time = times.decode(sample.cpu, times_high.zigzag() << 8 | times_low.u8());
    const uint64_t code = stacks.varint();
    sample.stack = checked_id<StackId>(code % 2 == 1 ? highest_stack_ += code / 2 + 1 : code / 2, profile.stacks());
    sink.add(sample);
  }
}

}  // namespace stipple
