// usage: hottest [PROFILE]. Prints the functions that a profile's samples were taken in. Without one, it records
// itself.
#include <stipple/stipple.h>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <map>

[[gnu::noinline]] void count_for(double seconds) {
  const auto end = std::clock() + static_cast<std::clock_t>(seconds * CLOCKS_PER_SEC);
  while (std::clock() < end) {
    for (volatile int i = 0; i < 1000000; i = i + 1) {
    }
  }
}

int main(int count, char** words) try {
  const std::string path = count > 1 ? words[1] : "hottest.stipple";
  if (count == 1) {
    stipple::api::Recording recording(path);
    count_for(0.5);
    recording.stop();
  }

  std::map<std::string, uint64_t> samples;
  const stipple::api::Summary summary = stipple::api::read_profile(path, [&](const stipple::api::Sample& sample) {
    if (!sample.stack.empty()) samples[std::string(sample.stack.front().function)] += sample.count;
  });
  std::vector<std::pair<std::string, uint64_t>> rows(samples.begin(), samples.end());
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  rows.resize(std::min<size_t>(rows.size(), 5));
  for (const auto& [function, taken] : rows) std::cout << taken << ' ' << function << '\n';
  std::cout << summary.verdict;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
