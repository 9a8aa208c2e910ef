// What the text forms of the hardware reports share.
#pragma once

#include <string>
#include <string_view>

#include "ui/hardware_report.h"
#include "ui/table.h"

namespace stipple {

class TextPage {
 public:
  // Prints the title.
  explicit TextPage(const HardwarePage& page);

  // Wraps the text, and makes it printable.
  void paragraph(std::string_view text) const;
  // `rows` is how many the table would have had without a limit.
  void table(const Table& table, size_t rows, size_t limit) const;
  void blank_line() const { page_.output.write("\n"); }
  void verdict() const;

  // As "parse+0x1c".
  std::string code_text(FrameId frame) const;
  std::string line_text(FrameId frame) const;

 private:
  const HardwarePage& page_;
  size_t width_;
};

// Each is "-" for nothing.
std::string share_text(double part, double whole);
inline std::string share_text(uint64_t part, uint64_t whole) {
  return share_text(static_cast<double>(part), static_cast<double>(whole));
}
std::string count_text(uint64_t count);
std::string mean_text(uint64_t sum, uint64_t count);
// As "parse.c:12".
std::string line_text(std::string_view file, uint32_t line);

}  // namespace stipple
