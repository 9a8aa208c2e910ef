#include "cli/agent/segment.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/thread.h"

namespace stipple::agent {
namespace {

constexpr uint64_t kCheckpointInterval = kSecond;
// A file may hold twice the threads of its first seconds, and this many more.
constexpr uint64_t kEarlyTime = 2 * kSecond;
constexpr size_t kSpareThreads = 1000;

}  // namespace

Segment::Segment(RecordOptions options, const Facts& facts, Progress& progress, std::function<void()> on_end)
    : progress_(progress),
      on_end_(std::move(on_end)),
      keeps_sightings_(options.target.family != nullptr),
      recorder_(std::move(options), profile_) {
  for (const auto& [key, value] : facts) profile_.origin.facts[key] = value;
}

Segment::~Segment() { stop(); }

void Segment::begin(const ChooseStart& choose) {
  std::future<void> begun = begun_.get_future();
  thread_ = start_thread([this, choose] {
    try {
      record(choose);
    } catch (...) {
      failure_ = std::current_exception();
      if (size_ == 0) begun_.set_exception(failure_);
    }
    ended_ = true;
    on_end_();
  });
  begun.get();
}

void Segment::record(const ChooseStart& choose) {
  recorder_.record(*this, [&] { writer_ ? checkpoint_if_due() : open_file(choose); });
  write_notes();
  profile_.origin.end_time = within_file(profile_.origin.end_time);
  writer_->finish();
  output_->flush();
}

// The recorder's first tick comes before any sample.
void Segment::open_file(const ChooseStart& choose) {
  start_ = choose(profile_.origin.start_time);
  profile_.origin.start_time = start_.time;
  profile_.origin.start_date = start_.date;
  profile_.origin.facts[kSeriesFact] = start_.series;
  writer_.emplace(profile_, output_.emplace(Output::create(start_.path)));
  checkpoint_if_due();
  file_ = std::make_shared<Descriptor>(fcntl(output_->descriptor(), F_DUPFD_CLOEXEC, 0));
  progress_.add_file(file_);
  begun_.set_value();
}

void Segment::checkpoint_if_due() {
  const uint64_t time = now();
  const uint64_t complete = within_file(recorder_.status().complete_until);
  if (time < next_checkpoint_ && !(leads_ && progress_.is_awaited(complete))) return;
  profile_.origin.end_time = complete;
  next_checkpoint_ = time + kCheckpointInterval;
  write_notes();
  writer_->checkpoint();
  size_ = output_->size();
  if (complete < start_.time + kEarlyTime) early_threads_ = profile_.threads().size();
  crowded_ = profile_.threads().size() > 2 * early_threads_ + kSpareThreads;
  if (leads_) progress_.advance(complete);
}

uint64_t Segment::within_file(uint64_t time) {
  const std::lock_guard lock(mutex_);
  return std::clamp(time, start_.time, end_);
}

void Segment::add(const Sample& sample) {
  {
    const std::lock_guard lock(mutex_);
    if (keeps_sightings_ && index_of(sample.thread) >= threads_sighted_) {
      threads_sighted_ = index_of(sample.thread) + 1;
      sightings_.push_back({profile_[sample.thread].pid, sample.time});
    }
    if (sample.time < start_.time || sample.time >= end_) return;
  }
  writer_->add(sample);
}

uint64_t Segment::end_at(uint64_t earliest) {
  // Under the lock, so that every sample that has been written is from before.
  const std::lock_guard lock(mutex_);
  return end_ = std::max(earliest, now());
}

void Segment::stop() {
  if (!thread_.joinable()) return;
  recorder_.request_stop();
  thread_.join();
}

void Segment::finish() {
  if (const uint64_t time = now(); end_ != UINT64_MAX && end_ > time) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(end_ - time));
  }
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

bool Segment::is_deleted() const {
  struct stat status {};
  return fstat(file_->get(), &status) == 0 && status.st_nlink == 0;
}

void Segment::note(std::string text) {
  const std::lock_guard lock(mutex_);
  notes_.push_back(std::move(text));
}

void Segment::write_notes() {
  const std::lock_guard lock(mutex_);
  for (std::string& text : std::exchange(notes_, {})) profile_.quality.note(std::move(text));
}

std::vector<Segment::Sighting> Segment::take_sightings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(sightings_, {});
}

}  // namespace stipple::agent
