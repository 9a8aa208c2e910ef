#include "ui/verdict_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "ui/terminal.h"

namespace stipple {

std::string verdict_text(const Verdict& verdict, size_t width) {
  std::string text = fmt::format("Verdict: {}\n", grade_name(verdict.grade));
  for (const Finding& finding : verdict.findings) {
    text += wrap(fmt::format("  {:9}", finding.topic), finding.summary, width);
    for (const auto& [amount, counter] : finding.causes) {
      text += wrap("           - ", fmt::format("{} as {}; {}", amount, counter->cause, counter->remedy), width);
    }
  }
  for (const std::string& note : verdict.notes) text += wrap("  note     ", printable(note), width);
  return text;
}

}  // namespace stipple
