// What opreport and opannotate share: the flags and selectors that choose a session and its samples, and reading it.
//
//   OprofileInput input;
//   Flags flags(...);              // With the command's own flags.
//   input.parse(flags, arguments);
//   input.read(sink);              // input.profile() is the sink's profile.
#pragma once

#include <string>
#include <vector>

#include "cli/compat/oprofile_selectors.h"
#include "cli/compat/oprofile_session.h"
#include "cli/flags.h"

namespace stipple::compat {

// The share of `part` in `whole` as OProfile prints it, 7 wide.
std::string oprofile_percent(uint64_t part, uint64_t whole);

// An event and, where those were recorded apart and not merged, a process, thread or CPU.
struct Column {
  oprofile::Context context;  // Without a program.
  std::string title;
};

class OprofileInput {
 public:
  struct Row {
    const std::string* program = nullptr;
    uint32_t column = 0;
    const PlaceCount* counted = nullptr;
  };

  // Adds --session-dir, -t, -i, -e, -x, -m, -p, -R and -D to `flags`, and parses. Selectors may stand anywhere.
  void parse(Flags& flags, Arguments arguments);

  // Gives `sink` the chosen samples, with one event for each column and no callers. Throws if there are none.
  void read(SampleSink& sink);
  // The same as rows(), which also hold calls if `with_calls`.
  void read_rows(bool with_calls);
  // For `{ FIRST } { SECOND }`: whether it was given, and the input that reads SECOND, whereas this one reads FIRST.
  bool is_difference() const { return second_.has_value(); }
  OprofileInput second() const;

  const ReadOptions& options() const { return choice_.options; }
  // The percentage below which entries are left out.
  double threshold() const { return choice_.threshold; }
  bool demangles() const { return choice_.demangles; }
  // Whether --merge has `what`, or all.
  bool merges(std::string_view what) const;
  bool shows_symbol(const Function& function) const;

  // Known after reading.
  const Profile& profile() const { return sessions_.profile; }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<Row>& rows() const { return rows_; }
  // The lines on the CPU and the events with which OProfile's reports start.
  std::vector<std::string> header() const;

 private:
  struct Choice {
    ReadOptions options;
    std::string directory;
    Selectors selectors;
    std::vector<std::string> included;
    std::vector<std::string> excluded;
    std::vector<std::string> merged;
    bool only_programs = false;
    bool demangles = true;
    double threshold = 0;
  };

  void declare(Flags& flags);
  void take_selectors(const std::vector<std::string>& words);
  std::vector<std::string> find_sessions() const;
  oprofile::Context column_of(oprofile::Context context) const;
  void make_rows();

  Choice choice_;
  std::optional<Selectors> second_;
  Sessions sessions_;
  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace stipple::compat
