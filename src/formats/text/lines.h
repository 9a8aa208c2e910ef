// What the readers of text share. Above its first sample a file may hold anything. Below it, a line that makes no sense
// is damage: the user is told where, and reading goes on with the next line that does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/given_stacks.h"
#include "formats/reader.h"

namespace stipple {

struct Line {
  std::string_view text;  // Never blank, and without blanks at either end. Valid until the next line is read.
  size_t indent = 0;      // The blanks that were before it, a tab counting as eight.
  uint64_t offset = 0;
  uint64_t number = 0;
  bool after_blank = false;  // A blank line is right above it.
  bool unfinished = false;   // No line end follows it, so it may have been cut.
  bool too_long = false;     // It is longer than the limit, and `text` only stands in for it.
};

// The lines of a file that are not blank, without a byte order mark and whatever their line ends.
class Lines {
 public:
  explicit Lines(Input& input) : input_(&input), offset_(input.position()) {}
  // The lines of the start of a file. There are none if it is binary.
  explicit Lines(Bytes head);

  std::optional<Line> next();

 private:
  // The next line with its line end, or nothing at the end of the file.
  std::string_view take();
  void skip_to_line_end();

  Input* input_ = nullptr;
  std::string_view unread_;  // What is left of the head, or of the window on the input.
  uint64_t offset_ = 0;
  uint64_t number_ = 0;
};

// Takes the lines of one format.
class LineParser {
 public:
  LineParser(Profile& profile, SampleSink& sink) : stacks_(profile, sink) {}
  virtual ~LineParser() = default;

  // Reads the whole file. Throws FormatError if it holds no sample.
  void read(Input& input);

 protected:
  // May throw FormatError, which rejects the line.
  virtual void parse(const Line& line) = 0;
  virtual void finish() {}

  // Records damage at `line`, of which only the position is used.
  void reject(const Line& line, std::string_view problem);
  GivenStacks& stacks() { return stacks_; }
  Profile& profile() { return stacks_.profile(); }

 private:
  GivenStacks stacks_;
  uint64_t rejected_ = 0;
  uint64_t damage_offset_ = 0;
  uint64_t samples_before_damage_ = 0;
  std::string damage_;
};

// Reader::read for a LineParser.
template <class Parser>
void read_lines(Input& input, const ReadOptions& /*options*/, Profile& profile, SampleSink& sink) {
  Parser(profile, sink).read(input);
}

// Removes the last word, and the blanks before it, from `text`, which ends in no blank.
std::string_view take_last_word(std::string_view& text);
// Removes `suffix` from `text` if it is there.
bool take_suffix(std::string_view& text, std::string_view suffix);
// The number that is the whole of `text`, as in "0x1f".
std::optional<uint64_t> parse_address(std::string_view text);
// Removes the "+0x1f" from "name+0x1f".
std::optional<uint64_t> take_offset(std::string_view& text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace stipple
