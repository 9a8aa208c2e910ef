#include "support/profiles.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/catalog.h"
#include "formats/read_profile.h"

namespace stipple::test {
namespace {

template <class Key>
Counts count_by(const std::vector<Sample>& samples, Key key) {
  Counts counts;
  for (const Sample& sample : samples) counts[std::string(key(sample))] += sample.count;
  return counts;
}

}  // namespace

LoadedProfile LoadedProfile::read(const std::string& path, const ReadOptions& options) {
  LoadedProfile loaded;
  loaded.format = read_profile(path, options, loaded.profile, loaded);
  return loaded;
}

void LoadedProfile::add(const Sample& sample) {
  samples.push_back(sample);
  if (!sample.payload.empty())
    samples.back().payload = payloads_.emplace_back(sample.payload.begin(), sample.payload.end());
}

StackId LoadedProfile::stack(std::string_view frames) {
  StackId stack = StackId::kEmpty;
  for (const std::string_view frame : split(frames, ';')) {
    const size_t divider = frame.find('!');
    const std::string path(divider == std::string_view::npos ? "/bin/app" : frame.substr(0, divider));
    const std::string name(frame.substr(divider + 1));
    const ModuleId module =
        profile.intern(Module{path == "[kernel.kallsyms]" ? ModuleKind::kKernel : ModuleKind::kUser, path});
    const auto known = std::ranges::find_if(profile.functions(),
                                            [&](const Function& f) { return f.module == module && f.name == name; });
    const FileOffset start(0x1000 * (known - profile.functions().begin() + 1));
    stack =
        profile.intern(Stack{stack, profile.intern(Frame{profile.intern(Function{module, name, start}), start + 4})});
  }
  return stack;
}

void LoadedProfile::add_samples(std::string_view frames, uint64_t count) {
  if (profile.events().empty()) profile.append(Event{"cpu-clock", std::string(Event::kNanoseconds), 1000});
  Sample sample{.period = kMillisecond,
                .stack = stack(frames),
                .thread = profile.intern(Thread{100, 100, "app", "app"}),
                .cpu = 0};
  for (uint64_t i = 0; i < count; ++i) {
    sample.time = kSecond + samples.size() * kMillisecond;
    add(sample);
  }
}

std::vector<std::string> LoadedProfile::write(std::string_view format_name, const std::string& path,
                                              const ExportOptions& options) const {
  const auto writer = std::ranges::find(all_writers(), format_name, &Writer::name);
  if (writer == all_writers().end()) throw Error("no writer for {}", format_name);
  Output output = Output::create(path);
  const auto exporter = (*writer)->create(profile, options, output);
  for (const Sample& sample : samples) exporter->add(sample);
  std::vector<std::string> notes = exporter->finish();
  output.flush();
  return notes;
}

std::string LoadedProfile::text_of(StackId stack) const {
  std::vector<std::string_view> names;
  profile.for_each_frame(stack, [&](FrameId frame) { names.push_back(profile.function_of(frame).name); });
  std::string text;
  for (auto name = names.rbegin(); name != names.rend(); ++name) (text += name == names.rbegin() ? "" : ";") += *name;
  return text;
}

uint64_t LoadedProfile::sample_count() const {
  uint64_t count = 0;
  for (const Sample& sample : samples) count += sample.count;
  return count;
}

Counts LoadedProfile::by_stack() const {
  return count_by(samples, [&](const Sample& sample) { return text_of(sample.stack); });
}

Counts LoadedProfile::by_event() const {
  return count_by(samples, [&](const Sample& sample) { return profile[sample.event].name; });
}

Counts LoadedProfile::by_leaf_module() const {
  return count_by(samples, [&](const Sample& sample) {
    return sample.stack == StackId::kEmpty ? "" : profile.module_of(profile[sample.stack].frame).name();
  });
}

}  // namespace stipple::test
