#include "ui/hardware_text.h"

#include "base/text.h"
#include "ui/terminal.h"
#include "ui/verdict_text.h"

namespace stipple {

TextPage::TextPage(const HardwarePage& page) : page_(page), width_(terminal_width(page.output.descriptor())) {
  if (const std::string_view target = page.summary.profile.origin.fact("target"); !target.empty()) {
    page.output.print("{}\n", shorten("Profile of " + printable(target), width_));
  }
}

void TextPage::paragraph(std::string_view text) const { page_.output.write(wrap("", printable(text), width_)); }

void TextPage::table(const Table& table, size_t rows, size_t limit) const {
  table.print(page_.output, width_);
  if (rows > limit) paragraph(fmt::format("and {}; --all shows them", count_of(rows - limit, "more row")));
  blank_line();
}

void TextPage::verdict() const {
  page_.output.write(verdict_text(judge(page_.summary.profile.quality, page_.summary.totals.samples()), width_));
}

std::string TextPage::code_text(FrameId frame) const {
  const Profile& profile = page_.summary.profile;
  const std::string& name = profile.function_of(frame).name;
  const uint64_t offset = offset_in_function(profile, frame);
  return offset == 0 ? name : fmt::format("{}+{:#x}", name, offset);
}

std::string TextPage::line_text(FrameId frame) const {
  const SourceLine line = page_.lines(frame);
  return stipple::line_text(line.file, line.number);
}

std::string share_text(double part, double whole) {
  return part == 0 ? "-" : fmt::format("{:.2f}%", 100 * part / whole);
}

std::string count_text(uint64_t count) { return count == 0 ? "-" : with_commas(count); }

std::string mean_text(uint64_t sum, uint64_t count) { return count_text(count == 0 ? 0 : (sum + count / 2) / count); }

std::string line_text(std::string_view file, uint32_t line) {
  return line == 0 ? "-" : fmt::format("{}:{}", file_name(file), line);
}

}  // namespace stipple
