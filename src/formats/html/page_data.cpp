#include "formats/html/page_data.h"

#include <algorithm>

#include "analysis/function_groups.h"
#include "analysis/verdict.h"
#include "analysis/wall_time.h"
#include "base/text.h"
#include "formats/export_names.h"

namespace stipple::html {
namespace {

// Scripts count in doubles, which hold a clock's microseconds exactly but not its nanoseconds.
uint64_t microseconds(uint64_t time) { return time / 1000; }

void write_verdict(const Verdict& verdict, ByteWriter& out) {
  out.string(grade_name(verdict.grade));
  out.varint(verdict.findings.size());
  for (const Finding& finding : verdict.findings) {
    out.string(finding.topic);
    out.string(grade_name(finding.grade));
    out.string(finding.summary);
    out.varint(finding.causes.size());
    for (const auto& [amount, counter] : finding.causes) {
      out.string(fmt::format("{} as {}; {}", amount, counter->cause, counter->remedy));
    }
  }
  out.varint(verdict.notes.size());
  for (const std::string& note : verdict.notes) out.string(printable(note));
}

}  // namespace

uint32_t& PageData::Table::number_at(uint32_t index) {
  if (index >= numbers.size()) numbers.resize(index + 1);
  return numbers[index];
}

uint32_t PageData::number_of(ModuleId id) {
  uint32_t& number = modules_.number_at(index_of(id));
  if (number != 0) return number;
  modules_.rows.string(printable(profile_[id].name()));
  modules_.rows.string(printable(profile_[id].path));
  modules_.rows.varint(static_cast<uint64_t>(profile_[id].kind));
  return number = ++modules_.size;
}

uint32_t PageData::number_of(FunctionId id) {
  uint32_t& number = functions_.number_at(index_of(id));
  if (number != 0) return number;
  const Function& function = profile_[id];
  function_ids_.push_back(id);
  functions_.rows.varint(number_of(function.module));
  functions_.rows.varint(function.inlined ? 1 : 0);
  functions_.rows.string(printable(function.source));
  return number = ++functions_.size;
}

uint32_t PageData::number_of(FrameId id) {
  uint32_t& number = frames_.number_at(index_of(id));
  if (number != 0) return number;
  frames_.rows.varint(number_of(profile_[id].function));
  frames_.rows.varint(profile_[id].line);
  frame_ids_.push_back(id);
  return number = ++frames_.size;
}

uint32_t PageData::number_of(StackId id) {
  // Stacks can be thousands deep, so this does not recurse.
  for (; id != StackId::kEmpty && stacks_.number_at(index_of(id)) == 0; id = profile_[id].callers) {
    new_stacks_.push_back(id);
  }
  uint32_t number = stacks_.number_at(index_of(id));
  for (; !new_stacks_.empty(); new_stacks_.pop_back()) {
    const FrameId frame = profile_[new_stacks_.back()].frame;
    if (options_.inlined_frames || !profile_.function_of(frame).inlined) {
      stacks_.rows.varint(++stacks_.size - number);
      stacks_.rows.varint(number_of(frame));
      number = stacks_.size;
    }
    stacks_.number_at(index_of(new_stacks_.back())) = number;
  }
  return number;
}

uint32_t PageData::number_of(ThreadId id) {
  uint32_t& number = threads_.number_at(index_of(id));
  if (number != 0) return number;
  const Thread& thread = profile_[id];
  threads_.rows.string(printable(thread.name));
  threads_.rows.string(printable(thread.process_name));
  threads_.rows.zigzag(thread.pid);
  threads_.rows.zigzag(thread.tid);
  return number = ++threads_.size;
}

void PageData::add(const Sample& sample) {
  if (index_of(sample.event) >= events_.size()) events_.resize(index_of(sample.event) + 1);
  const std::string_view name = profile_[sample.event].name;
  const bool is_wait = name == Event::kWaiting || (name == WallTime::kEvent && sample.cpu == kUnknownCpu);
  Columns& event = is_wait ? events_[index_of(sample.event)].waits : events_[index_of(sample.event)].samples;
  const uint64_t time = microseconds(sample.time);
  if (!is_wait) accesses_.add(sample, event.rows, profile_[sample.thread]);
  ++event.rows;
  event.times.zigzag(static_cast<int64_t>(time - std::exchange(event.last_time, time)));
  event.threads.varint(number_of(sample.thread));
  event.stacks.varint(number_of(sample.stack));
  event.counts.varint(sample.count);
  event.weights.varint(options_.weighting == ExportOptions::Weighting::kSamples ? sample.count : sample.period);
  samples_ += sample.count;
}

// Functions with one key are one function to the viewer.
void PageData::write_functions(const Context& context, ByteWriter& out) const {
  const std::vector<FunctionId> groups = context.match == nullptr ? group_by_name(profile_) : std::vector<FunctionId>();
  for (const FunctionId id : function_ids_) {
    const uint32_t key =
        context.match == nullptr ? index_of(groups[index_of(id)]) : context.match->numbers[context.side][index_of(id)];
    out.varint(key);
    out.string(printable(context.match == nullptr ? profile_[id].name : context.match->functions[key].name));
  }
}

void PageData::write_events(ByteWriter& out) const {
  out.varint(std::ranges::count_if(events_, [](const EventColumns& event) { return !event.empty(); }));
  for (uint32_t i = 0; i < events_.size(); ++i) {
    const EventColumns& columns = events_[i];
    if (columns.empty()) continue;
    const Event& event = profile_[EventId{i}];
    out.string(printable(event.name));
    out.string(options_.weighting == ExportOptions::Weighting::kSamples ? "" : printable(event.unit));
    out.varint(columns.samples.rows);
    out.varint(columns.waits.rows);
    for (const auto column :
         {&Columns::times, &Columns::threads, &Columns::stacks, &Columns::counts, &Columns::weights}) {
      out.bytes((columns.samples.*column).view());
      out.bytes((columns.waits.*column).view());
    }
    accesses_.write(EventId{i}, out);
  }
  accesses_.write_labels(out);
}

ByteWriter PageData::finish(const Context& context) const {
  ByteWriter out;
  out.string(printable(context.file));
  out.varint(profile_.origin.facts.size());
  for (const auto& [key, value] : profile_.origin.facts) {
    out.string(printable(key));
    out.string(printable(value));
  }
  out.varint(microseconds(profile_.origin.start_time));
  out.varint(microseconds(profile_.origin.end_time));
  write_verdict(judge(profile_.quality, context.recorded), out);
  for (const Table* table : {&modules_, &functions_, &frames_, &stacks_, &threads_}) {
    out.varint(table->size);
    out.bytes(table->rows.view());
  }
  write_functions(context, out);
  write_events(out);
  out.bytes(context.listings);
  return out;
}

}  // namespace stipple::html
