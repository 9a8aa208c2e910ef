#include "pmu/decode/ibs_listing.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace stipple {
namespace {

using enum IbsRegisters::Kind;

struct Register {
  std::string_view name;  // In lower case, without underscores.
  IbsRegisters::Kind kind;
  uint64_t IbsRegisters::*field;
  std::optional<uint64_t> IbsRegisters::*optional_field = nullptr;
};

constexpr std::array kRegisters{Register{"ibsfetchctl", kFetch, nullptr, &IbsRegisters::control},
                                Register{"ibsfetchlinad", kFetch, &IbsRegisters::instruction},
                                Register{"ibsfetchphysad", kFetch, &IbsRegisters::physical_address},
                                Register{"icibsextdctl", kFetch, nullptr, &IbsRegisters::extra},
                                Register{"ibsopctl", kOp, nullptr, &IbsRegisters::control},
                                Register{"ibsoprip", kOp, &IbsRegisters::instruction},
                                Register{"ibsopdata", kOp, &IbsRegisters::data},
                                Register{"ibsopdata2", kOp, &IbsRegisters::data2},
                                Register{"ibsopdata3", kOp, &IbsRegisters::data3},
                                Register{"ibsdclinad", kOp, &IbsRegisters::data_address},
                                Register{"ibsdcphysad", kOp, &IbsRegisters::physical_address},
                                Register{"ibsbrtarget", kOp, nullptr, &IbsRegisters::branch_target},
                                Register{"ibsopdata4", kOp, nullptr, &IbsRegisters::extra}};

// The latest sample of one kind.
struct OpenSample {
  size_t index = 0;
  std::bitset<kRegisters.size()> given;
};

const Register* find_register(std::string_view label) {
  std::string name;
  for (const unsigned char letter : label) {
    if (letter != '_' && letter != ':') name += static_cast<char>(std::tolower(letter));
  }
  if (name == "icibsextctl") name = "icibsextdctl";  // Perf's spelling, and AMD's.
  const auto* found = std::ranges::find(kRegisters, name, &Register::name);
  return found == kRegisters.end() ? nullptr : found;
}

}  // namespace

std::vector<ListedIbsSample> parse_ibs_listing(std::string_view text, uint32_t capabilities, AmdProcessor processor) {
  std::vector<ListedIbsSample> samples;
  std::array<OpenSample, 2> current;  // For each kind.
  for (const std::string_view line : split(text, '\n')) {
    std::string_view rest = trim(line);
    const Register* target = find_register(take_word(rest));
    if (target == nullptr) continue;
    const std::string_view digits = take_word(rest);
    const auto value = parse_number<uint64_t>(digits.substr(digits.starts_with("0x") ? 2 : 0), 16);
    if (!value) throw FormatError("the line '{}' has no hexadecimal value", printable(trim(line)));

    OpenSample& open = current[static_cast<size_t>(target->kind)];
    const size_t number = target - kRegisters.data();
    if (open.given.none() || open.given[number] || target->optional_field == &IbsRegisters::control) {
      open = {samples.size()};
      samples.push_back({static_cast<size_t>(line.data() - text.data()),
                         {target->kind, capabilities, processor.family, processor.model}});
    }
    open.given.set(number);
    auto& [offset, registers, gaps] = samples[open.index];
    if (target->field == &IbsRegisters::data) gaps.data = false;
    if (target->field == &IbsRegisters::data2) gaps.data2 = false;
    if (target->field != nullptr) registers.*target->field = *value;
    if (target->optional_field != nullptr) registers.*target->optional_field = value;
  }
  if (samples.empty()) throw FormatError("no line names an IBS register, as 'IbsOpData3: 31960092' does");
  return samples;
}

}  // namespace stipple
