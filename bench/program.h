#pragma once

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace stipple {

using Arguments = std::vector<std::string>;

// A benchmark program's main(). Too few arguments end it with status 2, and an exception with status 1.
inline int run_program(int count, char** words, int least_arguments, void (*body)(const Arguments&)) try {
  if (count <= least_arguments) return 2;
  body({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace stipple
