// Raw events in, samples out. The resolver follows each process's address space through maps, forks and execs, and
// turns every raw sample into exactly one sample, with a stack of (module, offset) frames that have their names.
// It runs on one thread, which owns the profile meanwhile.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "model/raw_events.h"
#include "model/sample.h"
#include "resolve/host.h"

namespace stipple {

class Resolver : public RawSink {
 public:
  static std::unique_ptr<Resolver> create(Host& host, Profile& profile, SampleSink& sink);

  // Asks the host about a process now, while it is still there, rather than at its first sample.
  virtual void learn_process(int32_t pid) = 0;
  // Until its exec, this process runs the recorder's own code.
  virtual void expect_exec(int32_t pid, std::string_view name) = 0;
  // The row that a sample of this thread would have now.
  virtual ThreadId thread_row(int32_t pid, int32_t tid) = 0;
  virtual uint64_t exits_seen() const = 0;
  // The processes whose fork was seen, or whose exec was expected, and whose exit was not.
  virtual std::vector<int32_t> unfinished_processes() const = 0;
  // The names of programs whose exit came straight after their exec. That is how the kernel takes a process's own
  // events away from a program that is set-user-ID or unreadable, and also how an exec fails late.
  virtual const std::set<std::string>& privileged_programs() const = 0;
};

}  // namespace stipple
