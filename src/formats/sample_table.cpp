#include "formats/sample_table.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <optional>

#include "base/clock.h"
#include "formats/dropped_details.h"
#include "formats/export_names.h"

namespace stipple {
namespace {

// The cells that a row of one of the profile's tables gives, spelled when they are first needed.
template <class Id, size_t kCount>
class CellCache {
 public:
  using Cells = std::array<std::string, kCount>;

  template <class Spell>
  const Cells& get(Id id, Spell spell) {
    if (index_of(id) >= rows_.size()) rows_.resize(index_of(id) + 1);
    std::optional<Cells>& row = rows_[index_of(id)];
    if (!row) row = spell();
    return *row;
  }

 private:
  std::vector<std::optional<Cells>> rows_;
};

class TableExporter final : public Exporter {
 public:
  TableExporter(const TableSyntax& syntax, const Profile& profile, const ExportOptions& options, Output& output)
      : syntax_(syntax), profile_(profile), options_(options), output_(output) {
    for (size_t i = 0; i < kSampleColumns.size(); ++i) {
      leads_[i] = syntax.has_header ? std::string(i == 0 ? "" : ",")
                                    : fmt::format("{}\"{}\":", i == 0 ? '{' : ',', kSampleColumns[i]);
    }
    if (syntax.has_header) output.print("{}\n", fmt::join(kSampleColumns, ","));
  }

  void add(const Sample& sample) override {
    details_.add(sample);
    const Thread& thread = profile_[sample.thread];
    const Event& event = profile_[sample.event];
    const auto& [host, process_name, thread_name, cgroup, service, labels] = threads_.get(sample.thread, [&] {
      const Facts& facts = options_.labels ? options_.labels(sample.thread) : profile_.origin.facts;
      const auto fact = [&](const char* key) { return text(facts.contains(key) ? facts.at(key) : ""); };
      return std::array{fact(kHostFact),     text(thread.process_name), text(thread.name),
                        text(thread.cgroup), fact(kServiceFact),        label_list(facts)};
    });
    const auto& [event_name, unit] = events_.get(sample.event, [&] {
      return std::array{text(event.name), text(event.unit)};
    });
    row_.clear();
    column_ = 0;
    cell(host);
    time_cells(sample);
    number_cell(thread.pid, thread.pid != kUnknownId);
    cell(process_name);
    number_cell(thread.tid, thread.tid != kUnknownId);
    cell(thread_name);
    number_cell(sample.cpu, sample.cpu != kUnknownCpu);
    cell(event_name);
    cell(unit);
    number_cell(sample.count, true);
    number_cell(sample.period, true);
    stack_cells(sample.stack);
    cell(cgroup);
    cell(service);
    cell(labels);
    output_.write(row_ += syntax_.has_header ? "\n" : "}\n");
  }

  std::vector<std::string> finish() override { return details_.notes(profile_); }

 private:
  std::string text(std::string_view value) const {
    return value.empty() ? std::string(syntax_.unknown) : syntax_.text(value);
  }

  std::string label_list(const Facts& facts) const {
    std::string list;
    for (const auto& [key, value] : facts) {
      if (!key.starts_with(kLabelPrefix)) continue;
      if (!list.empty()) list += syntax_.stack_separator;
      list += syntax_.frame(fmt::format("{}={}", key.substr(kLabelPrefix.size()), value));
    }
    return fmt::format("{}{}{}", syntax_.stack_start, list, syntax_.stack_end);
  }

  void cell(std::string_view value) { (row_ += leads_[column_++]) += value; }

  template <class Number>
  void number_cell(Number number, bool known) {
    const fmt::format_int digits(number);
    cell(known ? std::string_view(digits.data(), digits.size()) : syntax_.unknown);
  }

  // A sample without a time of its own gets the date of its profile, so that it can still be found by date.
  void time_cells(const Sample& sample) {
    const Origin& origin = profile_.origin;
    if (first_time_ == 0) first_time_ = sample.time;
    const uint64_t start = origin.start_time != 0 ? origin.start_time : first_time_;
    const auto elapsed = static_cast<int64_t>(sample.time != 0 ? sample.time - start : 0);
    if (origin.start_date == 0) {
      cell(syntax_.unknown);
    } else {
      const uint64_t date = origin.start_date + elapsed;
      if (const auto second = static_cast<time_t>(date / kSecond); second != second_) {
        second_ = second;
        second_text_ = fmt::format("\"{:%Y-%m-%dT%H:%M:%S}.", fmt::gmtime(second));
      }
      cell(second_text_);
      // Microseconds are the most that databases take for a timestamp.
      fmt::format_to(std::back_inserter(row_), "{:06}Z\"", date % kSecond / 1000);
    }
    number_cell(elapsed, sample.time != 0);
  }

  // As a frame, as a cell, and its module.
  const std::array<std::string, 3>& names_of(FrameId frame) {
    return functions_.get(profile_[frame].function, [&] {
      const std::string& name = profile_.function_of(frame).name;
      return std::array{syntax_.frame(name), text(name), text(profile_.module_of(frame).path)};
    });
  }

  void stack_cells(StackId stack) {
    list_frames(profile_, stack, options_, frames_);
    cell(frames_.empty() ? syntax_.unknown : names_of(frames_.back())[1]);
    cell(frames_.empty() ? syntax_.unknown : names_of(frames_.back())[2]);
    cell(syntax_.stack_start);
    for (const FrameId frame : frames_) (row_ += names_of(frame)[0]) += syntax_.stack_separator;
    if (!frames_.empty()) row_.pop_back();
    row_ += syntax_.stack_end;
  }

  TableSyntax syntax_;
  const Profile& profile_;
  ExportOptions options_;
  Output& output_;
  DroppedDetails details_{DroppedDetails::kPayloads};
  std::array<std::string, kSampleColumns.size()> leads_;  // What comes before each cell.
  CellCache<ThreadId, 6> threads_;
  CellCache<EventId, 2> events_;
  CellCache<FunctionId, 3> functions_;
  uint64_t first_time_ = 0;
  time_t second_ = -1;
  std::string second_text_;
  std::vector<FrameId> frames_;
  std::string row_;
  size_t column_ = 0;
};

}  // namespace

std::unique_ptr<Exporter> make_table_exporter(const TableSyntax& syntax, const Profile& profile,
                                              const ExportOptions& options, Output& output) {
  return std::make_unique<TableExporter>(syntax, profile, options, output);
}

}  // namespace stipple
