#include "formats/pprof/reader.h"

#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/pprof/address_names.h"
#include "formats/pprof/events.h"

namespace stipple {
namespace {

using namespace pprof;

// The format has no magic number. But its messages start with the key of a field numbered 1 or 2, which as a byte is a
// control character, so a few of them in a row, each where the length of the last one says, are not chance.
bool is_pprof(Bytes head) {
  ByteReader reader(head);
  int messages = 0;
  int strings = 0;
  try {
    while (!reader.empty() && messages < 3) {
      const Field field = read_field(reader);
      if (field.kind == ProfileField::kString) {
        if (strings++ == 0 && !field.bytes.empty()) return false;
      } else if (!field.bytes.empty() && field.kind <= ProfileField::kPeriodType) {
        const uint8_t key = field.bytes[0];
        const bool is_packed = field.kind == ProfileField::kSample && (key == 0x0a || key == 0x12);
        if (key != 0x08 && key != 0x10 && !is_packed) return false;
        decode_numbers(field.bytes);
        ++messages;
      }
    }
  } catch (const FormatError&) {
    // A table of strings at the start may be longer than the head.
    return messages >= 2 || strings >= 16;
  }
  return messages >= 2 || strings >= 16;
}

class SampleReader {
 public:
  SampleReader(const Tables& tables, TableLimit& limit, const ReadOptions& options, Profile& profile, SampleSink& sink)
      : tables_(tables),
        limit_(limit),
        stacks_(profile, sink),
        names_(options, stacks_),
        events_(add_events(tables, profile)) {}

  void read(Input& input) {
    Quality& quality = stacks_.profile().quality;
    for (input.seek(0); input.position() < tables_.end;) {
      offset_ = input.position();
      const Field field = read_field(input);
      if (field.kind != ProfileField::kSample) continue;
      decode_sample(field.bytes, message_);
      try {
        deliver();
      } catch (const FormatError& error) {
        ++quality[Counter::kLostUndecodable];
        find_fault(error.what());
      }
    }
    stacks_.finish();
    if (tables_.damage) fault_ = {tables_.end, *tables_.damage};
    if (fault_ && (stacks_.samples() == 0 || tables_.locations.empty())) {
      throw FormatError("at offset {}, {}, and no whole stack comes before that", fault_->first, fault_->second);
    }
    if (fault_) quality.note_damage(fault_->first, fault_->second);
    if (negative_ > 0) {
      quality.note(fmt::format("Left out {} below zero, as a difference of two profiles has; use 'stipple diff'.",
                               count_of(negative_, "value")));
    }
    std::string keys;
    for (const std::string_view key : other_labels_) keys += fmt::format("{}{}", keys.empty() ? "" : ", ", key);
    if (!keys.empty()) quality.note(fmt::format("These labels of the samples are not kept: {}.", printable(keys)));
  }

 private:
  static constexpr size_t kMostLabelsNamed = 10;

  void find_fault(std::string_view problem) {
    if (!fault_) fault_ = {offset_, std::string(problem)};
  }

  void deliver() {
    if (message_.values.size() != tables_.sample_types.size()) {
      throw FormatError("a sample has {} for {}", count_of(message_.values.size(), "value"),
                        count_of(tables_.sample_types.size(), "type"));
    }
    frames_.clear();
    for (const uint64_t id : message_.locations) {
      const auto [entry, is_new] = locations_.try_emplace(id);
      if (is_new) entry->second = frames_of(id);
      check_count(frames_.size() + entry->second.size(), kMostFrames, "frames in a stack");
      for (const FrameId frame : entry->second) frames_.push_back(frame);
    }
    // One byte may stand for any number of frames, so even a stack that is already known must count.
    limit_.spend(frames_.size() * events_.size());
    const ThreadId thread = thread_of_labels();
    for (const EventColumns& columns : events_) {
      if (const auto weight = columns.weight_in(message_.values)) {
        stacks_.add({.period = weight->period, .count = weight->samples, .thread = thread, .event = columns.event},
                    frames_);
      } else {
        ++negative_;
      }
    }
    limit_.count_rows();
  }

  ThreadId thread_of_labels() {
    std::tuple<int32_t, int32_t, uint64_t, uint64_t> key{kUnknownId, kUnknownId, 0, 0};
    auto& [pid, tid, name, process_name] = key;
    for (const auto& label : message_.labels) {
      const std::string_view what = tables_.text(label[LabelField::kKey]);
      const uint64_t text = label[LabelField::kText];
      if (what == kProcessIdLabel || what == kThreadIdLabel) {
        (what == kProcessIdLabel ? pid : tid) = text != 0
                                                    ? parse_number<int32_t>(tables_.text(text)).value_or(kUnknownId)
                                                    : static_cast<int32_t>(label[LabelField::kNumber]);
      } else if (text != 0 && (what == kThreadLabel || what == "thread_comm" || what == "thread name")) {
        name = text;
      } else if (text != 0 && (what == kProcessLabel || what == "comm")) {
        process_name = text;
      } else if (other_labels_.size() < kMostLabelsNamed && !what.empty()) {
        other_labels_.insert(what);
      }
    }
    const auto [entry, is_new] = threads_.try_emplace(key);
    if (is_new) {
      Thread thread{pid, tid, std::string(tables_.text(name != 0 ? name : process_name)),
                    std::string(tables_.text(process_name))};
      // This is how a thread without a name is written, so that it does not take that of its process.
      if (thread.name == fmt::format(":{}", tid)) thread.name.clear();
      entry->second = stacks_.profile().intern(thread);
    }
    return entry->second;
  }

  // The module and offset of an address.
  GivenFrame place(const LocationMessage& location) {
    const uint64_t address = location.fields[LocationField::kAddress];
    const auto found = tables_.mappings.find(location.fields[LocationField::kMapping]);
    const auto mapping = found != tables_.mappings.end() ? found->second : Numbers<MappingField>();
    const std::string_view path = tables_.text(mapping[MappingField::kPath]);
    const ModuleKind kind = module_kind(path, address);
    const bool in_file = kind == ModuleKind::kUser && address >= mapping[MappingField::kStart] && address != 0;
    const Module module{kind, std::string(path), std::string(tables_.text(mapping[MappingField::kBuildId]))};
    return {.module = stacks_.profile().intern(module),
            .offset = FileOffset(in_file ? address - mapping[MappingField::kStart] + mapping[MappingField::kOffset]
                                         : address)};
  }

  std::vector<FrameId> frames_of(uint64_t id) {
    const auto found = tables_.locations.find(id);
    if (found == tables_.locations.end()) {
      find_fault("a sample refers to a location that is not in the file");
      return {stacks_.frame({.module = stacks_.module(ModuleKind::kAnonymous, kUnknownName)})};
    }
    const LocationMessage& location = found->second;
    GivenFrame given = place(location);
    const Module& module = stacks_.profile()[given.module];
    limit_.spend(module.path.size() + module.build_id.size());
    if (location.lines.empty()) return {names_.frame(given.module, given.offset)};
    std::vector<FrameId> frames;
    for (const auto& line : location.lines) {
      const auto known = tables_.functions.find(line[LineField::kFunction]);
      const auto function = known != tables_.functions.end() ? known->second : Numbers<FunctionField>();
      if (known == tables_.functions.end() || function[FunctionField::kName] >= tables_.strings.size()) {
        find_fault("a sample refers to a function or a name that is not in the file");
      }
      given.name = tables_.text(function[FunctionField::kName]);
      if (given.name.empty()) given.name = tables_.text(function[FunctionField::kSystemName]);
      given.source = tables_.text(function[FunctionField::kSource]);
      given.line = line[LineField::kLine] <= UINT32_MAX ? static_cast<uint32_t>(line[LineField::kLine]) : 0;
      given.inlined = &line != &location.lines.back();
      limit_.spend(given.name.size() + given.source.size());
      frames.push_back(stacks_.frame(given));
      limit_.count_rows();
    }
    return frames;
  }

  const Tables& tables_;
  TableLimit& limit_;
  GivenStacks stacks_;
  AddressNames names_;
  std::vector<EventColumns> events_;
  absl::flat_hash_map<uint64_t, std::vector<FrameId>> locations_;
  absl::flat_hash_map<std::tuple<int32_t, int32_t, uint64_t, uint64_t>, ThreadId> threads_;
  std::set<std::string_view> other_labels_;
  uint64_t negative_ = 0;
  std::optional<std::pair<uint64_t, std::string>> fault_;  // The first one, with its offset.

  uint64_t offset_ = 0;
  SampleMessage message_;
  std::vector<FrameId> frames_;
};

void read_pprof(Input& input, const ReadOptions& options, Profile& profile, SampleSink& sink) {
  TableLimit limit(input, profile);
  const Tables tables(input, limit);
  profile.origin.start_date = tables.time;
  profile.origin.end_time = tables.duration;
  SampleReader(tables, limit, options, profile, sink).read(input);
}

}  // namespace

const Reader pprof_reader{
    .name = "pprof", .evidence = Reader::Evidence::kStructure, .recognises = is_pprof, .read = read_pprof};

}  // namespace stipple
