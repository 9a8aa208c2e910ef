#include "analysis/filter.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "analysis/function_match.h"
#include "analysis/wall_time.h"
#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

// What a function matches. A stack has the marks of all its functions, but kInModule only from its innermost.
enum Mark : uint8_t { kNamed = 1, kFocused = 2, kIgnored = 4, kInModule = 8 };

template <class Matches>
bool any_or_empty(const std::vector<std::string>& wanted, Matches matches) {
  return wanted.empty() || std::ranges::any_of(wanted, matches);
}

// Slashes at either end of `wanted` make no difference.
bool is_in_cgroup(std::string_view path, std::string_view wanted) {
  const auto names = split(path, '/');
  const auto wanted_names = split(wanted, '/');
  return !path.empty() && std::ranges::mismatch(names, wanted_names).in2 == wanted_names.end();
}

// Of C++ functions, only one that gcc gave no mangled name is without parameters. Rust's all are.
bool is_local_function_named(const Function& function, std::string_view wanted) {
  const std::string_view name = function.name;
  if (!function.inlined || function.source.empty() || function.source.ends_with(".rs")) return false;
  return name.ends_with(wanted) && name.substr(0, name.size() - wanted.size()).ends_with("::") &&
         (wanted.find('(') == std::string_view::npos || wanted == "operator()");
}

// Whether `rest` is the parameters and qualifiers of a function, and does not go on to a lambda or class inside it.
bool is_signature(std::string_view rest) {
  if (!rest.starts_with('(')) return false;
  int depth = 0;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.front() == '(') ++depth;
    if (rest.front() == ')') --depth;
    if (depth == 0 && rest.starts_with("::")) return false;
  }
  return true;
}

bool is_spelled(std::string_view name, std::string_view wanted) {
  if (!name.starts_with(wanted)) return false;
  return name.size() == wanted.size() || is_signature(name.substr(wanted.size())) || lasting_name(name) == wanted;
}

// The source has no "[abi:cxx11]", so nobody types it.
constexpr std::string_view kAbiTag = "[abi:";

std::string without_abi_tags(std::string name) {
  for (size_t tag = name.find(kAbiTag); tag != std::string::npos; tag = name.find(kAbiTag, tag)) {
    name.erase(tag, std::min(name.find(']', tag), name.size()) - tag + 1);
  }
  return name;
}

}  // namespace

bool is_function_named(const Function& function, std::string_view wanted) {
  if (is_local_function_named(function, wanted) || is_spelled(function.name, wanted)) return true;
  return function.name.find(kAbiTag) != std::string::npos && is_spelled(without_abi_tags(function.name), wanted);
}

bool is_event_named(std::string_view name, std::string_view wanted) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto same = [&](std::string_view text) { return std::ranges::equal(text, wanted, {}, lower, lower); };
  return same(name) || same(name.substr(0, name.rfind(':')));
}

bool is_event_among(std::string_view name, const std::vector<std::string>& wanted) {
  return std::ranges::any_of(wanted, [&](const std::string& each) { return is_event_named(name, each); });
}

void Filter::PatternCloser::operator()(regex_t* pattern) const {
  regfree(pattern);
  delete pattern;
}

std::vector<Filter::Pattern> Filter::compile(const std::vector<std::string>& texts) {
  std::vector<Pattern> patterns;
  for (const std::string& text : texts) {
    if (text.empty()) continue;
    auto pattern = std::make_unique<regex_t>();
    if (const int error = regcomp(pattern.get(), text.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
      std::array<char, 128> message{};
      regerror(error, pattern.get(), message.data(), message.size());
      throw UsageError("'{}' is not a regular expression: {}", text, message.data());
    }
    patterns.emplace_back(pattern.release());
  }
  return patterns;
}

Filter::Filter(FilterOptions options, const Profile& profile, SampleSink& next)
    : options_(std::move(options)),
      profile_(profile),
      next_(next),
      focus_(compile(options_.focus)),
      ignore_(compile(options_.ignore)),
      by_stack_(!focus_.empty() || !ignore_.empty() || !options_.functions.empty() || !options_.modules.empty()),
      by_time_(options_.by_time()) {
  std::ranges::sort(options_.times, {}, &TimeRange::from);
}

void Filter::add(const Sample& sample) { by_time_ ? pass_on(cut_to_time(sample)) : pass_on(sample); }

void Filter::pass_on(const Sample& sample) {
  if (!matches(sample)) return;
  matched_ += sample.count;
  next_.add(sample);
}

// Of a wait that reaches into the ranges, that part counts.
Sample Filter::cut_to_time(Sample sample) const {
  const uint64_t origin = profile_.origin.start_time;
  if (!is_wait(profile_, sample) || origin == 0 || sample.time < origin + sample.period) return sample;
  const uint64_t wait_end = sample.time - origin;
  uint64_t counted_until = wait_end - sample.period;  // Ranges may overlap.
  uint64_t inside = 0;
  for (const TimeRange& range : options_.times) {
    const uint64_t start = std::max(counted_until, range.from);
    const uint64_t end = std::min(wait_end, range.until);
    if (start >= end) continue;
    inside += end - start;
    counted_until = end;
    sample.time = origin + std::min(end, range.until - 1);
  }
  if (inside != 0) sample.period = inside;
  return sample;
}

bool Filter::matches(const Sample& sample) {
  if (by_time_) {
    if (!start_time_) start_time_ = profile_.origin.start_time != 0 ? profile_.origin.start_time : sample.time;
    saw_time_ = saw_time_ || sample.time != 0;
    const uint64_t time = sample.time - std::min(sample.time, *start_time_);
    const auto holds = [&](const TimeRange& range) { return time >= range.from && time < range.until; };
    if (std::ranges::none_of(options_.times, holds)) return false;
  }
  if (!options_.cpus.empty() && std::ranges::count(options_.cpus, static_cast<int>(sample.cpu)) == 0) {
    if (sample.cpu == kUnknownCpu) without_cpu_ += sample.count;
    return false;
  }
  const size_t event = index_of(sample.event);
  const size_t thread = index_of(sample.thread);
  return (event < events_.size() ? events_[event] : matches_event(sample.event)) &&
         (thread < threads_.size() ? threads_[thread] : matches_thread(sample.thread)) &&
         (!by_stack_ || matches_stack(sample.stack));
}

bool Filter::matches_event(EventId id) {
  while (events_.size() <= index_of(id)) {
    const std::string& name = profile_.events()[events_.size()].name;
    const bool left_out = options_.without_waiting && (name == Event::kWaiting || name == WallTime::kEvent);
    events_.push_back(!left_out && (options_.events.empty() || is_event_among(name, options_.events)));
  }
  return events_[index_of(id)];
}

bool Filter::matches_thread(ThreadId id) {
  const auto among = [](const std::vector<std::string>& list, const std::string& name, int32_t number) {
    return any_or_empty(
        list, [&](const std::string& wanted) { return wanted == name || parse_number<int32_t>(wanted) == number; });
  };
  while (threads_.size() <= index_of(id)) {
    const Thread& thread = profile_.threads()[threads_.size()];
    const auto holds = [&](const std::string& wanted) { return is_in_cgroup(thread.cgroup, wanted); };
    const bool is_idle = thread.pid == 0 || (thread.pid == kUnknownId && thread.tid == 0);
    threads_.push_back(any_or_empty(options_.cgroups, holds) && !(options_.without_idle && is_idle) &&
                       among(options_.threads, thread.name, thread.tid) &&
                       among(options_.processes, thread.process_name, thread.pid));
  }
  return threads_[index_of(id)];
}

uint8_t Filter::marks_of(const Function& function) const {
  const Module& module = profile_[function.module];
  const auto found = [&](const std::vector<Pattern>& patterns) {
    return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
      return regexec(pattern.get(), function.name.c_str(), 0, nullptr, 0) == 0;
    });
  };
  const auto is_named = [&](const std::string& wanted) { return is_function_named(function, wanted); };
  const auto is_module = [&](const std::string& wanted) { return wanted == module.name() || wanted == module.path; };
  return (std::ranges::any_of(options_.functions, is_named) ? kNamed : 0) | (found(focus_) ? kFocused : 0) |
         (found(ignore_) ? kIgnored : 0) | (std::ranges::any_of(options_.modules, is_module) ? kInModule : 0);
}

bool Filter::matches_stack(StackId stack) {
  while (function_marks_.size() < profile_.functions().size()) {
    function_marks_.push_back(marks_of(profile_.functions()[function_marks_.size()]));
  }
  if (stack_marks_.empty()) stack_marks_.push_back(0);
  while (stack_marks_.size() <= index_of(stack)) {
    const Stack& row = profile_.stacks()[stack_marks_.size()];
    const uint8_t own = function_marks_[index_of(profile_[row.frame].function)];
    stack_marks_.push_back(static_cast<uint8_t>((stack_marks_[index_of(row.callers)] & ~kInModule) | own));
  }
  const int needed = (options_.functions.empty() ? 0 : kNamed) | (focus_.empty() ? 0 : kFocused) |
                     (options_.modules.empty() ? 0 : kInModule);
  return (stack_marks_[index_of(stack)] & (needed | kIgnored)) == needed;
}

void Filter::check() const {
  if (start_time_ && !saw_time_)
    throw Error("this profile has no timestamps, so --time cannot choose among its samples");
  const auto threads = profile_.threads();
  if (!options_.cgroups.empty() && !threads.empty() &&
      std::ranges::all_of(threads, &std::string::empty, &Thread::cgroup)) {
    throw Error("this profile has no cgroups for --cgroup to choose by; perf records them with --all-cgroups");
  }
  for (const std::string& wanted : options_.events) {
    if (std::ranges::any_of(profile_.events(),
                            [&](const Event& event) { return is_event_named(event.name, wanted); })) {
      continue;
    }
    std::string known;
    for (const Event& event : profile_.events()) known += (known.empty() ? "" : ", ") + event.name;
    const bool derived = is_event_named(wanted.substr(0, 4), "ibs_");
    throw Error("this profile has no event '{}'; it has {}{}", wanted, known,
                derived ? ". Events that 'stipple decode ibs --events' lists need IBS samples with raw registers" : "");
  }
}

}  // namespace stipple
