// What `mem`, `c2c`, `report --branches` and `report --transactions` show, as text or as JSON.
#pragma once

#include <memory>
#include <span>

#include "analysis/abort_view.h"
#include "analysis/branch_view.h"
#include "analysis/memory_view.h"
#include "analysis/sharing_view.h"
#include "ui/report.h"

namespace stipple {

struct HardwarePage {
  Summary summary;
  LineFinder lines;
  size_t limit = SIZE_MAX;  // The most rows of each table.
  Output& output;
};

// Unless `chosen`, a table is left out if no sample knows any of its keys.
void print_memory(const HardwarePage& page, std::span<const MemorySection> sections, bool chosen);
void print_sharing(const HardwarePage& page, const SharingReport& report);
void print_branches(const HardwarePage& page, std::span<const BranchSection> sections);
void print_aborts(const HardwarePage& page, std::span<const AbortSection> sections);

void print_memory_json(const HardwarePage& page, std::span<const MemorySection> sections);
void print_sharing_json(const HardwarePage& page, const SharingReport& report);
void print_branches_json(const HardwarePage& page, std::span<const BranchSection> sections);
void print_aborts_json(const HardwarePage& page, std::span<const AbortSection> sections);

// A sink that prints a line for each access: a JSON object, or its values between tabs.
std::unique_ptr<SampleSink> make_access_printer(const Profile& profile, bool json, Output& output);

template <class Row>
std::span<const Row> first_rows(const std::vector<Row>& rows, size_t limit) {
  return std::span(rows).first(std::min(rows.size(), limit));
}

inline uint64_t offset_in_function(const Profile& profile, FrameId frame) {
  if (profile.function_of(frame).inlined) return 0;  // It has no start.
  const FileOffset start = profile.function_of(frame).start;
  return std::max(profile[frame].offset, start) - start;
}

}  // namespace stipple
