#pragma once

#include <map>
#include <string>

#include "model/raw_events.h"
#include "resolve/live_host.h"
#include "resolve/process_code.h"

namespace stipple {

// Follows only what processes map, for benchmarks that walk stacks without the resolver.
class MappedCode : public RawSink {
 public:
  void on_map(const MapEvent& event) override {
    const MappedFile file{std::string(event.path), to_hex(event.build_id), event.inode, event.inode_generation};
    CodeModule& module = modules_.try_emplace(file.path, file, ModuleKind::kUser, host_, frames_).first->second;
    spaces_[event.pid].map({event.start, event.start + event.length, event.offset, &module});
  }
  void on_fork(const ForkEvent& /*event*/) override {}
  void on_name(const NameEvent& /*event*/) override {}
  void on_exit(const ExitEvent& /*event*/) override {}
  void on_loss(Counter /*counter*/, uint64_t /*count*/) override {}

  const Architecture& architecture() const { return architecture_; }
  const AddressSpace& space_of(int32_t pid) { return spaces_[pid]; }

 private:
  LiveHost host_;
  const Architecture& architecture_ = *find_architecture(host_.machine(), 8);
  Profile profile_;
  FrameTable frames_{profile_};
  std::map<std::string, CodeModule> modules_;
  std::map<int32_t, AddressSpace> spaces_;
};

}  // namespace stipple
