#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "model/raw_events.h"
#include "resolve/address_space.h"

namespace stipple {

struct ProcessState {
  AddressSpace space;
  std::string name;
  int32_t parent = kUnknownId;
  int threads = 0;         // Those in the table.
  bool described = false;  // Its beginning was seen, or the host was asked about it.
  bool birth_seen = false;
  bool just_executed = false;  // No sample has shown it outside execve since it called that.
  bool launching = false;      // The recorder forked it, and it has not reached its exec.
  uint64_t losses_seen = 0;    // How often records had been lost when its maps were last known to be right.
};

struct ThreadState {
  int32_t pid = kUnknownId;
  std::string name;
  std::optional<ThreadId> row;  // Under its present name and cgroup.
  uint64_t cgroup = 0;          // The last that a sample gave, or 0.
  bool exited = false;
  uint64_t touched_page = 0;
};

// The processes and threads that exist. References stay valid until forget_ended().
class TaskTable {
 public:
  // Each adds an empty entry if there is none.
  ProcessState& process(int32_t pid) { return processes_[pid]; }
  ThreadState& thread(int32_t pid, int32_t tid);
  int32_t parent_of(int32_t pid) const;
  // Those whose birth was seen and that have a thread that has not exited, in order.
  std::vector<int32_t> unfinished_processes() const;

  void on_fork(const ForkEvent& event);
  void on_name(const NameEvent& event);
  void on_exit(const ExitEvent& event);
  // A thread is still sampled for a while after its exit record, as it frees its memory.
  void forget_ended(uint64_t time);

 private:
  absl::node_hash_map<int32_t, ProcessState> processes_;
  absl::node_hash_map<int32_t, ThreadState> threads_;
  std::deque<ExitEvent> exits_;
};

}  // namespace stipple
