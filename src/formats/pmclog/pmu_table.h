#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stipple::pmclog {

// The names in the table that a FreeBSD build makes for `cpu_id` from its lib/libpmc/pmu-events, by index. An entry
// that is no event has an empty name. Nothing if the CPU has no table; throws if `directory` holds none at all.
std::optional<std::vector<std::string>> read_pmu_table(const std::string& directory, const std::string& cpu_id);

}  // namespace stipple::pmclog
