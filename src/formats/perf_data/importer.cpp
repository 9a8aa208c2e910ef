#include "formats/perf_data/importer.h"

#include <algorithm>
#include <queue>

#include "base/error.h"
#include "base/text.h"
#include "formats/perf_data/record_types.h"
#include "unwind/architecture.h"

namespace stipple::perf_data {
namespace {

// How much may wait to be put in order. Marks between the recorder's rounds keep it far below the first of these.
constexpr uint64_t kCapacityWithRounds = uint64_t{2} << 30;
constexpr uint64_t kCapacityWithoutRounds = 32 << 20;
constexpr uint64_t kCpumfDiagnosticConfig = 0xbd000;

}  // namespace

Importer::Importer(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink)
    : profile_(profile),
      header_(input),
      events_(header_.order()),
      markers_(profile, sink),
      machine_(description_, options, profile, markers_),
      decoder_(events_.layouts(), machine_),
      deferred_(events_.layouts(), decoder_),
      traces_(description_, machine_) {
  machine_.date_by(input.name());
  header_.read_attributes(events_, description_);
  header_.read_features(description_, profile.quality);
  streams_.push_back({{input, header_.order(), header_.data_start(), header_.data_end()}});
}

void Importer::add_stream(Input& input) { streams_.push_back({{input, header_.order(), 0, std::nullopt}}); }

bool Importer::has_rounds() try {
  if (streams_.size() > 1) return false;
  RecordStream records(streams_[0].records.input(), header_.order(), header_.data_start(), header_.data_end());
  for (Record record; records.next(record) && record.offset < kCapacityWithRounds / 2;) {
    if (record.type == kFinishedRound) return true;
    if (record.type != kTraceInfo) continue;
    traces_.read_info(ByteReader(record.bytes, header_.order()).at(kRecordHeaderSize));
    if (traces_.has_samples()) return false;
  }
  return false;
} catch (const FormatError&) {
  return false;
}

void Importer::run() {
  const uint64_t capacity = has_rounds() ? kCapacityWithRounds : kCapacityWithoutRounds;
  TimeOrder queue(capacity, [this](const TimedItem& item) { deliver(item); });
  // The first file describes the others, which are then read in step: always the one that lags.
  while (read_next(0, queue)) {
  }
  using Lag = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Lag, std::vector<Lag>, std::greater<>> lagging;
  for (uint32_t number = 1; number < streams_.size(); ++number) lagging.emplace(0, number);
  while (!lagging.empty()) {
    const uint32_t number = lagging.top().second;
    lagging.pop();
    if (read_next(number, queue)) lagging.emplace(streams_[number].latest_time, number);
  }
  queue.finish();
  finish();
}

bool Importer::read_next(uint32_t number, TimeOrder& queue) {
  Stream& stream = streams_[number];
  Record record;
  try {
    if (!stream.records.next(record)) return false;
  } catch (const FormatError& error) {
    note_damage(number, stream.records.offset(), error.what());
    return false;
  }
  try {
    if (record.type >= kFirstToolRecord) {
      read_tool_record(record, number, queue);
      return true;
    }
    const uint64_t time = events_.layouts().time_of(record.bytes);
    const TimedItem item{time, record.offset, record.bytes, number};
    // Where only samples have times, sorting would put them all behind the maps that came later.
    if (time == 0 || time == UINT64_MAX || !events_.attributes()[0].layout.sample_id_all) {
      deliver(item);
    } else {
      stream.latest_time = time;
      queue.add(item);
    }
  } catch (const FormatError& error) {
    note_bad_record(number, record.offset, record.type == PERF_RECORD_SAMPLE, error.what());
  }
  return true;
}

void Importer::read_tool_record(const Record& record, uint32_t stream, TimeOrder& queue) {
  ByteReader whole(record.bytes, header_.order());
  ByteReader body = whole.at(kRecordHeaderSize);
  Input& input = streams_[stream].records.input();
  switch (record.type) {
    case kAttribute: {
      const Attribute attribute = Attribute::read(body);
      body.skip(attribute.size);
      return events_.add(attribute, body);
    }
    case kEventIds:
      for (uint64_t left = body.u64(); left > 0; --left) {
        const uint64_t attribute = body.u64();
        events_.add_id(body.u64(), attribute);
      }
      return;
    case kFeature: {
      const uint64_t feature = body.u64();
      return description_.read_feature(feature, body);
    }
    case kTracingData:
      input.seek(record.attachment_offset);
      return description_.read_tracing_data(input.read(record.attachment_size));
    case kEventType:
      return description_.read_event_type(body);
    case kEventUpdate:
      return description_.read_event_update(body);
    case kBuildId:
      return description_.read_build_id(whole);
    case kKernelSymbols:
      return offer_kernel_symbols(std::string(as_text(body.bytes(body.u32()))));
    case kSymbolFile:
      return description_.symbols.read_file_record(body);
    case kSymbol:
      return description_.symbols.read_symbol_record(body);
    case kTraceInfo:
      return traces_.read_info(body);
    case kTrace:
      return traces_.read_trace(record, header_.order(), input, {.stream = stream}, queue);
    case kStat:
      has_counts_ = true;
      return;
    case kFinishedRound:
      if (streams_.size() == 1 && !traces_.has_samples()) queue.finish_round();
      return;
  }
}

void Importer::settle() {
  events_.settle(description_, profile_);
  profile_.origin.facts = description_.facts;
  std::string_view machine = description_.fact("architecture");
  for (const Attribute& attribute : events_.attributes()) {
    if (machine.empty()) machine = machine_of_register_mask(attribute.layout.user_registers);
    defers_chains_ = defers_chains_ || attribute.defers_chains;
    if (attribute.layout.has(PERF_SAMPLE_AUX)) profile_.quality.note("The traces inside its samples were skipped.");
  }
  machine_.set_machine(std::string(machine));
  machine_.kernel().set_system(std::string(description_.fact("kernel")), std::string(description_.fact("host")));
}

void Importer::deliver(const TimedItem& item) {
  try {
    decode(item);
  } catch (const FormatError& error) {
    const bool is_sample = ByteReader(item.bytes, header_.order()).u32() == PERF_RECORD_SAMPLE;
    note_bad_record(item.stream, item.offset, is_sample, error.what());
  }
}

void Importer::decode(const TimedItem& item) {
  const RecordLayouts& layouts = events_.layouts();
  if (item.trace_cpu != TimedItem::kRecord) {
    if (!events_.is_settled()) settle();
    const auto& attributes = events_.attributes();
    const auto found = std::ranges::find(attributes, kCpumfDiagnosticConfig, &Attribute::config);
    if (found == attributes.end()) throw FormatError("a block of samples belongs to no event");
    return traces_.deliver(item, events_.event_of(found - attributes.begin()));
  }
  ByteReader body(item.bytes, header_.order());
  const RecordHeader header = RecordHeader::read(body);
  if (header.type == PERF_RECORD_SAMPLE) {
    if (!events_.is_settled()) settle();
    const uint64_t id = layouts.id_in(item.bytes);
    if (id != 0 && !layouts.number_of(id)) throw FormatError("a sample has the id {}, which no event has", id);
    if (defers_chains_) return deferred_.add_sample(item.bytes);
  }
  if (header.type == kDeferredChain) return deferred_.add_chain(item.bytes);
  if (header.type == PERF_RECORD_LOST_SAMPLES && item.time == 0 &&
      (layouts.of_record(item.bytes).read_format & PERF_FORMAT_LOST) != 0) {
    // perf adds these at the end, from the kernel's counts of what its LOST records have mostly told already.
    constexpr uint16_t kDroppedByFilter = 1 << 15;
    if ((header.misc & kDroppedByFilter) == 0) lost_by_count_ += body.u64();
    return;
  }
  decoder_.decode(item.bytes);
}

void Importer::note_damage(uint32_t stream, uint64_t offset, std::string cause) {
  if (streams_.size() > 1) cause = fmt::format("in {}, {}", file_name(streams_[stream].records.input().name()), cause);
  if (first_damage_.empty()) first_damage_ = fmt::format("at offset {}, {}", offset, cause);
  profile_.quality.note_damage(offset, cause);
}

void Importer::note_bad_record(uint32_t stream, uint64_t offset, bool is_sample, std::string_view cause) {
  if (is_sample) ++profile_.quality[Counter::kLostUndecodable];
  if (bad_records_++ == 0) note_damage(stream, offset, fmt::format("a record was skipped, as {}", cause));
}

void Importer::finish() {
  Quality& quality = profile_.quality;
  const uint64_t unmatched = deferred_.finish();
  if (header_.is_unfinished()) {
    quality.note("Its recorder did not finish the file, which therefore has no build ids and no names for its events.");
    if (first_damage_.empty()) note_damage(0, streams_[0].records.offset(), "the recording breaks off");
  }
  if (machine_.samples() == 0 && !first_damage_.empty())
    throw FormatError("it has no usable sample; {}", first_damage_);
  if (events_.attributes().empty()) throw FormatError("it describes no events");
  settle();

  quality[Counter::kLostByProducer] = std::max(quality[Counter::kLostByProducer], lost_by_count_);
  traces_.report(quality);
  if (bad_records_ > 1) quality.note(fmt::format("{} made no sense in all.", count_of(bad_records_, "record")));
  if (const uint64_t cut = quality[Counter::kCutByProducer]) {
    quality.note(fmt::format("The recorder's limit on depth cut {} short.", count_of(cut, "stack")));
  }
  markers_.report(quality);  // Only now, as no limit on depth cut these.
  if (unmatched > 0) quality.note(fmt::format("The user frames of {} never came.", count_of(unmatched, "sample")));
  if (has_counts_)
    quality.note("It holds the counts of 'perf stat', which are not samples; 'perf stat report' shows them.");
  if (description_.is_directory && streams_.size() == 1) {
    quality.note("Its samples are in the files beside it; name their directory instead.");
  }
}

}  // namespace stipple::perf_data
