#include "capture/stack_area.h"

#include "base/text.h"

namespace stipple {

StackArea StackArea::find(std::string_view maps, uint64_t stack_pointer, uint64_t thread_pointer) {
  const auto number = [](std::string_view text) { return parse_number<uint64_t>(text, 16).value_or(0); };
  uint64_t previous_end = 0;
  for (std::string_view line : split(maps, '\n')) {
    const std::string_view range = take_word(line);
    const size_t dash = range.find('-');
    const StackArea area{number(range.substr(0, dash)), number(range.substr(dash + 1))};
    // The main stack grows down into the gap below it.
    if (line.ends_with(" [stack]") && stack_pointer >= previous_end && stack_pointer < area.end) {
      return {previous_end, area.end, true};
    }
    if (area.contains(stack_pointer)) {
      // glibc and musl put a thread's record right above its stack.
      const bool is_own = thread_pointer > stack_pointer && thread_pointer < area.end;
      return is_own ? StackArea{area.start, thread_pointer, true} : area;
    }
    previous_end = area.end;
  }
  return {};
}

}  // namespace stipple
