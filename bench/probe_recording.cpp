// usage: probe_recording FROM TO SAMPLES. Writes a long recording by repeating the samples of a real one.
#include <cstdio>
#include <string>
#include <vector>

#include "base/clock.h"
#include "formats/read_profile.h"
#include "formats/stipple/writer.h"

namespace stipple {
namespace {

struct Collector final : SampleSink {
  void add(const Sample& sample) override {
    samples.push_back(sample);
    samples.back().payload = {};
  }
  std::vector<Sample> samples;
};

void repeat(const std::string& from, const std::string& to, uint64_t count) {
  Profile profile;
  Collector real;
  read_profile(from, {}, profile, real);
  Output output = Output::create(to);
  StippleWriter writer(profile, output);
  for (uint64_t i = 0; i < count && !real.samples.empty(); ++i) {
    Sample sample = real.samples[i % real.samples.size()];
    sample.time = profile.origin.start_time + i * kMillisecond;
    writer.add(sample);
  }
  writer.finish();
  output.flush();
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) try {
  if (count != 4) return 2;
  stipple::repeat(words[1], words[2], std::stoull(words[3]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
