#include "cli/top/live_view.h"

#include <algorithm>

#include "base/clock.h"

namespace stipple::top {
namespace {

// How soon the view notices that the recording has ended.
constexpr uint64_t kLongestWait = 200 * kMillisecond;
// Laying out a large profile may take one part in so many of the time.
constexpr uint64_t kRestFactor = 10;

constexpr const char* kKeys = R"(Space p      Pause the view; the recording goes on
r            The recent samples, or all since the start
w            Write the recording so far to a file
)";

}  // namespace

LiveView::LiveView(Screen& screen, LiveSamples& samples, Options options)
    : screen_(screen),
      samples_(samples),
      options_(std::move(options)),
      explorer_(screen, samples.profile(), options_.first, options_.annotation, kKeys) {}

void LiveView::refresh() {
  const uint64_t start = now();
  const uint64_t elapsed = samples_.elapsed();
  span_ = recent_ ? fmt::format("last {:.3g} s", to_seconds(options_.window))
                  : fmt::format("all {:.0f} s", to_seconds(elapsed));
  explorer_.show(samples_.snapshot(recent_), fmt::format("{}, {}", ending_.empty() ? "Live" : ending_, span_));
  explorer_.draw();
  // The first samples are not kept waiting for a whole interval.
  const uint64_t rest = std::max(std::min(options_.interval, elapsed), kRestFactor * (now() - start));
  due_ = ending_.empty() ? start + std::max(rest, kLongestWait / 4) : UINT64_MAX;
}

void LiveView::press(int key) {
  if (key == ' ' || key == 'p') {
    if (!ending_.empty() && !paused_) return explorer_.tell("The recording has ended.");
    paused_ = !paused_;
    if (paused_) explorer_.set_state("Paused, " + span_);
    due_ = 0;
  } else if (key == 'r') {
    recent_ = !recent_;
    paused_ = false;
    due_ = 0;
  } else if (key == 'w') {
    explorer_.ask("Write to", options_.path, [this](const std::string& path) {
      explorer_.tell(samples_.save(path));
      options_.path = path;
    });
  }
}

bool LiveView::step() {
  samples_.receive();
  if (!paused_ && now() >= due_) {
    refresh();
  } else if (changed_) {
    explorer_.draw();
  }
  const uint64_t time = now();
  const int key =
      screen_.next_key(paused_ ? kLongestWait : std::min(kLongestWait, std::max(due_, time) - time + kMillisecond));
  changed_ = key != kNoKey;
  if (!explorer_.press(key)) press(key);
  return !explorer_.has_quit();
}

void LiveView::end(std::string how) {
  ending_ = std::move(how);
  recent_ = false;
  due_ = 0;
}

}  // namespace stipple::top
