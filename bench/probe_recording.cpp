// usage: probe_recording FROM TO SAMPLES. Writes a long recording by repeating the samples of a real one.
#include <string>
#include <vector>

#include "base/clock.h"
#include "formats/read_profile.h"
#include "formats/stipple/writer.h"
#include "program.h"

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

int main(int count, char** words) {
  return stipple::run_program(count, words, {.least = 3, .most = 3}, [](const stipple::Arguments& given) {
    stipple::repeat(given[0], given[1], std::stoull(given[2]));
  });
}
