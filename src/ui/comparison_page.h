// What `diff` shows, as text or as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/comparison.h"
#include "ui/report.h"

namespace stipple {

struct ComparedFile {
  std::string path;
  Summary summary;
};

struct ComparisonPage {
  std::vector<ComparedFile> old_files;
  std::vector<ComparedFile> new_files;
  Comparison comparison;
  bool shares = false;
  std::optional<double> fail_above;
  uint64_t limit = 0;  // Of rows of text; 0 for none.
  bool all = false;    // Also the rows that are within the noise.
};

void print_comparison(const ComparisonPage& page, Output& output);
void print_comparison_json(const ComparisonPage& page, Output& output);

}  // namespace stipple
