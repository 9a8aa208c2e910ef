#include "ui/progress_line.h"

#include <algorithm>
#include <string>

namespace stipple {

void ProgressLine::show(std::string_view text) {
  constexpr size_t kLongest = 70;
  if (!line_.enabled() || (!text.empty() && now() < next_)) return;
  std::string plain(text.substr(0, kLongest));
  std::ranges::replace_if(
      plain, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  line_.show(plain);
  next_ = std::max(next_, now() + 100 * kMillisecond);
}

}  // namespace stipple
