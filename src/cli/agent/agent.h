// Profiles without end: decides when one file gives way to the next, and at what rate.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/agent/endpoint.h"
#include "cli/agent/store.h"
#include "model/labels.h"
#include "record/recorder.h"

namespace stipple::agent {

struct Options {
  RecordOptions recording;  // With a frequency, and no command.
  std::string folder;
  uint64_t rotation = 0;
  Retention retention;
  double budget = 0;  // A share of one CPU; 0 for no limit.
  Facts facts;
  std::optional<ListenAddress> listen;
};

// Returns at a signal, when the time is up, or when all the processes of the target have ended.
void run(const Options& options);

}  // namespace stipple::agent
