#pragma once

#include <array>
#include <span>
#include <string_view>
#include <tuple>

#include "formats/exporter.h"
#include "formats/numbering.h"

namespace stipple::firefox {

struct Category {
  std::string_view name;
  std::string_view colour;
};

// The first must be grey: the viewer takes it for the default.
constexpr std::array<Category, 4> kCategories{
    {{"Other", "grey"}, {"User", "yellow"}, {"Kernel", "orange"}, {"JIT or unmapped", "green"}}};

// The stacks, frames, functions and strings of one track. The format gives each track its own, column by column.
class ThreadTables {
 public:
  // `homes`, from find_function_homes, and `libraries` are shared by all tracks.
  ThreadTables(const Profile& profile, const ExportOptions& options, std::span<const FunctionId> homes,
               Numbering<ModuleId>& libraries)
      : profile_(profile), options_(options), homes_(homes), libraries_(libraries) {}

  // The row of `stack` in the stack table.
  uint32_t add(StackId stack);
  // Writes the tables as members of a JSON object.
  void write(Output& output);
  // Whether a frame lost its line, as that is in another file than its function.
  bool dropped_a_line() const { return dropped_a_line_; }

 private:
  static constexpr int64_t kNone = -1;

  struct Place {
    int64_t row = kNone;
    uint32_t inline_depth = 0;
  };

  // Name, resource, source file and category.
  using FunctionRow = std::tuple<uint32_t, int64_t, int64_t, uint32_t>;
  // Function, line and depth of inlining.
  using FrameRow = std::tuple<uint32_t, uint32_t, uint32_t>;
  // The callers' row, and the frame.
  using StackRow = std::pair<int64_t, uint32_t>;

  Place add_frame(Place callers, FrameId id);
  uint32_t add_function(FunctionId id);

  const Profile& profile_;
  const ExportOptions& options_;
  std::span<const FunctionId> homes_;
  Numbering<ModuleId>& libraries_;
  Numbering<std::string_view> strings_;
  Numbering<ModuleId> resources_;
  Numbering<FunctionRow> functions_;
  Numbering<FrameRow> frames_;
  Numbering<StackRow> stacks_;
  absl::flat_hash_map<FunctionId, uint32_t> function_rows_;
  absl::flat_hash_map<StackId, Place> places_{{StackId::kEmpty, Place{kNone, 0}}};
  std::vector<StackId> pending_;
  bool dropped_a_line_ = false;
};

}  // namespace stipple::firefox
