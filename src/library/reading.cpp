#include <stipple/stipple.h>

#include "formats/merger.h"
#include "library/summary.h"

namespace stipple {
namespace {

class Visitor final : public SampleSink {
 public:
  Visitor(const Profile& profile, const std::function<void(const api::Sample&)>& visit)
      : profile_(profile), visit_(visit) {}

  void add(const Sample& sample) override {
    const Event& event = profile_[sample.event];
    const Thread& thread = profile_[sample.thread];
    shown_ = {.event = event.name,
              .unit = event.unit,
              .period = sample.period,
              .count = sample.count,
              .time = sample.time,
              .cpu = static_cast<int32_t>(sample.cpu),
              .pid = thread.pid,
              .tid = thread.tid,
              .process = thread.process_name,
              .thread = thread.name,
              .cgroup = thread.cgroup,
              .stack = std::move(shown_.stack)};
    shown_.stack.clear();
    profile_.for_each_frame(sample.stack, [&](FrameId id) {
      const Function& function = profile_.function_of(id);
      const Module& module = profile_[function.module];
      shown_.stack.push_back({function.name, module.path, function.source, profile_[id].line, profile_[id].offset.value,
                              module.kind == ModuleKind::kKernel, function.inlined});
    });
    visit_(shown_);
  }

 private:
  const Profile& profile_;
  const std::function<void(const api::Sample&)>& visit_;
  api::Sample shown_;  // Kept, so that its stack is allocated once.
};

}  // namespace

std::string_view api::version() { return STIPPLE_VERSION; }

api::Summary api::read_profile(const std::string& path, const std::function<void(const Sample&)>& visit) {
  Profile profile;
  Visitor visitor(profile, visit);
  Totals totals;
  if (visit) totals.pass_to(visitor);
  const std::string_view format = Merger(profile).read(find_profiles({path}), {}, {}, totals);
  return summarise(format, profile, totals);
}

}  // namespace stipple
