#pragma once

#include <cstdint>
#include <string_view>

namespace stipple {

// The memory that a stack pointer is in.
struct StackArea {
  uint64_t start = 0;
  uint64_t end = 0;
  // It is the thread's own stack, and `end` is its top. The stack of a coroutine may end anywhere in its mapping.
  bool is_own = false;

  // From a text in the form of /proc/PID/maps. Empty if nothing is mapped there.
  static StackArea find(std::string_view maps, uint64_t stack_pointer, uint64_t thread_pointer);
  bool contains(uint64_t address) const { return address >= start && address < end; }
};

}  // namespace stipple
