#include "pmu/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <vector>

namespace stipple {
namespace {

constexpr size_t kMostSuggestions = 3;
constexpr size_t kShortestFragment = 4;

size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t cost = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == other[i - 1] ? 0 : 1)});
      diagonal = row[i];
      row[i] = cost;
    }
  }
  return row.back();
}

}  // namespace

std::string plain_spelling(std::string_view name) {
  std::string plain(name);
  for (char& letter : plain) {
    letter = letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return plain;
}

std::string suggest_names(std::string_view name, std::span<const std::string> known) {
  const std::string wanted = plain_spelling(name);
  const size_t farthest = std::max<size_t>(2, wanted.size() / 4);
  std::set<std::pair<size_t, std::string_view>> near;
  for (const std::string& candidate : known) {
    const std::string plain = plain_spelling(candidate);
    const size_t distance = edit_distance(wanted, plain);
    const bool contains = wanted.size() >= kShortestFragment && plain.find(wanted) != std::string::npos;
    if (contains || (distance <= farthest && distance < wanted.size())) near.emplace(distance, candidate);
  }
  const size_t count = std::min(near.size(), kMostSuggestions);
  std::string text;
  auto next = near.begin();
  for (size_t i = 0; i < count; ++i, ++next) {
    text += i == 0 ? "; did you mean " : i + 1 == count ? " or " : ", ";
    text += next->second;
  }
  return text.empty() ? text : text + "?";
}

}  // namespace stipple
