// The words of an opreport or opannotate command line that are no flags, such as event:CPU_CYCLES or ./app.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/compat/oprofile_session.h"

namespace stipple::compat {

// Whether `text` is one of `patterns`, or matches it as the shell would.
bool matches_any(std::span<const std::string> patterns, const std::string& text);

class Selectors {
 public:
  // Throws UsageError.
  void add(const std::string& word);

  // The values given for a tag such as "session".
  std::span<const std::string> values(const std::string& tag) const;
  bool selects(const oprofile::Context& context, const std::string& image) const;

 private:
  bool allows(const std::string& tag, const std::string& text) const;

  std::map<std::string, std::vector<std::string>> values_;  // Bare images are under "".
};

}  // namespace stipple::compat
