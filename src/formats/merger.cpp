#include "formats/merger.h"

#include <algorithm>
#include <utility>

#include "analysis/wall_time.h"
#include "base/clock.h"
#include "base/error.h"
#include "formats/read_profile.h"
#include "formats/row_copier.h"

namespace stipple {
namespace {

Facts labels_among(Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return !is_label(fact.first); });
  return facts;
}

}  // namespace

// Takes the samples of one file, which begins at `start` on the merged clock.
class Merger::PartSink final : public SampleSink {
 public:
  PartSink(Merger& merger, const Origin& origin, uint64_t start, const DateRange& range, SampleSink& next)
      : merger_(merger),
        source_(*merger.sources_.try_emplace(labels_among(origin.facts)).first),
        own_start_(origin.start_time),
        start_(start),
        range_(range),
        next_(next) {}

  void add(const Sample& sample) override {
    Sample copy = sample;
    // A sample without a time is found under its file's date.
    if (sample.time != 0 || merger_.profile_.origin.start_date != 0) {
      copy.time = sample.time == 0 ? start_ : start_ + (sample.time - own_start_);
    }
    last_time_ = std::max(last_time_, copy.time);
    if (!range_.is_all() && sample.time != 0 && is_wait(profile, copy)) cut_to_range(copy);
    if (!range_.contains(copy.time)) {
      cut_ = true;
      return;
    }
    if (!merger_.make_room(copy)) return;
    copy.event = copy_once(events_, sample.event, [&] { return merger_.merged_event(profile, sample.event); });
    copy.thread =
        copy_once(threads_, sample.thread, [&] { return merger_.merged_thread(source_, profile[sample.thread]); });
    copy.stack = rows_.stack(sample.stack);
    copy.payload = rows_.payload(sample.payload);
    passing_on_ = true;
    next_.add(copy);
    passing_on_ = false;
  }

  uint64_t end() const {
    return std::max(last_time_, start_ + (std::max(profile.origin.end_time, own_start_) - own_start_));
  }
  bool is_in_range() const { return end() > range_.since || start_ >= range_.since || !events_.empty(); }
  bool was_cut() const { return cut_; }
  // After an exception: whether it came from the next sink, and is no fault of the file.
  bool failed_further_on() const { return passing_on_; }

  Profile profile;

 private:
  void cut_to_range(Sample& wait) {
    const uint64_t start = std::max(wait.time - wait.period, range_.since);
    const uint64_t end = std::min(wait.time, range_.until);
    if (start >= end) return;
    cut_ = cut_ || end - start < wait.period;
    wait.period = end - start;
    wait.time = std::min(end, range_.until - 1);
  }

  Merger& merger_;
  Sources::value_type& source_;
  uint64_t own_start_;
  uint64_t start_;
  DateRange range_;
  SampleSink& next_;
  RowCopier rows_{profile, merger_.profile_};
  std::vector<std::optional<EventId>> events_;
  std::vector<std::optional<ThreadId>> threads_;
  uint64_t last_time_ = 0;
  bool cut_ = false;
  bool passing_on_ = false;
};

ThreadId Merger::merged_thread(Sources::value_type& source, const Thread& thread) {
  auto& [rows, merged] = source.second;
  const uint32_t row = index_of(rows.intern(thread));
  if (row == merged.size()) {
    merged.push_back(profile_.append(thread));
    thread_labels_.push_back(&source.first);
  }
  return merged[row];
}

EventId Merger::merged_event(const Profile& part, EventId event) {
  const size_t place = find_merged_event(profile_.events(), part.events(), index_of(event));
  return place == profile_.events().size() ? profile_.append(part[event]) : static_cast<EventId>(place);
}

bool Merger::make_room(const Sample& sample) {
  if (sample.count <= UINT64_MAX - total_.samples && sample.period <= UINT64_MAX - total_.period) {
    total_ += Weight::of(sample);
    return true;
  }
  if (!std::exchange(overflowed_, true)) {
    ++profile_.quality[Counter::kDamagedParts];
    profile_.quality.note("The counts of these files add up to more than 64 bits hold, so some samples were left out.");
  }
  return false;
}

void Merger::add_quality(const Quality& quality, const std::string& path) {
  for (const CounterInfo& info : all_counters()) {
    uint64_t& total = profile_.quality[info.counter];
    const uint64_t value = quality[info.counter];
    if (info.counter != Counter::kStackWindow) {
      total += std::min(value, UINT64_MAX - total);
    } else if (value != 0 && (total == 0 || value < total)) {
      total = value;
    }
  }
  for (const std::string& note : quality.notes()) {
    constexpr std::string_view kThisFile = "The file";
    profile_.quality.note(note.starts_with(kThisFile) ? path + note.substr(kThisFile.size()) : note);
  }
}

std::string_view Merger::read(const std::vector<ProfileFile>& files, const DateRange& range, ReadOptions options,
                              SampleSink& sink) {
  if (files.size() == 1 && range.is_all()) return read_profile(files.front().path, options, profile_, sink);
  options.archive = nullptr;  // Archived code goes by one file's numbers for its modules.
  const MergePlan plan = plan_merge(files, range, options, profile_.quality);
  Origin& origin = profile_.origin;
  origin.facts = plan.facts;
  if (plan.dated && !plan.parts.empty())
    origin.start_date = std::max(plan.parts.front().origin.start_date, range.since);
  origin.start_time = plan.dated ? origin.start_date : kSecond;
  if (!plan.dated) profile_.quality.note("Not all of the files have a date, so they are laid end to end in time.");
  for (const Event& event : plan.events) profile_.append(event);

  std::string_view format;
  uint64_t end = origin.start_time;
  size_t count = 0;
  for (const MergePlan::Part& part : plan.parts) {
    PartSink input(*this, part.origin, plan.dated ? part.origin.start_date : end, range, sink);
    std::string_view own_format;
    try {
      own_format = read_profile(part.file.path, options, input.profile, input);
    } catch (const Error& error) {
      // An agent may have deleted it meanwhile.
      if (!part.file.optional || input.failed_further_on()) throw;
      note_unread(profile_.quality, error.what());
      continue;
    }
    if (!input.is_in_range()) continue;
    format = count++ == 0 || format == own_format ? own_format : "mixed";
    end = std::max(end, input.end());
    add_quality(input.profile.quality, part.file.path);
    if (input.was_cut()) {
      profile_.quality.note("The counts of what was lost, cut or missed are of whole files, also outside the dates.");
    }
  }
  if (count == 0) throw Error("{}", range.is_all() ? "none of the files can be read" : "no file covers those dates");
  origin.end_time = std::min(end, range.until);
  origin.facts["files"] = std::to_string(count);
  return format;
}

}  // namespace stipple
