#include "probes/storage.h"

namespace stipple::probes {
namespace {

constexpr uint64_t kElementSize = sizeof(Key) + sizeof(int64_t) + kEntryOverhead;

}  // namespace

Strings::Strings(const Program& program) : longest_(program.options.string_size - 1) {
  for (const std::string& constant : program.strings) intern(constant);
}

int64_t Strings::intern(std::string_view text) {
  if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
  const auto number = static_cast<int64_t>(lasting_.size());
  numbers_[lasting_.emplace_back(text)] = number;
  return number;
}

int64_t Strings::make(std::string_view text) {
  if (passing_used_ == passing_.size()) passing_.emplace_back();
  passing_[passing_used_] = text.substr(0, longest_);
  return ~static_cast<int64_t>(passing_used_++);
}

std::optional<int64_t> Strings::keep(int64_t number, Budget& budget, uint64_t drops) {
  if (number >= 0) return number;
  const std::string_view text = (*this)[number];
  if (!numbers_.contains(text) && !budget.take(text.size() + sizeof(std::string) + 2 * kEntryOverhead, drops)) {
    return std::nullopt;
  }
  return intern(text);
}

Variables::Variables(const Program& program)
    : program_(program),
      budget_(program.options.variable_bytes),
      scalars_(program.variables.size()),
      tables_(program.variables.size()) {
  for (size_t i = 0; i < program.variables.size(); ++i) {
    if (program.variables[i].storage == Storage::kClause) clause_locals_.push_back(i);
  }
}

bool Variables::is_scalar(size_t variable) const {
  return program_.variables[variable].keys.empty() && program_.variables[variable].storage != Storage::kThread;
}

int64_t Variables::load(size_t variable, const Key& key) const {
  if (is_scalar(variable)) return scalars_[variable];
  const auto found = tables_[variable].find(key);
  return found == tables_[variable].end() ? 0 : found->second;
}

void Variables::store(size_t variable, const Key& key, int64_t value) {
  auto& table = tables_[variable];
  if (is_scalar(variable)) {
    scalars_[variable] = value;
  } else if (value == 0) {
    budget_.give_back(table.erase(key) * kElementSize);
  } else if (table.contains(key) || budget_.take(kElementSize)) {
    table[key] = value;
  }
}

}  // namespace stipple::probes
