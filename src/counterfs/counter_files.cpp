#include "counterfs/counter_files.h"

#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace stipple::counterfs {
namespace {

constexpr uint64_t kMostBufferWords = 1 << 27;

}  // namespace

CounterFiles::CounterFiles(const Hardware& hardware, MountOptions options, Sampler& sampler)
    : options_(std::move(options)),
      sampler_(sampler),
      settings_(options_.forces_timer ? Hardware() : hardware, options_.reports_timer, tree_,
                [this] { return running_; }) {
  add_controls();
  add_statistics();
}

void CounterFiles::add_controls() {
  const auto enable = [this](uint64_t wanted) {
    if (wanted != 0) return running_ ? 0 : start();
    stop();
    return 0;
  };
  const auto wake = [this](uint64_t /*anything*/) {
    woken_ = true;
    return 0;
  };
  const auto list_cookies = [this] {
    std::string text;
    for (const auto& [cookie, path] : cookies_) text += fmt::format("{:#x} {}\n", cookie, printable(path));
    return text;
  };
  tree_.add_number(
      "enable", [this] { return running_; }, enable);
  tree_.add({.path = "dump", .mode = S_IFREG | 0666, .write = wake, .takes_any_text = true});
  buffer_node_ = tree_.add({.path = "buffer", .mode = S_IFREG | 0644});
  tree_.add_text("cookies", list_cookies);
  tree_.add_number("pointer_size", [] { return sizeof(uint64_t); });
  settings_.add_plain("buffer_size", buffer_size_);
  settings_.add_plain("buffer_watershed", watershed_);
  settings_.add_plain("cpu_buffer_size", cpu_buffer_size_);
  settings_.add_plain("backtrace_depth", backtrace_depth_);
}

void CounterFiles::add_statistics() {
  for (const int cpu : options_.cpus) {
    const auto add = [&](const char* name, uint64_t Statistics::Cpu::*count) {
      tree_.add_number(fmt::format("stats/cpu{}/{}", cpu, name),
                       [this, cpu, count] { return statistics_.cpus[cpu].*count; });
    };
    add("sample_received", &Statistics::Cpu::received);
    add("sample_lost_overflow", &Statistics::Cpu::lost_overflow);
    add("sample_invalid_eip", &Statistics::Cpu::invalid_address);
    add("backtrace_aborted", &Statistics::Cpu::backtrace_aborted);
  }
  tree_.add_number("stats/sample_lost_no_mapping", [this] { return statistics_.no_mapping; });
  tree_.add_number("stats/bt_lost_no_mapping", [this] { return statistics_.backtrace_no_mapping; });
  tree_.add_number("stats/event_lost_overflow", [this] { return statistics_.words_refused; });
  // Neither happens here: a process's mappings outlive it in the resolver, and counters take no turns.
  for (const char* never : {"stats/sample_lost_no_mm", "stats/multiplex_counter"}) {
    tree_.add_number(never, [] { return 0; });
  }
}

int CounterFiles::start() {
  try {
    if (!buffer_ && !options_.writes_file) throw Error("open 'buffer' first, or mount with -o FILE");
    const std::vector<Selection> events = settings_.select();
    if (events.empty()) throw Error("the timer is off, and no enabled counter has a count and a mode");
    statistics_ = {};
    running_ = true;
    sampler_.start(events, *this);
    return 0;
  } catch (const Error& error) {
    running_ = false;
    options_.explain(fmt::format("cannot enable: {}", error.what()));
    return EINVAL;
  }
}

void CounterFiles::stop() {
  if (running_) sampler_.stop();
}

int CounterFiles::open_buffer(bool is_administrator) {
  if (!is_administrator) return EPERM;
  if (buffer_) return EBUSY;
  if (watershed_ >= buffer_size_) return EINVAL;
  if (buffer_size_ > kMostBufferWords) return ENOMEM;
  buffer_.emplace(buffer_size_);
  wakes_at_ = buffer_size_ - watershed_;
  woken_ = false;
  return 0;
}

void CounterFiles::close_buffer() {
  stop();
  buffer_.reset();
}

std::optional<std::vector<uint64_t>> CounterFiles::take_buffer() {
  return std::exchange(woken_, false) ? std::optional(buffer_->take()) : std::nullopt;
}

void CounterFiles::on_cookie(uint64_t cookie, std::string_view path) { cookies_[cookie] = path; }

void CounterFiles::on_sample(const StreamSample& sample) {
  ++statistics_.cpus[sample.cpu].received;
  if (!buffer_) return;
  const uint64_t refused = statistics_.words_refused;
  buffer_->add(sample, {backtrace_depth_, settings_.wants_branch_targets()}, statistics_);
  const bool is_refused = statistics_.words_refused > refused;
  samples_refused_ += is_refused ? 1 : 0;
  woken_ = woken_ || buffer_->size() >= wakes_at_ || is_refused;
}

void CounterFiles::on_lost(uint64_t total) {
  // A recording counts its losses for all CPUs together.
  Statistics::Cpu& first = statistics_.cpus[options_.cpus.front()];
  first.received += total - std::exchange(first.lost_overflow, total);
}

void CounterFiles::on_end() {
  running_ = false;
  woken_ = true;
  if (samples_refused_ == 0) return;
  options_.explain(fmt::format("the stream lacks {} that did not fit; raise buffer_size, or read sooner",
                               count_of(std::exchange(samples_refused_, 0), "sample")));
}

}  // namespace stipple::counterfs
