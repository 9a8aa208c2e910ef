#include "probes/probe.h"

#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/text.h"

namespace stipple::probes {
namespace {

constexpr size_t kMostProbes = 1000;

struct Unit {
  const char* brief;
  const char* full;
  uint64_t nanoseconds;  // 0 for a rate.
};
constexpr auto kUnits = std::to_array<Unit>({{"", "hz", 0},
                                             {"ns", "nsec", 1},
                                             {"us", "usec", 1000},
                                             {"ms", "msec", kMillisecond},
                                             {"s", "sec", kSecond},
                                             {"m", "min", 60 * kSecond},
                                             {"h", "hour", 3600 * kSecond},
                                             {"d", "day", 86400 * kSecond}});

Probe make_timer(const std::string& name, const Position& position) {
  const std::string rate = name.substr(name.find('-') + 1);
  const size_t digits = std::min(rate.find_first_not_of("0123456789"), rate.size());
  const uint64_t number = parse_number<uint64_t>(rate.substr(0, digits)).value_or(0);
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& known) {
    return strcasecmp(&rate[digits], known.brief) == 0 || strcasecmp(&rate[digits], known.full) == 0;
  });
  if (number == 0 || unit == kUnits.end()) {
    throw ScriptError(position,
                      "{} does not match any probes: a timer takes a whole number above 0, and then hz, ns, us, ms, "
                      "s, m, h, d or nothing",
                      name);
  }
  if (unit->nanoseconds != 0 && number > (INT64_MAX / 2) / unit->nanoseconds) {
    throw ScriptError(position, "{} is too slow: the limit is a firing in 146 years", name);
  }
  const uint64_t interval = unit->nanoseconds == 0 ? kSecond / number : number * unit->nanoseconds;
  if (interval < kShortestInterval) {
    throw ScriptError(position, "{} is too fast: the limit is {} Hz, or {}us", name, kSecond / kShortestInterval,
                      kShortestInterval / 1000);
  }
  return {name.starts_with("tick") ? Probe::Kind::kTick : Probe::Kind::kProfile, name, interval};
}

bool matches(const std::string& pattern, std::string_view text) {
  return pattern.empty() || fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

}  // namespace

std::vector<Probe> default_probes() {
  std::vector<Probe> probes{{Probe::Kind::kBegin, "BEGIN"}, {Probe::Kind::kEnd, "END"}, {Probe::Kind::kError, "ERROR"}};
  for (const int rate : {97, 199, 499, 997, 1999, 4001, 4999}) {
    probes.push_back(make_timer(fmt::format("profile-{}", rate), {}));
  }
  for (const int rate : {1, 10, 100, 500, 1000, 5000}) probes.push_back(make_timer(fmt::format("tick-{}", rate), {}));
  return probes;
}

std::vector<size_t> match_probes(std::string_view description, const Position& position, std::vector<Probe>& probes) {
  if (std::ranges::count(description, ':') > 3) {
    throw ScriptError(position, "{} has more parts than provider:module:function:name", description);
  }
  // The parts that are given are the last ones.
  std::array<std::string, 4> parts;
  size_t part = 3 - std::ranges::count(description, ':');
  for (const char letter : description) {
    if (letter == ':') ++part;
    if (letter != ':') parts[part] += letter;
  }
  const auto& [provider, module, function, name] = parts;
  if (!matches(provider, "profile") && !matches(provider, "dtrace")) {
    throw ScriptError(position,
                      "the provider '{}' is not supported; the probes are profile-N, tick-N, BEGIN, END and ERROR",
                      provider);
  }
  const bool is_timer =
      (name.starts_with("profile-") || name.starts_with("tick-")) && name.find_first_of("*?[") == std::string::npos;
  if (is_timer && std::ranges::count(probes, name, &Probe::name) == 0) {
    if (probes.size() >= kMostProbes) throw ScriptError(position, "the limit is {} probes", kMostProbes);
    probes.push_back(make_timer(name, position));
  }
  std::vector<size_t> found;
  for (size_t i = 0; matches(module, "") && matches(function, "") && i < probes.size(); ++i) {
    if (matches(provider, probes[i].provider()) && matches(name, probes[i].name)) found.push_back(i);
  }
  if (found.empty()) {
    throw ScriptError(position, "{} does not match any probes; they are profile-N, tick-N, BEGIN, END and ERROR",
                      description);
  }
  return found;
}

}  // namespace stipple::probes
