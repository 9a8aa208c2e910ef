#include "inlines/programs.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stipple::test {

Inlines::Inlines() {
  sandbox_.write("spin.c", R"(static inline __attribute__((always_inline)) void inner(volatile long* sum, long n) {
  for (long i = 0; i < n; ++i) *sum += i;
}
static inline __attribute__((always_inline)) void outer(volatile long* sum, long n) { inner(sum, n); }
__attribute__((noinline)) void work(volatile long* sum, long n) {
  outer(sum, n);
}
long clock(void);
int main(int count, char** words) {
  volatile long sum = 0;
  while (clock() < 100000) work(&sum, count * 1000000L);
  return 0;
}
)");
  sandbox_.write("sort.cpp", R"(#include <algorithm>
#include <ctime>
#include <vector>
long count(const std::vector<long>& numbers);
int main() {
  std::vector<long> numbers;
  unsigned long next = 1;
  while (std::clock() < 500000) {
    numbers.clear();
    for (int i = 0; i < 2000; ++i) numbers.push_back((next = next * 48271 % 2147483647) % 1000);
    std::sort(numbers.begin(), numbers.end(), [](long a, long b) { return a % 100 < b % 100; });
    next += count(numbers);
  }
}
)");
  sandbox_.write("count.cpp", R"(#include <map>
#include <vector>
long count(const std::vector<long>& numbers) {
  std::map<long, std::vector<long>> seen;
  for (long number : numbers) seen[number].push_back(number);
  return seen.size();
}
)");
  sandbox_.write("sort.rs", R"(fn main() {
    let mut numbers: Vec<u64> = (1..std::env::args().count() as u64 * 999).map(|n| n * 48271 % 1009).collect();
    numbers.sort_by_key(|n| n % 100);
    println!("{}", numbers.iter().filter(|n| **n > 5).sum::<u64>());
}
)");
}

void Inlines::record_spin(const std::string& flags, const std::string& before_recording) {
  sandbox_.output(
      fmt::format("gcc -O2 {} spin.c -o app\n{}\nstipple record --quiet --all-user -- ./app", flags, before_recording));
}

std::string Inlines::heaviest(const std::string& flags, const std::string& environment) {
  const Outcome outcome = sandbox_.run(
      fmt::format("set -o pipefail; {} stipple export --to folded {} | {}", environment, flags, kHeaviest));
  EXPECT_EQ(outcome.status, 0) << outcome;
  std::string said;
  for (const std::string_view line : split(outcome.err, '\n')) {
    const bool is_routine = line.starts_with("stipple: Sampled with") || line.starts_with("stipple: This format");
    if (!is_routine) said += fmt::format("{}\n", line);
  }
  return said + outcome.out;
}

}  // namespace stipple::test
