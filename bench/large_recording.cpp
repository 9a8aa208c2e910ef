// usage: large_recording FILE SAMPLES STACKS. Writes a made-up recording of 8 threads with that many distinct stacks.
#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "formats/stipple/writer.h"
#include "program.h"

namespace stipple {
namespace {

constexpr uint32_t kFunctions = 20'000;
constexpr uint32_t kThreads = 8;

// Each stack is 20 to 60 frames deep, and branches off an earlier one in its last 12 frames or, now and then, anywhere.
std::vector<StackId> make_stacks(Profile& profile, uint64_t count, std::mt19937_64& random) {
  const ModuleId module = profile.intern(Module{.path = "/bin/server"});
  for (uint32_t i = 0; i < kFunctions; ++i) {
    const std::string name = fmt::format("server::part_{}::handle_{}(std::vector<int> const&)", i % 97, i);
    profile.append(Frame{profile.append(Function{module, name})});
  }
  std::set<StackId> seen;
  std::vector<StackId> stacks;
  std::vector<FrameId> frames;
  while (stacks.size() < count) {
    frames.clear();
    if (!stacks.empty()) {
      profile.for_each_frame(stacks[random() % stacks.size()], [&](FrameId frame) { frames.push_back(frame); });
      std::ranges::reverse(frames);
      frames.resize(frames.size() - 1 - random() % (random() % 8 == 0 ? frames.size() - 1 : 12));
    }
    const size_t depth = std::clamp<size_t>(frames.size() + 1 + random() % 16, 20, 60);
    while (frames.size() < depth) frames.push_back(static_cast<FrameId>(random() % kFunctions));
    std::ranges::reverse(frames);
    if (const StackId stack = profile.intern_stack(frames); seen.insert(stack).second) stacks.push_back(stack);
  }
  return stacks;
}

void write(const std::string& path, uint64_t samples, uint64_t stack_count) {
  std::mt19937_64 random(stack_count);
  Profile profile;
  profile.append(Event{"cpu-clock", std::string(Event::kNanoseconds)});
  for (uint32_t i = 0; i < kThreads; ++i) profile.append(Thread{1, static_cast<int32_t>(i + 1), "worker", "server"});
  const std::vector<StackId> stacks = make_stacks(profile, stack_count, random);
  Output output = Output::create(path);
  StippleWriter writer(profile, output);
  for (uint64_t i = 0; i < samples; ++i) {
    writer.add({.time = (i + 1) * kMillisecond / kThreads,
                .period = kMillisecond,
                .stack = stacks[i < stacks.size() ? i : random() % stacks.size()],
                .thread = static_cast<ThreadId>(i % kThreads)});
  }
  writer.finish();
  output.flush();
}

}  // namespace
}  // namespace stipple

int main(int count, char** words) {
  return stipple::run_program(count, words, {.least = 3, .most = 3}, [](const stipple::Arguments& given) {
    stipple::write(given[0], std::stoull(given[1]), std::stoull(given[2]));
  });
}
