// Carries a recording from its resolving thread to the thread of the screen, which gets a profile of its own. So no
// slow terminal, disk or disassembler ever holds up the samples.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "analysis/totals.h"
#include "cli/top/pages.h"

namespace stipple::top {

class LiveSamples final : public SampleSink {
 public:
  // `window` is how many nanoseconds count as recent. Tables are split by CPU only if `by_cpu`.
  LiveSamples(const Profile& recorded, uint64_t window, bool by_cpu);

  // For the thread that owns the recorded profile.
  void add(const Sample& sample) override;
  // Passes on what was added, with the rows that it refers to.
  void hand_over();

  // For the other thread. Takes in what was handed over.
  void receive();
  const Profile& profile() const { return profile_; }
  uint64_t samples() const { return totals_.samples(); }
  uint64_t elapsed() const;
  Snapshot snapshot(bool recent) const;
  // Writes the samples that are still kept, and returns a sentence on it.
  std::string save(const std::string& path);

 private:
  struct Slice {
    uint64_t time = 0;  // Of its hand-over.
    std::vector<Sample> samples;
    std::vector<std::vector<uint8_t>> payloads;
  };
  struct Parcel {
    Slice slice;
    std::vector<Module> modules;
    std::vector<Function> functions;
    std::vector<Frame> frames;
    std::vector<Stack> stacks;
    std::vector<Thread> threads;
    std::vector<Event> events;
    Origin origin;
    Quality quality;
  };

  const Profile& recorded_;
  Slice filling_;
  struct {
    size_t modules = 0, functions = 0, frames = 0, stacks = 1, threads = 0, events = 0;
  } sent_;

  std::mutex mutex_;
  std::vector<Parcel> parcels_;

  uint64_t window_;
  bool by_cpu_;
  Profile profile_;
  Tally whole_;
  Totals totals_;
  std::deque<Slice> slices_;
  size_t kept_ = 0;
};

}  // namespace stipple::top
