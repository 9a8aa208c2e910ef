#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"
#include "model/raw_events.h"
#include "resolve/frame_pointer_finder.h"
#include "resolve/frame_table.h"
#include "resolve/kernel_code.h"
#include "resolve/process_code.h"
#include "resolve/task_table.h"

namespace stipple {

// Makes one stack of a sample's kernel frames, its user frames and, where those end early, a marker that says why.
class StackBuilder {
 public:
  StackBuilder(Host& host, FrameTable& table, KernelCode& kernel) : host_(host), table_(table), kernel_(kernel) {}

  StackId build(const RawSample& sample, ProcessState& process, ThreadState& thread);
  // Looks for signs of a runtime in a mapping that `space` has just got.
  void on_map(const MapEvent& event, AddressSpace& space);

 private:
  GeneratedCode& generated_code(int32_t pid, AddressSpace& space);
  // Returns a site that is part of exec or exit if any of the frames is.
  KernelCode::Site add_kernel_frames(const RawSample& sample);
  void add_given_user_frames(const RawSample& sample, const ProcessState& process);
  std::optional<Marker> unwind(const RawSample& sample, const KernelCode::Site& kernel, ProcessState& process,
                               ThreadState& thread);
  FrameId with_recorded_name(FrameId frame);
  // A precise event's stack is taken a little after its instruction. These make that instruction the innermost frame.
  // If its function has left the stack meanwhile, its callers are not known: it stays alone, and the result is false.
  bool start_at(FrameId exact);
  bool start_in_kernel_at(const RawSample& sample);
  std::optional<Counter> walk_skidded_stack(const Architecture& architecture, const Registers& registers,
                                            const RawSample& sample, ProcessCode& code);
  Marker cut(Counter cause);

  Host& host_;
  FrameTable& table_;
  KernelCode& kernel_;
  FramePointerFinder frame_pointers_;
  uint64_t start_date_ = now(CLOCK_REALTIME);
  std::vector<FrameId> frames_;  // Innermost first.
  absl::flat_hash_map<FrameId, FrameId> renamed_;
};

}  // namespace stipple
