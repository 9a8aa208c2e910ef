// Keeps the fuzzers' targets working in every build, and gives each a short run that is the same every time.
#include "fuzz/targets/targets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"

namespace stipple::test {

void PrintTo(const FuzzTarget& target, std::ostream* stream) { *stream << target.name; }

namespace {

class Target : public testing::TestWithParam<FuzzTarget> {};

TEST_P(Target, TakesItsSeeds) {
  const Seeds seeds = GetParam().seeds();
  EXPECT_FALSE(seeds.empty());
  for (size_t i = 0; i < seeds.size(); ++i) EXPECT_NO_THROW(GetParam().parse(as_bytes(seeds[i]))) << "seed " << i;
}

TEST_P(Target, TakesOrRefusesChangedSeeds) {
  constexpr std::array<uint8_t, 8> kEdges{0, 1, 0x7f, 0x80, 0xff, '\n', ' ', '9'};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must come again.
  const Seeds seeds = GetParam().seeds();
  size_t taken = 0;
  for (size_t run = 0; run < 300; ++run) {
    std::string input = seeds[run % seeds.size()];
    input[random() % input.size()] = static_cast<char>(run % 2 == 0 ? random() : kEdges[random() % kEdges.size()]);
    try {
      GetParam().parse(as_bytes(input));
      ++taken;
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(taken, 0U);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Target, testing::ValuesIn(fuzz_targets()), [](const auto& one) {
  std::string name = one.param.name;
  std::ranges::replace_if(
      name, [](char letter) { return letter == '-' || letter == '.'; }, '_');
  return name;
});

}  // namespace
}  // namespace stipple::test
