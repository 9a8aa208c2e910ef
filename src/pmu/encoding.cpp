#include "pmu/encoding.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "pmu/generic_events.h"
#include "pmu/spelling.h"

namespace stipple {
namespace {

constexpr unsigned kPmuTypeShift = 32;

Encoding encoding_of(uint32_t type, uint64_t config, const Pmu* pmu, std::string name = "") {
  Encoding encoding{.pmu = pmu, .name = std::move(name)};
  encoding.attribute.type = type;
  encoding.attribute.config = config;
  return encoding;
}

// A generic event goes to the first kind of core alone, unless its config names another.
Encoding generic_on(const GenericEvent& event, const Pmu& core, const Machine& machine) {
  const uint64_t kind = machine.cores().size() > 1 ? uint64_t{core.type()} << kPmuTypeShift : 0;
  return encoding_of(event.type, event.config | kind, &core, event.name);
}

std::vector<const Pmu*> require_cores(const EventSpec& spec, const Machine& machine) {
  std::vector<const Pmu*> cores = machine.cores();
  if (cores.empty()) throw Unavailable(spec.label, kNoCounters);
  return cores;
}

// The digits of rNNN or r0xNNN.
std::optional<uint64_t> raw_code(std::string_view name) {
  if (!name.starts_with('r') && !name.starts_with('R')) return std::nullopt;
  name.remove_prefix(1);
  return name.find_first_of("xX") == 1 ? parse_event_number(name) : parse_number<uint64_t>(name, 16);
}

void set_terms(const std::vector<Term>& terms, const std::vector<Term>& given, Encoding& encoding) {
  for (const Term& term : terms) {
    // The PMU leaves this term to the user.
    const auto supplies = [&](const Term& other) { return same_name(other.name, term.name); };
    if (term.value == "?" && std::ranges::any_of(given, supplies)) continue;
    const auto value = parse_event_number(term.value.value_or("1"));
    // An unknown term is named as such, whatever its value.
    encoding.pmu->set_term(encoding.attribute, term.name, value.value_or(0));
    if (!value) throw UsageError("the term {} needs a number, as in {}=0x1f", term.name, term.name);
  }
}

Encoding encode_terms(const Pmu& pmu, const std::vector<Term>& terms, const Machine& machine) {
  Encoding encoding = encoding_of(pmu.type(), 0, &pmu);
  std::vector<Term> settings;
  for (const Term& term : terms) {
    const bool may_be_event = !term.value && !pmu.has_term(term.name);
    const auto own = may_be_event ? pmu.event(term.name) : std::nullopt;
    const auto generic = may_be_event ? find_generic_event(term.name) : std::nullopt;
    if (own) {
      set_terms(parse_terms(own->terms), terms, encoding);
      encoding.name = own->name;
      encoding.scale = own->scale;
      encoding.unit = own->unit;
    } else if (generic && generic->type != PERF_TYPE_SOFTWARE && std::ranges::count(machine.cores(), &pmu) > 0) {
      if (terms.size() > 1) throw UsageError("the generic event {} takes no terms of {}", term.name, pmu.name());
      return generic_on(*generic, pmu, machine);
    } else if (may_be_event && raw_code(term.name)) {
      encoding.attribute.config = *raw_code(term.name);
    } else {
      settings.push_back(term);
    }
  }
  // The user's terms override those of a named event, wherever they stand.
  set_terms(settings, {}, encoding);
  return encoding;
}

// Looks among the cores first, so that the other PMUs need not be read.
std::vector<Encoding> encode_own_name(const std::string& name, std::vector<Term> terms, const Machine& machine) {
  terms.push_back({name});
  std::vector<Encoding> encodings;
  for (const Pmu* core : machine.cores()) {
    if (core->event(name)) encodings.push_back(encode_terms(*core, terms, machine));
  }
  if (!encodings.empty()) return encodings;
  for (const std::string& other : machine.pmu_names()) {
    if (machine.pmu(other)->event(name)) encodings.push_back(encode_terms(*machine.pmu(other), terms, machine));
  }
  return encodings;
}

// OProfile names IBS by what it derives from the samples. Bit 0 of the unit mask, its default, counts micro-ops.
std::vector<Encoding> encode_ibs_name(const EventSpec& spec, const std::string& name, const Machine& machine) {
  const std::string unit = name.starts_with("ibs-op") ? "ibs_op" : "ibs_fetch";
  const Pmu* pmu = machine.pmu(unit);
  if (pmu == nullptr) throw Unavailable(spec.label, "this machine has no AMD IBS");
  if (!same_name(name, unit) && !same_name(name, unit + "_all")) {
    throw UsageError("{} is derived from IBS samples; record {}, and choose it in the report with --event", spec.label,
                     unit);
  }
  Encoding encoding = encoding_of(pmu->type(), 0, pmu, same_name(name, unit) ? unit : "");
  const bool counts_ops = name == "ibs-op-all" && (parse_event_number(spec.unit_mask).value_or(1) & 1) != 0;
  if (counts_ops && pmu->has_term("cnt_ctl")) pmu->set_term(encoding.attribute, "cnt_ctl", 1);
  set_terms(spec.terms, {}, encoding);
  return {encoding};
}

std::string nearest_events(const std::string& name, const Machine& machine) {
  std::vector<std::string> known;
  for (const GenericEvent& event : generic_events()) known.push_back(event.name);
  for (const std::string& pmu : machine.pmu_names()) {
    for (std::string& event : machine.pmu(pmu)->event_names()) known.push_back(std::move(event));
    if (pmu.starts_with("ibs_")) known.push_back(pmu);
  }
  if (!machine.cores().empty()) {
    for (VendorEvent& event : list_vendor_events(processor_of(machine))) known.push_back(std::move(event.name));
  }
  return suggest_names(name, known);
}

std::vector<Encoding> encode_vendor_name(const EventSpec& spec, const std::string& name, const Machine& machine) {
  std::vector<VendorEncoding> found;
  try {
    found = encode_vendor_event(spec.has_unit_mask() ? name + ":" + spec.unit_mask : name, processor_of(machine));
  } catch (const UsageError& error) {
    require_cores(spec, machine);
    throw UsageError("{}{}", error.what(), nearest_events(name, machine));
  }
  std::vector<Encoding> encodings;
  for (const VendorEncoding& vendor : found) {
    const Pmu* pmu = require_cores(spec, machine).front();
    for (const std::string& other : machine.pmu_names()) {
      if (vendor.type != PERF_TYPE_RAW && machine.pmu(other)->type() == vendor.type) pmu = machine.pmu(other);
    }
    encodings.push_back(encoding_of(vendor.type, vendor.config, pmu));
    encodings.back().attribute.config1 = vendor.config1;
    encodings.back().attribute.config2 = vendor.config2;
    set_terms(spec.terms, {}, encodings.back());
  }
  return encodings;
}

[[noreturn]] void fail_on_name(const std::string& name, const Machine& machine) {
  const std::string first = name.substr(0, name.find(':'));
  if (first != name && find_generic_event(first)) refuse_modifiers(name.substr(first.size() + 1));
  if (same_name(name, "mem-loads") || same_name(name, "mem-stores")) {
    throw Unavailable(name, "this machine has no Intel PEBS event of that name; --mem picks what it has");
  }
  const std::string nearest = nearest_events(name, machine);
  if (!nearest.empty()) throw UsageError("there is no event '{}'{}", name, nearest);
  const bool may_be_other_kind = first != name || name == "mem";
  const std::string missing = why_events_are_missing(machine);
  throw UsageError("there is no event '{}' in 'stipple list'{}{}{}", name, missing.empty() ? "" : "; ", missing,
                   may_be_other_kind ? "; tracepoints and breakpoints are not supported" : "");
}

// OProfile's name for the sampling facility of an s390.
std::vector<Encoding> encode_hwsampling(const EventSpec& spec, const Machine& machine) {
  const Pmu* facility = machine.pmu("cpum_sf");
  if (facility == nullptr) throw Unavailable(spec.label, "this machine has no s390 sampling facility");
  if (spec.has_unit_mask() || !spec.terms.empty()) throw UsageError("HWSAMPLING takes no unit mask and no terms");
  Encoding encoding = encode_terms(*facility, {{"SF_CYCLES_BASIC"}}, machine);
  encoding.name = "HWSAMPLING";
  return {encoding};
}

// OProfile's unit masks for the two cache events are part of the generic event.
bool has_default_mask(const EventSpec& spec, const std::string& name) {
  const auto mask = parse_event_number(spec.unit_mask);
  return !spec.has_unit_mask() || (same_name(name, "llc-misses") && mask == 0x41) ||
         (same_name(name, "llc-refs") && mask == 0x4f);
}

// None if there is no such event.
std::vector<Encoding> encode_name(const EventSpec& spec, const std::string& name, const Machine& machine) {
  std::vector<Encoding> encodings;
  const auto generic = find_generic_event(name);
  if (generic && spec.terms.empty() && has_default_mask(spec, name)) {
    if (generic->type == PERF_TYPE_SOFTWARE)
      return {encoding_of(generic->type, generic->config, nullptr, generic->name)};
    for (const Pmu* core : require_cores(spec, machine)) encodings.push_back(generic_on(*generic, *core, machine));
    return encodings;
  }
  if (const auto code = raw_code(name); code && !spec.has_unit_mask()) {
    const std::vector<const Pmu*> cores = require_cores(spec, machine);
    for (const Pmu* core : cores) {
      encodings.push_back(encoding_of(cores.size() > 1 ? core->type() : uint32_t{PERF_TYPE_RAW}, *code, core));
      set_terms(spec.terms, {}, encodings.back());
    }
    return encodings;
  }
  const std::string plain = plain_spelling(name);
  if (plain == "hwsampling") return encode_hwsampling(spec, machine);
  if (plain.starts_with("ibs-op") || plain.starts_with("ibs-fetch")) return encode_ibs_name(spec, plain, machine);
  if (!spec.has_unit_mask()) encodings = encode_own_name(name, spec.terms, machine);
  if (encodings.empty()) encodings = encode_vendor_name(spec, name, machine);
  if (encodings.empty() && generic) throw UsageError("{}: {} takes no unit mask and no terms", spec.label, name);
  return encodings;
}

}  // namespace

Processor processor_of(const Machine& machine) {
  const std::vector<const Pmu*> cores = machine.cores();
  return {machine.is_local(), cores.empty() ? "" : cores.front()->capability("pmu_name").value_or("")};
}

std::string why_events_are_missing(const Machine& machine) {
  if (machine.cores().empty()) return kNoCounters;
  if (!has_vendor_events()) return "vendors' names need libpfm4, which is not installed";
  return list_vendor_events(processor_of(machine)).empty() ? "libpfm4 has no vendor's names for this processor" : "";
}

std::vector<Encoding> encode_event(const EventSpec& spec, const Machine& machine) {
  if (const Pmu* pmu = machine.pmu(spec.pmu)) return {encode_terms(*pmu, spec.terms, machine)};
  std::vector<Encoding> encodings;
  if (same_name(spec.pmu, "cpu")) {
    for (const Pmu* core : require_cores(spec, machine)) encodings.push_back(encode_terms(*core, spec.terms, machine));
    return encodings;
  }
  // Terms may also follow an event's name, as in cycles/period=100000/.
  const std::string& name = spec.pmu.empty() ? spec.name : spec.pmu;
  encodings = encode_name(spec, name, machine);
  if (!encodings.empty()) return encodings;
  const std::string nearest = suggest_names(spec.pmu, machine.pmu_names());
  if (!nearest.empty()) throw UsageError("there is no PMU '{}'{}", spec.pmu, nearest);
  fail_on_name(name, machine);
}

}  // namespace stipple
