#include "formats/given_event_names.h"

#include "base/error.h"
#include "base/text.h"

namespace stipple {

std::optional<uint64_t> parse_code(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return hexadecimal ? parse_number<uint64_t>(text.substr(2), 16) : parse_number<uint64_t>(text);
}

GivenEventNames::GivenEventNames(const std::vector<std::string>& assignments) {
  for (const std::string_view assignment : assignments) {
    const std::string_view left = assignment.substr(0, assignment.find('='));
    const auto code = parse_code(left.substr(left.find(':') + 1));
    if (!code || left.size() + 1 >= assignment.size()) {
      throw UsageError("--event-name takes CODE=NAME, as in 0x6a=cycles, not '{}'", assignment);
    }
    names_[*code] = assignment.substr(left.size() + 1);
  }
}

std::optional<std::string> GivenEventNames::find(uint64_t code) {
  const auto found = names_.find(code);
  if (found == names_.end()) return std::nullopt;
  used_.insert(code);
  return found->second;
}

void GivenEventNames::note_unused(Quality& quality) const {
  for (const auto& [code, name] : names_) {
    if (used_.contains(code)) continue;
    quality.note(fmt::format("No event here has only the code {:#x}, so the name {} was not used.", code, name));
  }
}

}  // namespace stipple
