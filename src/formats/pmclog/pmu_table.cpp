#include "formats/pmclog/pmu_table.h"

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace stipple::pmclog {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string contents_of(const std::string& path) {
  auto text = read_file(path);
  if (!text) throw Error("cannot read {}: {}", path, describe_errno());
  return std::move(*text);
}

std::vector<std::string> sorted_names_in(const std::string& directory) {
  std::vector<std::string> names = list_directory(directory);
  std::ranges::sort(names);
  return names;
}

// The user may name pmu-events, its arch, or one architecture in that.
std::vector<std::string> architectures_in(const std::string& directory) {
  if (exists(directory + "/mapfile.csv")) return {directory};
  const std::string parent = exists(directory + "/arch") ? directory + "/arch/" : directory + "/";
  std::vector<std::string> found;
  for (const std::string& name : sorted_names_in(parent)) {
    if (exists(parent + name + "/mapfile.csv")) found.push_back(parent + name);
  }
  return found;
}

// A pattern need not cover the stepping.
bool matches(std::string_view pattern, const std::string& cpu_id) {
  regex_t regex;
  if (regcomp(&regex, fmt::format("^({})(-.*)?$", pattern).c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool result = regexec(&regex, cpu_id.c_str(), 0, nullptr, 0) == 0;
  regfree(&regex);
  return result;
}

void add_names(const std::string& path, std::vector<std::string>& names) try {
  for (const nlohmann::json& entry : nlohmann::json::parse(contents_of(path)).get<nlohmann::json::array_t>()) {
    std::string name = entry.value("EventName", entry.value("ArchStdEvent", ""));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    names.push_back(std::move(name));
  }
} catch (const nlohmann::json::exception& error) {
  // Going on without it would shift every later index.
  throw Error("{} is not a list of events: {}", path, error.what());
}

std::vector<std::string> read_table(const std::string& directory) {
  std::vector<std::string> names;
  for (const std::string& file : sorted_names_in(directory)) {
    if (file.ends_with(".json")) add_names(fmt::format("{}/{}", directory, file), names);
  }
  if (names.empty()) throw Error("{} holds no events, though mapfile.csv names it", directory);
  return names;
}

}  // namespace

std::optional<std::vector<std::string>> read_pmu_table(const std::string& directory, const std::string& cpu_id) {
  const std::vector<std::string> architectures = architectures_in(directory);
  if (architectures.empty()) {
    throw Error("{} holds no mapfile.csv; --pmu-events takes lib/libpmc/pmu-events of FreeBSD's source", directory);
  }
  for (const std::string& architecture : architectures) {
    if (exists(architecture + "/../../jevents.py")) {
      throw Error("{} holds Linux's tables, in which FreeBSD's indexes would find the wrong names", directory);
    }
    const std::string map = contents_of(architecture + "/mapfile.csv");
    const std::vector<std::string_view> rows = split(map, '\n');
    for (size_t i = 1; i < rows.size(); ++i) {
      const std::vector<std::string_view> fields = split(trim(rows[i]), ',');
      if (fields.size() < 3 || fields[0].starts_with('#') || !matches(fields[0], cpu_id)) continue;
      return read_table(fmt::format("{}/{}", architecture, fields[2]));
    }
  }
  return std::nullopt;
}

}  // namespace stipple::pmclog
