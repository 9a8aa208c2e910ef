#include "pmu/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

constexpr const char* kDevices = "/bus/event_source/devices";

std::optional<std::string> read_line(const std::string& path) {
  const auto text = read_file(path);
  return text ? std::optional(std::string(trim(*text))) : std::nullopt;
}

std::vector<std::string> sorted_names(const std::string& directory) {
  std::vector<std::string> names = list_directory(directory);
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> find_name(const std::vector<std::string>& names, std::string_view wanted) {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) { return same_name(name, wanted); });
  return found == names.end() ? std::nullopt : std::optional(*found);
}

// The bits of a list such as "0-7,32-35", or 0 if it is none.
uint64_t mask_of(std::string_view ranges) {
  uint64_t mask = 0;
  for (const std::string_view range : split(ranges, ',')) {
    const auto low = parse_number<unsigned>(range.substr(0, range.find('-')));
    const auto high = parse_number<unsigned>(range.substr(range.find('-') + 1));
    if (!low || !high || *low > *high || *high > 63) return 0;
    mask |= (UINT64_MAX >> (63 - *high)) & (UINT64_MAX << *low);
  }
  return mask;
}

__u64* word_named(perf_event_attr& attribute, std::string_view name) {
  if (same_name(name, "config")) return &attribute.config;
  if (same_name(name, "config1")) return &attribute.config1;
  return same_name(name, "config2") ? &attribute.config2 : nullptr;
}

}  // namespace

Pmu::Pmu(std::string name, std::string directory) : name_(std::move(name)), directory_(std::move(directory)) {
  const auto type = parse_number<uint32_t>(read_line(directory_ + "/type").value_or(""));
  if (!type) throw Error("{}/type does not hold the number of a PMU", directory_);
  type_ = *type;
  const auto mask = read_line(directory_ + "/cpumask");
  const auto cpus = read_line(directory_ + "/cpus");
  shared_ = mask && !cpus;
  cpus_ = cpus.value_or(mask.value_or(""));
}

std::optional<std::string> Pmu::capability(const std::string& name) const {
  return read_line(directory_ + "/caps/" + name);
}

std::vector<std::string> Pmu::terms() const { return sorted_names(directory_ + "/format"); }

bool Pmu::has_term(std::string_view term) const { return find_name(terms(), term).has_value(); }

std::optional<Pmu::Field> Pmu::field_of(perf_event_attr& attribute, std::string_view term) const {
  if (__u64* whole = word_named(attribute, term)) return Field{whole, UINT64_MAX};
  const auto file = find_name(terms(), term);
  if (!file) return std::nullopt;
  const std::string format = read_line(directory_ + "/format/" + *file).value_or("");
  const size_t colon = format.find(':');
  const Field field{word_named(attribute, format.substr(0, colon)), mask_of(format.substr(colon + 1))};
  if (field.word == nullptr || field.mask == 0) {
    throw Error("cannot encode the term {} of {}: its format '{}' is not bits of config, config1 or config2", *file,
                name_, format);
  }
  return field;
}

void Pmu::set_term(perf_event_attr& attribute, std::string_view term, uint64_t value) const {
  const auto field = field_of(attribute, term);
  if (!field) {
    std::vector<std::string> known = terms();
    known.emplace_back("config");
    const std::string all = fmt::format("; its terms are {}", fmt::join(known, ", "));
    for (std::string& event : event_names()) known.push_back(std::move(event));
    const std::string nearest = suggest_names(term, known);
    throw UsageError("{} has no term or event '{}'{}", name_, term, nearest.empty() ? all : nearest);
  }
  if (std::bit_width(value) > static_cast<unsigned>(std::popcount(field->mask))) {
    throw UsageError("{}={:#x} does not fit the {} that {} has for it", term, value,
                     count_of(std::popcount(field->mask), "bit"), name_);
  }
  *field->word &= ~field->mask;
  for (uint64_t bits = field->mask; bits != 0; bits &= bits - 1, value >>= 1) {
    *field->word |= (value & 1) << std::countr_zero(bits);
  }
}

uint64_t Pmu::get_term(perf_event_attr attribute, std::string_view term) const {
  const auto field = field_of(attribute, term);
  uint64_t value = 0;
  for (uint64_t bits = field ? field->mask : 0, place = 0; bits != 0; bits &= bits - 1, ++place) {
    value |= (*field->word >> std::countr_zero(bits) & 1) << place;
  }
  return value;
}

std::vector<std::string> Pmu::event_names() const {
  std::vector<std::string> names = sorted_names(directory_ + "/events");
  // NAME.scale, NAME.unit and their like describe an event.
  std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
  return names;
}

std::optional<PmuEvent> Pmu::event(std::string_view name) const {
  const auto file = find_name(event_names(), name);
  if (!file) return std::nullopt;
  const std::string path = directory_ + "/events/" + *file;
  PmuEvent event{*file, read_line(path).value_or(""), 1, read_line(path + ".unit").value_or("")};
  if (const auto scale = read_line(path + ".scale")) {
    std::from_chars(scale->data(), scale->data() + scale->size(), event.scale);
  }
  return event;
}

Machine::Machine(std::string devices, std::string service_levels, bool local)
    : devices_(std::move(devices)),
      service_levels_(std::move(service_levels)),
      local_(local),
      names_(sorted_names(devices_)) {}

Machine Machine::local() { return {std::string("/sys") + kDevices, "/proc/service_levels", true}; }

Machine Machine::copied_to(const std::string& directory) {
  const bool is_whole = !list_directory(directory + kDevices).empty();
  Machine machine(is_whole ? directory + kDevices : directory, directory + "/service_levels", false);
  std::erase_if(machine.names_,
                [&](const std::string& name) { return !read_file(machine.devices_ + "/" + name + "/type"); });
  if (machine.names_.empty()) {
    throw Error("{} holds no PMU; it must be a copy of /sys{} with the links followed", directory, kDevices);
  }
  return machine;
}

const Pmu* Machine::pmu(std::string_view name) const {
  const auto found = find_name(names_, name);
  return found ? &pmus_.try_emplace(*found, *found, devices_ + "/" + *found).first->second : nullptr;
}

std::vector<const Pmu*> Machine::cores() const {
  for (const char* name : {"cpu", "cpum_cf"}) {
    if (const Pmu* only = pmu(name)) return {only};
  }
  std::vector<const Pmu*> cores;
  for (const std::string& name : names_) {
    // The list is empty when all cores of a kind are offline.
    if (!read_line(devices_ + "/" + name + "/cpus").value_or("").empty()) cores.push_back(pmu(name));
  }
  std::ranges::sort(cores, {}, &Pmu::type);
  return cores;
}

std::optional<IntervalLimits> Machine::interval_limits() const {
  const std::string text = read_file(service_levels_).value_or("");
  const auto number = [&](std::string_view key) {
    const size_t place = text.find(key);
    uint64_t value = 0;
    if (place != std::string::npos) std::from_chars(&text[place + key.size()], text.data() + text.size(), value);
    return value;
  };
  const IntervalLimits limits{number("min_rate="), number("max_rate="), number("cpu_speed=")};
  const bool complete = limits.shortest != 0 && limits.shortest <= limits.longest && limits.cycles_per_microsecond != 0;
  return complete ? std::optional(limits) : std::nullopt;
}

}  // namespace stipple
