#include "formats/pprof/events.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"
#include "base/limits.h"

namespace stipple::pprof {
namespace {

// The event's name if the first type counts the samples whose amount is in the second.
std::optional<std::string> name_of_pair(std::string_view count, std::string_view amount) {
  const size_t divider = count.rfind('_');
  std::string stem(count.substr(0, divider));
  const std::string_view ending = count.substr(divider + 1);
  if (ending == "sample" && amount == stem + "_event") return stem;  // From perf_to_profile.
  const bool paired = count == "samples" || count == "sample" || (ending == "samples" && amount == stem) ||
                      (ending == "objects" && (amount == stem + "_space" || amount == "space")) ||
                      (count == "contentions" && amount == "delay");
  return paired ? std::optional<std::string>(amount) : std::nullopt;
}

// 0 if it is no unit of time.
uint64_t nanoseconds_in(std::string_view unit) {
  constexpr std::pair<std::string_view, uint64_t> kUnits[] = {
      {Event::kNanoseconds, 1}, {"microseconds", 1000}, {"milliseconds", kMillisecond}, {"seconds", kSecond}};
  const auto* found = std::ranges::find(kUnits, unit, [](const auto& row) { return row.first; });
  return found != std::end(kUnits) ? found->second : 0;
}

}  // namespace

std::optional<Weight> EventColumns::weight_in(std::span<const uint64_t> values) const {
  const uint64_t amount = values[period];
  const uint64_t samples = count ? values[*count] : period_each != 0 ? (amount + period_each / 2) / period_each : 0;
  if (samples > INT64_MAX || amount > INT64_MAX / scale) return std::nullopt;
  return Weight{std::max<uint64_t>(samples, amount > 0 ? 1 : 0), amount * scale};
}

std::vector<EventColumns> add_events(const Tables& tables, Profile& profile) {
  const auto& types = tables.sample_types;
  const auto name_of = [&](size_t column) { return tables.text(types[column][TypeField::kName]); };
  const auto unit_of = [&](size_t column) { return tables.text(types[column][TypeField::kUnit]); };
  for (const auto& type : types) {
    // Without them, a count of samples cannot be told from their nanoseconds.
    if (std::max(type[TypeField::kName], type[TypeField::kUnit]) >= std::max<size_t>(tables.strings.size(), 1)) {
      throw FormatError("at offset {}, {}, and the names of its values do not come before that", tables.end,
                        tables.damage.value_or("it ends"));
    }
  }
  std::vector<std::pair<EventColumns, Event>> events;
  size_t shown = 0;
  bool chosen = false;
  for (size_t i = 0; i < types.size(); ++i) {
    const auto pair =
        i + 1 < types.size() && unit_of(i) == kCountUnit ? name_of_pair(name_of(i), name_of(i + 1)) : std::nullopt;
    EventColumns columns;
    const size_t first = i;
    if (pair || unit_of(i) == kCountUnit) columns.count = i;
    columns.period = pair ? ++i : i;
    Event event{pair.value_or(std::string(name_of(i))), std::string(unit_of(i) == kCountUnit ? "" : unit_of(i))};
    check_count(event.name.size() + event.unit.size(), kLongestEventName, "bytes in an event's name");
    if (event.name.empty()) event.name = fmt::format("value{}", i + 1);
    if (const uint64_t scale = nanoseconds_in(event.unit)) {
      columns.scale = scale;
      event.unit = Event::kNanoseconds;
    }
    if (name_of(i) == tables.text(tables.period_type[TypeField::kName]) && tables.period <= INT64_MAX / columns.scale &&
        unit_of(i) == tables.text(tables.period_type[TypeField::kUnit]) && !name_of(i).empty()) {
      columns.period_each = tables.period;
      const uint64_t each = tables.period * columns.scale;
      if (event.is_time() && each != 0) event.frequency = (kSecond + each / 2) / each;
    }
    if (!chosen) shown = events.size();
    const std::string_view wanted = tables.text(tables.default_sample_type);
    chosen = chosen || (!wanted.empty() && (wanted == name_of(first) || wanted == name_of(i)));
    events.emplace_back(columns, std::move(event));
  }
  if (!events.empty())
    std::rotate(events.begin(), events.begin() + ptrdiff_t(shown), events.begin() + ptrdiff_t(shown) + 1);
  std::vector<EventColumns> result;
  for (auto& [columns, event] : events) {
    columns.event = profile.append(std::move(event));
    result.push_back(columns);
  }
  return result;
}

}  // namespace stipple::pprof
