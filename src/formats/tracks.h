#pragma once

#include <vector>

#include "formats/numbering.h"
#include "model/sample.h"

namespace stipple {

// The samples of one event in one thread.
struct Track {
  struct Row {
    uint64_t time;
    Weight weight;
    StackId stack;
  };

  EventId event{};
  ThreadId thread{};
  Weight total;
  std::vector<Row> rows;
};

// Holds samples for the formats that list each thread's together, and so cannot stream.
class Tracks {
 public:
  void add(const Sample& sample);
  // By event, and the busiest thread first. Rows are in the order of time.
  std::vector<Track> take();

 private:
  Numbering<std::pair<EventId, ThreadId>> numbers_;
  std::vector<Track> tracks_;
};

}  // namespace stipple
