// Lays out the pages of the terminal view, with the same code as `report` and `annotate`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/verdict.h"
#include "cli/annotator.h"

namespace stipple::top {

// The samples on show. They stay the same while the profile's tables grow.
struct Snapshot {
  std::vector<std::vector<TallyRow>> rows;  // By event, and split by thread.
  const CodeTally* details = nullptr;       // The same samples with what the hardware said, if that was kept.
  Verdict verdict;
  bool is_live = false;  // Its processes may still run on this machine.

  void take_rows(const Profile& profile, const Tally& tally);
};

// The samples of one row of a table.
struct Narrowing {
  std::vector<Key> keys;
  FlatRow row;
};

struct View {
  enum class Kind : uint8_t { kTable, kCallers, kCallees, kAnnotation, kVerdict, kHelp };
  enum class Order : uint8_t { kSelf, kTotal, kName };

  Kind kind = Kind::kTable;
  std::vector<Key> keys{Key::kFunction};
  Order order = Order::kSelf;
  std::string filter;     // A table shows the rows with this in their names.
  std::string root;       // A tree starts at this function, if one is given.
  FunctionId function{};  // The one that is annotated.
  std::vector<Narrowing> narrowings;
};

struct Line {
  std::string text;
  std::string name;     // In full. Empty if the line stands for nothing.
  size_t identity = 0;  // Stays the same while the lines are reordered.
  std::optional<FlatRow> row;
  double percent = 0;
};

struct Page {
  std::string subject;  // What is shown.
  std::string samples;  // Out of what.
  std::string columns;
  std::vector<Line> lines;
};

class Pages {
 public:
  Pages(const Profile& profile, Annotator::Options options) : profile_(profile), options_(std::move(options)) {}

  // All its text is printable. Not for View::Kind::kHelp.
  Page lay_out(const View& view, const Snapshot& snapshot, EventId event, size_t width);

 private:
  std::string name_of(std::span<const Key> keys, const FlatRow& row) const;
  std::vector<TallyRow> narrowed_rows(const View& view, std::span<const TallyRow> rows) const;
  void add_table(Page& page, const View& view, std::span<const TallyRow> rows, ReportSection section,
                 size_t width) const;
  void add_tree(Page& page, const View& view, std::span<const TallyRow> rows, ReportSection section,
                size_t width) const;
  void add_annotation(Page& page, const View& view, const Snapshot& snapshot, std::span<const TallyRow> rows,
                      const ReportSection& section);

  const Profile& profile_;
  Annotator::Options options_;
  CodeTally code_tally_;
  std::optional<Annotator> annotator_;
  std::string annotators_root_;
};

// Of a text whose every line ends in a newline.
std::vector<Line> plain_lines(std::string_view text);

}  // namespace stipple::top
