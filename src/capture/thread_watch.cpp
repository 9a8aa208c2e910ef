#include "capture/thread_watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/text.h"

namespace stipple {
namespace {

uint64_t take_number(std::string_view& text) { return parse_number<uint64_t>(take_word(text)).value_or(0); }

// The text behind `label`.
std::string_view behind(std::string_view text, std::string_view label) {
  const size_t start = text.find(label);
  return start == std::string_view::npos ? "" : text.substr(start + label.size());
}

}  // namespace

ThreadWatch::ThreadWatch(int32_t pid, int32_t tid)
    : directory_(fmt::format("/proc/{}/task/{}/", pid, tid)),
      times_(open((directory_ + "schedstat").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::optional<ThreadWatch::Times> ThreadWatch::times() const {
  std::array<char, 80> buffer{};
  const ssize_t size = pread(times_.get(), buffer.data(), buffer.size(), 0);
  if (size <= 0) return std::nullopt;
  std::string_view text(buffer.data(), size);
  return Times{take_number(text), take_number(text), take_number(text)};
}

ThreadWatch::State ThreadWatch::state() const {
  const std::string status = read("status");
  const std::string_view state = behind(status, "\nState:\t");
  std::string_view preemptions = behind(status, "\nnonvoluntary_ctxt_switches:");
  return {state.starts_with('R'), state.empty() || state[0] == 'Z' || state[0] == 'X', take_number(preemptions)};
}

std::string ThreadWatch::read(std::string_view name) const {
  return read_file(directory_ + std::string(name)).value_or("");
}

}  // namespace stipple
