#include <string>
#include <vector>

#include "base/heap.h"
#include "base/missing_pages.h"
#include "base/standard_streams.h"
#include "cli/command.h"

int main(int count, char** words) {
  stipple::reserve_closed_streams();
  stipple::prefer_huge_pages();
  stipple::survive_missing_pages();
  return stipple::run_command(words[0], std::vector<std::string>(words + 1, words + count));
}
