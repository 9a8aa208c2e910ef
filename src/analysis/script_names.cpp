#include "analysis/script_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"

namespace stipple {
namespace {

struct Place {
  std::string_view name;  // All of it.
  std::string_view function;
  std::string_view path;
  uint32_t line = 0;
  uint32_t column = 0;
  size_t profile = 0;
};

// In the order of their profiles.
using Places = std::vector<Place>;
// The numbers, of lines or of columns, that each profile has.
using Numbers = std::map<size_t, std::set<uint32_t>>;

std::optional<Place> parse_place(std::string_view name) {
  if (constexpr std::string_view kPython = "py::"; name.starts_with(kPython)) {
    const size_t colon = name.find(':', kPython.size());
    if (colon == name.npos) return std::nullopt;
    return Place{name, name.substr(0, colon), name.substr(colon + 1)};
  }
  Place place{name};
  for (uint32_t* field : {&place.column, &place.line}) {
    const size_t colon = name.rfind(':');
    const auto number = colon == name.npos ? std::nullopt : parse_number<uint32_t>(name.substr(colon + 1));
    if (!number) return std::nullopt;
    *field = *number;
    name = name.substr(0, colon);
  }
  // Both the function, as in "get size", and the path may hold spaces.
  const size_t space = name.rfind(' ', name.find('/'));
  if (space == name.npos) return std::nullopt;
  place.function = name.substr(0, space);
  place.path = name.substr(space + 1);
  return place;
}

// The folders that hold a script of every profile, and so have not moved. Each ends in a slash.
std::set<std::string_view> fixed_folders(const std::map<std::string_view, std::set<size_t>>& users, size_t profiles) {
  std::set<std::string_view> folders;
  for (const auto& [path, own] : users) {
    if (own.size() == profiles && path.rfind('/') != path.npos) folders.insert(path.substr(0, path.rfind('/') + 1));
  }
  return folders;
}

bool are_in_one_checkout(std::string_view one, std::string_view other, const std::set<std::string_view>& fixed) {
  const size_t common = std::ranges::mismatch(one, other).in1 - one.begin();
  for (size_t slash = one.find('/'); slash < common; slash = one.find('/', slash + 1)) {
    if (fixed.contains(one.substr(0, slash + 1))) return true;
  }
  return false;
}

// Two paths are one file if no profile has both and they may be in two checkouts. Those with the longest common ending
// are paired first.
std::vector<Places> split_by_file(const Places& namesakes, const std::set<std::string_view>& fixed) {
  std::map<std::string_view, Places> files;
  for (const Place& place : namesakes) files[place.path].push_back(place);
  std::map<std::string_view, std::vector<Places*>> by_ending;
  for (auto& [path, places] : files) {
    for (size_t start = 0; start < path.size(); ++start) {
      if (start == 0 || path[start - 1] == '/') by_ending[path.substr(start)].push_back(&places);
    }
  }
  std::vector<std::pair<std::string_view, std::vector<Places*>>> endings(by_ending.begin(), by_ending.end());
  std::ranges::stable_sort(endings, std::greater(), [](const auto& ending) { return ending.first.size(); });
  for (auto& [ending, alike] : endings) {
    std::erase_if(alike, [](const Places* file) { return file->empty(); });
    // Checkouts tend to be equally deep, which decides where the endings do not.
    std::ranges::stable_sort(alike, {}, [](const Places* file) { return std::ranges::count(file->front().path, '/'); });
    for (size_t i = 0; i < alike.size(); ++i) {
      for (Places* other : std::span(alike).subspan(i + 1)) {
        Places& file = *alike[i];
        const auto shared = std::ranges::find_first_of(file, *other, {}, &Place::profile, &Place::profile);
        if (file.empty() || shared != file.end()) continue;
        if (other->empty() || are_in_one_checkout(file.front().path, other->front().path, fixed)) continue;
        file.insert(file.end(), other->begin(), other->end());
        other->clear();
      }
    }
  }
  std::vector<Places> found;
  for (auto& [path, places] : files) {
    std::ranges::stable_sort(places, {}, &Place::profile);
    if (!places.empty()) found.push_back(std::move(places));
  }
  return found;
}

Numbers numbers_of(const Places& places, uint32_t Place::*field) {
  Numbers numbers;
  for (const Place& place : places) numbers[place.profile].insert(place.*field);
  return numbers;
}

// A part for each value of `field` that all the profiles have, and one for the rest, which may have moved.
std::map<std::optional<uint32_t>, Places> split_by(const Places& places, uint32_t Place::*field) {
  const Numbers numbers = numbers_of(places, field);
  std::map<std::optional<uint32_t>, Places> parts;
  for (const Place& place : places) {
    const bool stays = std::ranges::all_of(numbers, [&](const auto& own) { return own.second.contains(place.*field); });
    parts[stays ? std::optional(place.*field) : std::nullopt].push_back(place);
  }
  return parts;
}

// If the functions have moved as a block, their lines are counted from the first of them.
void undo_shift(Places& places) {
  const Numbers lines = numbers_of(places, &Place::line);
  Places shifted = places;
  for (Place& place : shifted) place.line -= *lines.at(place.profile).begin();
  if (!split_by(shifted, &Place::line).contains(std::nullopt)) places = std::move(shifted);
}

// As the last profile has it, with a star for the line, and perhaps the column, of a sum.
std::string name_of(const Places& row, std::optional<uint32_t> column) {
  const auto are_two = [](const Place& a, const Place& b) { return a.profile == b.profile && a.name != b.name; };
  const Place& last = row.back();
  if (std::ranges::adjacent_find(row, are_two) == row.end()) return std::string(last.name);
  return fmt::format("{} {}:*:{}", last.function, last.path, column ? std::to_string(*column) : "*");
}

}  // namespace

ScriptNames common_script_names(std::span<const Profile* const> profiles) {
  std::map<std::pair<std::string_view, std::string_view>, Places> namesakes;
  std::map<std::string_view, std::set<size_t>> users;
  for (size_t i = 0; i < profiles.size(); ++i) {
    for (const Function& function : profiles[i]->functions()) {
      std::optional<Place> place = parse_place(function.name);
      if (!place) continue;
      place->profile = i;
      users[place->path].insert(i);
      namesakes[{place->function, file_name(place->path)}].push_back(*place);
    }
  }
  const std::set<std::string_view> fixed = fixed_folders(users, profiles.size());
  ScriptNames names(profiles.size());
  for (const auto& [key, places] : namesakes) {
    for (const Places& file : split_by_file(places, fixed)) {
      // Columns come first, as few edits change them.
      for (auto& [column, aligned] : split_by(file, &Place::column)) {
        undo_shift(aligned);
        for (const auto& [line, row] : split_by(aligned, &Place::line)) {
          const std::string name = name_of(row, column);
          for (const Place& place : row) names[place.profile][place.name] = name;
        }
      }
    }
  }
  return names;
}

}  // namespace stipple
