#include "formats/pmclog/reader.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/pmclog/counters.h"
#include "formats/pmclog/processes.h"
#include "formats/pmclog/survey.h"
#include "formats/pmclog/time_order.h"
#include "pmu/decode/ibs.h"

namespace stipple {
namespace pmclog {
namespace {

// Payloads grow from release to release, so each is read as far as it goes.
std::optional<IbsRegisters> ibs_registers_of(const Record& record) {
  const auto next = [](ByteReader& words) { return read_address(words, 8); };
  if (ByteReader words = record.ibs_fetch; words.remaining() >= 4 * 8) {
    IbsRegisters ibs{.kind = IbsRegisters::Kind::kFetch, .control = next(words)};
    ibs.extra = next(words);
    ibs.instruction = next(words);
    ibs.physical_address = next(words);
    return ibs;
  }
  ByteReader words = record.ibs_op;
  if (words.remaining() < 7 * 8) return std::nullopt;
  IbsRegisters ibs{.control = next(words)};
  for (uint64_t* field : {&ibs.instruction, &ibs.data, &ibs.data2, &ibs.data3, &ibs.data_address}) *field = next(words);
  ibs.physical_address = next(words);
  if (words.remaining() >= 8) ibs.branch_target = next(words);
  if (words.remaining() >= 8) ibs.extra = next(words);
  return ibs;
}

// Turns records, in time order, into samples.
class Session {
 public:
  Session(const Layout& layout, const Record& start, const ReadOptions& options, Profile& profile, SampleSink& sink)
      : layout_(layout),
        frequency_(start.value),
        profile_(profile),
        sink_(sink),
        counters_(layout, start.text, options, profile),
        processes_(layout, options, profile) {
    Origin& origin = profile.origin;
    origin.start_time = origin.end_time = time_of(start);
    origin.start_date = start.date;
    origin.facts["producer"] = fmt::format("hwpmc {}.{}", layout.major(), layout.version >> 16 & 0xff);
    if (!start.text.empty()) origin.facts["cpu"] = start.text;
    if (frequency_ == 0) profile.quality.note("The log does not say how fast its clock ran, so samples have no time.");
  }

  void add(uint64_t offset, Bytes bytes) {
    Record record;
    try {
      record = decode(bytes, layout_);
    } catch (const FormatError&) {
      const Type type = decode_header(bytes, layout_).type;
      if (type == Type::kCallChain || type == Type::kPcSample) ++profile_.quality[Counter::kLostUndecodable];
      first_too_short_ = std::min(first_too_short_, offset);
      return;
    }
    // clang-format off
    switch (record.type) {
      case Type::kCallChain: case Type::kPcSample: return add_sample(record);
      case Type::kAllocate: case Type::kAllocateNamed: return counters_.allocate(record);
      case Type::kSwitchCount: case Type::kExitCount: counters_.add_count(record); break;
      case Type::kDrop: return add_drop(record);
      case Type::kUserData: ++user_data_; break;
      case Type::kUnknown: ++unknown_; break;
      // Other CPUs' buffers are written after the one that holds kClose, so that is no end.
      default: break;
    }
    // clang-format on
    processes_.apply(record);
  }

  void finish() {
    counters_.finish();
    processes_.finish();
    Quality& quality = profile_.quality;
    if (user_data_ > 0) profile_.origin.facts["user data records"] = std::to_string(user_data_);
    if (unknown_ > 0) quality.note(fmt::format("Passed over {} of unknown type.", count_of(unknown_, "record")));
    if (first_too_short_ == UINT64_MAX) return;
    quality.note_damage(first_too_short_, "a record is too short for its type, and any such was passed over");
  }

 private:
  uint64_t time_of(const Record& record) const {
    return frequency_ == 0 ? 0 : static_cast<uint64_t>(__uint128_t{record.clock} * kSecond / frequency_);
  }

  void add_sample(const Record& record) {
    const auto [event, period] = counters_.sampled(record.counter);
    payload_.clear();
    if (const auto ibs = ibs_registers_of(record)) {
      details_.clear();
      add_ibs_details(*ibs, details_);
      details_.encode(payload_);
    }
    const uint64_t time = time_of(record);
    profile_.origin.end_time = std::max(profile_.origin.end_time, time);
    sink_.add({.time = time,
               .period = period,
               .stack = processes_.stack_of(record),
               .thread = processes_.thread_of(record),
               .event = event,
               .cpu = record.cpu.value_or(kUnknownCpu),
               .payload = payload_.view()});
  }

  void add_drop(const Record& record) {
    profile_.quality[Counter::kLostByProducer] += std::max<uint64_t>(record.value, 1);
    if (record.value == 0) profile_.quality.note("The log says when samples were dropped, not how many: at least one.");
  }

  Layout layout_;
  uint64_t frequency_;
  Profile& profile_;
  SampleSink& sink_;
  Counters counters_;
  Processes processes_;
  Details details_;
  ByteWriter payload_;
  uint64_t user_data_ = 0;
  uint64_t unknown_ = 0;
  uint64_t first_too_short_ = UINT64_MAX;
};

void read(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  Layout layout = *layout_of(input.peek(kHeaderSize + 4));
  const Bytes head = input.read(ByteReader(input.peek(4), layout.order).u32() & 0xffff);
  const std::vector<uint8_t> start(head.begin(), head.end());
  check_version(layout, profile.quality);
  // The old kernels had one buffer. A clock of unknown speed may well be each CPU's own.
  TimeOrder order(layout, !layout.is_old() && decode(start, layout).value != 0);
  const auto damage = survey(input, layout, [&](uint64_t offset, Bytes record) { order.note(offset, record); });

  Session session(layout, decode(start, layout), options, profile, sink);
  order.replay(input, [&](uint64_t offset, Bytes record) { session.add(offset, record); });
  session.finish();
  if (!damage) return;
  if (profile.events().empty()) throw FormatError("at offset {}, before any sample, {}", damage->offset, damage->cause);
  profile.quality.note_damage(damage->offset, damage->cause);
}

bool recognises(Bytes head) { return layout_of(head).has_value(); }

}  // namespace
}  // namespace pmclog

const Reader pmclog_reader{.name = "pmclog", .recognises = pmclog::recognises, .read = pmclog::read};

}  // namespace stipple
