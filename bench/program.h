#pragma once

#include <climits>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace stipple {

using Arguments = std::vector<std::string>;

struct ArgumentCount {
  int least = 0;
  int most = INT_MAX;
};

// A benchmark program's main(). A wrong number of arguments ends it with status 2, and an exception with status 1.
inline int run_program(int count, char** words, ArgumentCount allowed, void (*body)(const Arguments&)) try {
  if (count - 1 < allowed.least || count - 1 > allowed.most) return 2;
  body({words + 1, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace stipple
