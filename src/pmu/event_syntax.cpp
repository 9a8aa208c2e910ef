#include "pmu/event_syntax.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

constexpr std::string_view kModifierLetters = "uUkKhpPGHID";
constexpr size_t kNone = std::string_view::npos;

// Divides `text` at the separators that are outside braces and pmu/.../.
std::vector<std::string_view> split_outside(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  bool in_braces = false;
  bool in_terms = false;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '/') in_terms = !in_terms;
    if (text[i] == '{' || text[i] == '}') {
      if (in_braces == (text[i] == '{')) throw UsageError("the braces in '{}' do not match; groups do not nest", text);
      in_braces = !in_braces;
    }
    if (text[i] != separator || in_braces || in_terms) continue;
    parts.push_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  if (in_braces || in_terms) throw UsageError("'{}' lacks its closing {}", text, in_terms ? '/' : '}');
  parts.push_back(trim(text.substr(start)));
  return parts;
}

bool is_modifiers(std::string_view text) { return !text.empty() && text.find_first_not_of(kModifierLetters) == kNone; }

void add_modifiers(std::string_view letters, Modifiers& modifiers) {
  if (letters.starts_with(':')) letters.remove_prefix(1);
  if (letters.empty()) return;
  if (!is_modifiers(letters)) refuse_modifiers(letters);
  const auto has = [&](std::string_view any) { return letters.find_first_of(any) != kNone; };
  modifiers.user |= has("uU");
  modifiers.kernel |= has("kK");
  modifiers.hypervisor |= has("h");
  modifiers.guest |= has("G");
  modifiers.host |= has("H");
  modifiers.not_idle |= has("I");
  modifiers.pinned |= has("D");
  const auto capitals = static_cast<unsigned>(std::ranges::count(letters, 'P'));
  modifiers.most_precise |= capitals == 1;
  modifiers.precision += static_cast<unsigned>(std::ranges::count(letters, 'p')) + (capitals > 1 ? capitals : 0);
  if (modifiers.precision > 3) throw UsageError("'{}' asks for more precision than ppp, which is the most", letters);
}

// Takes out the terms that are perf's own, and leaves those that are the PMU's.
void add_terms(std::string_view text, EventSpec& spec) {
  for (Term& term : parse_terms(text)) {
    const bool is_period = same_name(term.name, "period");
    if (same_name(term.name, "name") && !term.value.value_or("").empty()) {
      spec.label = *term.value;
    } else if (is_period || same_name(term.name, "freq")) {
      const uint64_t number = parse_event_number(term.value.value_or("")).value_or(0);
      if (number == 0 || number > INT64_MAX) throw UsageError("{}= takes a whole number above 0", term.name);
      spec.period = is_period ? number : 0;
      spec.frequency = is_period ? 0 : number;
    } else {
      spec.terms.push_back(std::move(term));
    }
  }
}

// name:count[:unitmask[:kernel[:user]]]
void read_oprofile_parts(const std::vector<std::string_view>& parts, EventSpec& spec) {
  const auto count = parse_event_number(parts[1]);
  const auto mode = [&](size_t i) { return i < parts.size() ? parse_event_number(parts[i]).value_or(2) : 1; };
  if (!count || *count > INT64_MAX || mode(3) > 1 || mode(4) > 1 || parts.size() > 5) {
    throw UsageError("'{}' is not name:count:unitmask:kernel:user, with 0 or 1 for each of the last two", spec.label);
  }
  if (mode(3) + mode(4) == 0) throw UsageError("'{}' leaves out both kernel and user code", spec.label);
  spec.name = parts[0];
  spec.period = *count;
  if (parts.size() > 2) spec.unit_mask = parts[2];
  spec.modifiers.kernel = mode(4) == 0;
  spec.modifiers.user = mode(3) == 0;
  spec.label = spec.name + (spec.has_unit_mask() ? ":" + spec.unit_mask : "");
  if (spec.modifiers.names_modes()) spec.label += spec.modifiers.user ? ":u" : ":k";
}

EventSpec parse_event(std::string_view text) {
  EventSpec spec{.label = std::string(text)};
  if (const size_t open = text.find('/'); open != kNone) {
    const size_t close = text.find('/', open + 1);
    spec.pmu = text.substr(0, open);
    if (spec.pmu.empty()) throw UsageError("'{}' has no name before its terms", text);
    add_terms(text.substr(open + 1, close - open - 1), spec);
    add_modifiers(text.substr(close + 1), spec.modifiers);
    return spec;
  }
  const std::vector<std::string_view> parts = split_outside(text, ':');
  if (parts.front().empty()) throw UsageError("an event has no name");
  if (parts.size() > 1 && parts[1].find_first_of("0123456789") == 0) {
    read_oprofile_parts(parts, spec);
    return spec;
  }
  // What is left may be a vendor's name with its unit masks, which colons divide as well.
  for (size_t colon = text.rfind(':'); colon != kNone && is_modifiers(text.substr(colon + 1));
       colon = text.rfind(':')) {
    add_modifiers(text.substr(colon), spec.modifiers);
    text = text.substr(0, colon);
  }
  spec.name = text;
  return spec;
}

EventGroup parse_group(std::string_view text) {
  const size_t open = text.find('{');
  if (open == kNone) return {parse_event(text)};
  const size_t close = text.find('}');
  if (open != 0) throw UsageError("'{}' needs a comma before its group", text);
  EventGroup group;
  const std::string_view shared = text.substr(close + 1);
  for (const std::string_view member : split_outside(text.substr(1, close - 1), ',')) {
    group.push_back(parse_event(member));
    add_modifiers(shared, group.back().modifiers);
    group.back().label += shared;
  }
  return group;
}

}  // namespace

void refuse_modifiers(std::string_view letters) {
  const size_t odd = letters.find_first_not_of(kModifierLetters);
  if (odd != kNone && letters.find_first_not_of(fmt::format("{}SWebR", kModifierLetters)) == kNone) {
    throw UsageError("perf's modifier {} is not supported", letters[odd]);
  }
  throw UsageError("'{}' is not made of the modifiers u, k, h, p, P, G, H, I and D", letters);
}

std::optional<uint64_t> parse_event_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return hexadecimal ? parse_number<uint64_t>(text.substr(2), 16) : parse_number<uint64_t>(text);
}

std::vector<Term> parse_terms(std::string_view text) {
  std::vector<Term> terms;
  for (const std::string_view term : split(text, ',')) {
    const size_t equals = term.find('=');
    terms.push_back({std::string(trim(term.substr(0, equals)))});
    if (equals != kNone) terms.back().value = trim(term.substr(equals + 1));
  }
  return terms;
}

std::vector<EventGroup> parse_events(std::string_view text) {
  std::vector<EventGroup> groups;
  for (const std::string_view group : split_outside(text, ',')) groups.push_back(parse_group(group));
  return groups;
}

}  // namespace stipple
