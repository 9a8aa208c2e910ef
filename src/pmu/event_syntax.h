// Takes apart what follows -e, in perf's syntax or in OProfile's. It knows no names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stipple {

// A number in C's notation: decimal, or hexadecimal behind 0x.
std::optional<uint64_t> parse_event_number(std::string_view text);

struct Modifiers {
  // Naming any of these three leaves out the others.
  bool user = false;
  bool kernel = false;
  bool hypervisor = false;
  // Likewise.
  bool guest = false;
  bool host = false;
  bool not_idle = false;
  bool pinned = false;
  unsigned precision = 0;
  bool most_precise = false;

  bool names_modes() const { return user || kernel || hypervisor; }
};

struct Term {
  std::string name;
  std::optional<std::string> value;
};

struct EventSpec {
  std::string label;  // What the user calls it: the text without OProfile's count, or its name= term.
  std::string name;   // Empty if it has the form pmu/terms/.
  std::string pmu;
  std::vector<Term> terms;
  std::string unit_mask;  // OProfile's: a number or a name.
  uint64_t period = 0;    // At most one of these two is set, and then it overrides -c and -F.
  uint64_t frequency = 0;
  Modifiers modifiers;

  // An event without unit masks is written with a mask of 0.
  bool has_unit_mask() const { return !unit_mask.empty() && parse_event_number(unit_mask) != 0; }
};

// Events that are on their counters together or not at all. A lone event is a group of one.
using EventGroup = std::vector<EventSpec>;

// Parses a list that commas divide. Throws UsageError.
std::vector<EventGroup> parse_events(std::string_view text);
std::vector<Term> parse_terms(std::string_view text);

// Throws the UsageError for what stands in the place of modifiers and is none.
[[noreturn]] void refuse_modifiers(std::string_view letters);

}  // namespace stipple
