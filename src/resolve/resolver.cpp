#include "resolve/resolver.h"

#include <list>
#include <map>
#include <tuple>

#include "resolve/cgroup_names.h"
#include "resolve/code_module.h"
#include "resolve/detail_names.h"
#include "resolve/frame_table.h"
#include "resolve/stack_builder.h"
#include "resolve/task_table.h"

namespace stipple {
namespace {

RuntimeAddress end_of(RuntimeAddress start, uint64_t length) {
  return start + std::min(length, UINT64_MAX - start.value);
}

MappedFile file_of(const MapEvent& event, uint64_t version = 0) {
  return {std::string(event.path), to_hex(event.build_id), event.inode, event.inode_generation, event.device, version};
}

// What a map event says of its file, in a form that is found without copying any text.
template <class Text>
using FileKey = std::tuple<uint64_t, uint64_t, uint64_t, Text, Text>;

// Keeps the hash maps behind the resolver out of its header.
class TaskResolver final : public Resolver {
 public:
  TaskResolver(Host& host, Profile& profile, SampleSink& sink)
      : host_(host),
        profile_(profile),
        sink_(sink),
        frames_(profile),
        kernel_(host, frames_),
        stacks_(host, frames_, kernel_) {}

  void learn_process(int32_t pid) override { known_process(pid); }

  void expect_exec(int32_t pid, std::string_view name) override {
    tasks_.on_name({.pid = pid, .tid = pid, .name = name});
    ProcessState& process = tasks_.process(pid);
    process.described = process.launching = process.birth_seen = true;
  }

  ThreadId thread_row(int32_t pid, int32_t tid) override {
    const ProcessState& process = known_process(pid);
    ThreadState& thread = tasks_.thread(pid, tid);
    if (thread.row) return *thread.row;
    if (thread.name.empty()) thread.name = host_.thread_name(tid);
    thread.row = profile_.intern(Thread{pid, tid, thread.name, process.name.empty() ? thread.name : process.name,
                                        cgroups_.path_of(thread.cgroup, tid)});
    return *thread.row;
  }

  uint64_t exits_seen() const override { return exits_; }
  std::vector<int32_t> unfinished_processes() const override { return tasks_.unfinished_processes(); }
  const std::set<std::string>& privileged_programs() const override { return privileged_; }

  void on_map(const MapEvent& event) override {
    const RuntimeAddress end = end_of(event.start, event.length);
    if (event.kernel) {
      return kernel_.map(
          {file_of(event), event.start, end, event.offset, std::string(event.anchor), std::string(event.function)});
    }
    if (host_.is_outside(event.pid)) return;
    const bool anonymous = CodeModule::is_anonymous(event.path);
    Mapping mapping{event.start, end, event.offset, &module_of(event, anonymous)};
    if (anonymous) mapping.offset = FileOffset(event.start.value);
    if (event.path == "[vdso]") mapping.offset = FileOffset(0);
    AddressSpace& space = known_process(event.pid).space;
    space.map(mapping);
    stacks_.on_map(event, space);
    mapping.module->on_mapped({event.pid, event.start, end}, parent_of_);
  }

  void on_unmap(const UnmapEvent& event) override {
    const RuntimeAddress end = end_of(event.start, event.length);
    if (event.kernel) return kernel_.unmap(event.start, end);
    known_process(event.pid).space.unmap(event.start, end);
  }

  void on_fork(const ForkEvent& event) override {
    tasks_.forget_ended(event.time);
    known_process(event.parent_pid);
    if (!host_.is_outside(event.pid)) tasks_.on_fork(event);
  }

  void on_name(const NameEvent& event) override {
    if (!host_.is_outside(event.pid)) tasks_.on_name(event);
  }

  void on_cgroup(uint64_t id, std::string_view path) override { cgroups_.record(id, path); }

  void on_exit(const ExitEvent& event) override {
    ++exits_;
    if (host_.is_outside(event.pid)) return;
    tasks_.on_exit(event);
    const ProcessState& process = tasks_.process(event.pid);
    if (event.tid == event.pid && process.just_executed && process.space.empty() && process.losses_seen == losses_) {
      privileged_.insert(process.name);
    }
  }

  void on_loss(Counter counter, uint64_t count) override {
    profile_.quality[counter] += count;
    if (counter == Counter::kLostRingFull) ++losses_;
  }

  void on_sample(const RawSample& raw) override {
    ProcessState& process = known_process(raw.pid);
    if (process.losses_seen != losses_) {
      // Records of maps or of an exec may be among the lost.
      process.losses_seen = losses_;
      if (!process.launching) host_.describe_process(raw.pid, *this);
    }
    if (raw.pid == 0 && !raw.in_kernel && host_.is_outside(raw.pid) && !std::exchange(saw_outside_, true)) {
      profile_.quality.note(
          "Processes outside Stipple's PID namespace get no names and no whole stacks; record from the outer one.");
    }
    ThreadState& thread = tasks_.thread(raw.pid, raw.tid);
    if (raw.cgroup != 0 && std::exchange(thread.cgroup, raw.cgroup) != raw.cgroup) thread.row.reset();
    if (!thread.row) thread_row(raw.pid, raw.tid);
    sink_.add({.time = raw.time,
               .period = raw.period,
               .stack = stacks_.build(raw, process, thread),
               .thread = *thread.row,
               .event = raw.event,
               .cpu = raw.cpu,
               .payload = details_.add_to(raw, process.space)});
  }

 private:
  ProcessState& known_process(int32_t pid) {
    ProcessState& process = tasks_.process(pid);
    if (!process.described) {
      process.described = true;
      process.losses_seen = losses_;
      host_.describe_process(pid, *this);
    }
    return process;
  }

  CodeModule& module_of(const MapEvent& event, bool anonymous) {
    MapEvent file = anonymous ? MapEvent{.path = "[anonymous]"} : event;
    if (event.path == "[vdso]" && event.start.value <= UINT32_MAX) file.path = kNarrowVdso;
    const FileKey<std::string_view> key(file.inode, file.inode_generation, file.device, as_text(file.build_id),
                                        file.path);
    auto known = modules_.find(key);
    if (known == modules_.end()) known = modules_.try_emplace(FileKey<std::string>(key)).first;
    std::list<CodeModule>& versions = known->second;
    const uint64_t version = host_.version_of(file, parent_of_);
    if (versions.empty() || !versions.back().take_version(version)) {
      versions.emplace_back(file_of(file, version), anonymous ? ModuleKind::kAnonymous : ModuleKind::kUser, host_,
                            frames_);
    }
    return versions.back();
  }

  Host& host_;
  Profile& profile_;
  SampleSink& sink_;
  FrameTable frames_;
  KernelCode kernel_;
  StackBuilder stacks_;
  DetailNames details_{host_, frames_, kernel_};
  TaskTable tasks_;
  ParentFinder parent_of_ = [this](int32_t pid) { return tasks_.parent_of(pid); };
  CgroupNames cgroups_{host_};
  std::map<FileKey<std::string>, std::list<CodeModule>, std::less<>> modules_;
  std::set<std::string> privileged_;
  uint64_t losses_ = 0;
  uint64_t exits_ = 0;
  bool saw_outside_ = false;
};

}  // namespace

std::unique_ptr<Resolver> Resolver::create(Host& host, Profile& profile, SampleSink& sink) {
  return std::make_unique<TaskResolver>(host, profile, sink);
}

}  // namespace stipple
