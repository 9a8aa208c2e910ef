#include "formats/merge_plan.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "formats/oprofile_tree/reader.h"
#include "formats/read_profile.h"
#include "model/labels.h"

namespace stipple {
namespace {

namespace fs = std::filesystem;
using Part = MergePlan::Part;

constexpr size_t kMostValuesShown = 4;

std::vector<std::string> expand_pattern(const std::string& name) {
  if (std::error_code ignored; name == "-" || fs::exists(name, ignored)) return {name};
  glob_t matches{};
  const bool found = glob(name.c_str(), 0, nullptr, &matches) == 0;
  std::vector<std::string> paths{name};
  if (found) paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return paths;
}

void add_recordings(const fs::path& folder, std::set<std::string>& found) {
  if (oprofile::holds_sessions(folder)) return add_recordings(folder / "current", found);
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_directory()) add_recordings(entry.path(), found);
    if (entry.path().extension() == ".stipple" && entry.is_regular_file()) found.insert(entry.path());
  }
}

std::set<std::string> recordings_below(const std::string& path) {
  std::set<std::string> found;
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return found;
  try {
    add_recordings(path, found);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot list all of {}: {}", path, error.code().message());
  }
  return found;
}

Part read_start(const ProfileFile& file, const ReadOptions& options) {
  struct FirstSample {};
  struct Stopper final : SampleSink {
    void add(const Sample& /*sample*/) override { throw FirstSample{}; }
  } stopper;
  if (std::error_code ignored; file.path == "-" || fs::is_other(file.path, ignored)) {
    throw UsageError("a pipe cannot be merged or cut by date; save {} to a file first",
                     file.path == "-" ? "standard input" : file.path);
  }
  Profile profile;
  try {
    read_profile(file.path, options, profile, stopper);
  } catch (const FirstSample&) {  // NOLINT(bugprone-empty-catch): the start is known by then.
  }
  return {file, profile.origin, {profile.events().begin(), profile.events().end()}};
}

// A file's end is stored last, but the next of its series tells it sooner.
void keep_those_in(const DateRange& range, std::vector<Part>& parts) {
  std::map<std::string_view, uint64_t> next_start;
  std::vector<Part> kept;
  std::ranges::reverse(parts);
  for (const Part& part : parts) {
    const std::string_view series = part.origin.fact(kSeriesFact);
    const uint64_t start = part.origin.start_date;
    uint64_t& next = next_start.try_emplace(series, UINT64_MAX).first->second;
    if (start < range.until && next > range.since) kept.push_back(part);
    if (!series.empty()) next = start;
  }
  parts.assign(kept.rbegin(), kept.rend());
}

std::vector<Event> common_events(const std::vector<Part>& parts) {
  std::vector<Event> events;
  for (const Part& part : parts) {
    for (size_t i = 0; i < part.events.size(); ++i) {
      const size_t place = find_merged_event(events, part.events, i);
      if (place == events.size()) events.push_back(part.events[i]);
      if (events[place].frequency != part.events[i].frequency) events[place].frequency = 0;
    }
  }
  return events;
}

Facts common_facts(const std::vector<Part>& parts) {
  std::map<std::string, std::set<std::string>> values;
  for (const Part& part : parts) {
    for (const auto& [key, value] : part.origin.facts) values[key].insert(value);
  }
  values.erase(kSeriesFact);
  Facts facts;
  for (const auto& [key, all] : values) {
    const size_t shown = std::min(all.size(), kMostValuesShown);
    facts[key] = fmt::format("{}", fmt::join(all.begin(), std::next(all.begin(), ptrdiff_t(shown)), ", "));
    if (shown < all.size()) facts[key] += fmt::format(" and {} more", all.size() - shown);
  }
  return facts;
}

}  // namespace

std::vector<ProfileFile> find_profiles(const std::vector<std::string>& names) {
  std::vector<ProfileFile> files;
  std::set<fs::path> seen;
  const auto add = [&](const std::string& path, bool optional) {
    std::error_code unknown;
    const fs::path real = fs::canonical(path, unknown);
    if (unknown || seen.insert(real).second) files.push_back({path, optional});
  };
  for (const std::string& name : names) {
    for (const std::string& path : expand_pattern(name)) {
      const std::set<std::string> inside = recordings_below(path);
      for (const std::string& file : inside) add(file, true);
      if (inside.empty()) add(path, false);
    }
  }
  return files;
}

size_t find_merged_event(std::span<const Event> merged, std::span<const Event> own, size_t number) {
  const auto is_alike = [&](const Event& other) {
    return other.name == own[number].name && other.unit == own[number].unit;
  };
  ptrdiff_t earlier = std::ranges::count_if(own.first(number), is_alike);
  for (size_t place = 0; place < merged.size(); ++place) {
    if (is_alike(merged[place]) && earlier-- == 0) return place;
  }
  return merged.size();
}

void note_unread(Quality& quality, std::string_view cause) {
  ++quality[Counter::kDamagedParts];
  quality.note(fmt::format("A file was left out: {}.", cause));
}

MergePlan plan_merge(const std::vector<ProfileFile>& files, const DateRange& range, const ReadOptions& options,
                     Quality& quality) {
  MergePlan plan;
  for (const ProfileFile& file : files) {
    try {
      plan.parts.push_back(read_start(file, options));
    } catch (const Error& error) {
      if (!file.optional || (plan.parts.empty() && &file == &files.back())) throw;
      note_unread(quality, error.what());
      continue;
    }
    if (plan.parts.back().origin.start_date != 0) continue;
    if (!range.is_all())
      throw Error("{} has no date, so --since and --until cannot choose among its samples", file.path);
    plan.dated = false;
  }
  if (plan.dated) {
    std::ranges::stable_sort(plan.parts, {}, [](const Part& part) { return part.origin.start_date; });
    keep_those_in(range, plan.parts);
  }
  plan.events = common_events(plan.parts);
  plan.facts = common_facts(plan.parts);
  return plan;
}

}  // namespace stipple
