#pragma once

#include <optional>
#include <string>

#include "capture/cgroup.h"
#include "resolve/host.h"
#include "resolve/live_files.h"

namespace stipple {

// This machine, while the sampled processes run on it.
class LiveHost final : public Host {
 public:
  // `job` is the cgroup that was made for the command, if any.
  explicit LiveHost(const JobCgroup* job = nullptr);

  std::string_view machine() const override { return machine_; }
  std::unique_ptr<Binary> open(const MappedFile& file, const MappedRange& range) override;
  std::optional<KernelSymbol> kernel_symbol(RuntimeAddress address) override;
  bool is_live() const override { return true; }
  std::string cgroup_path(uint64_t id, int32_t tid, std::string_view recorded) override;
  uint64_t version_of(const MapEvent& event, const ParentFinder& parent_of) override {
    return files_.version_of(event, parent_of);
  }
  bool hold(const MappedFile& file, const MappedRange& range, const ParentFinder& parent_of) override;
  bool is_shadowed(const MappedFile& file) override { return LiveFiles::is_shadowed(file); }
  bool is_outside(int32_t pid) const override { return pid == 0 && !sees_all_processes_; }
  void describe_process(int32_t pid, RawSink& sink) override;
  std::string thread_name(int32_t tid) override;
  void touch_stack(int32_t tid, uint64_t start) override;

 private:
  const JobCgroup* job_;
  std::string machine_;
  bool has_proc_;
  bool sees_all_processes_;
  LiveFiles files_{has_proc_};
  std::optional<CgroupFinder> cgroups_;
  std::optional<KernelSymbols> kernel_symbols_;
};

}  // namespace stipple
