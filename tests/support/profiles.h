// Profiles held whole in memory: to build small ones by hand, and to look at what a reader made.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/exporter.h"
#include "formats/reader.h"

namespace stipple::test {

using Counts = std::map<std::string, uint64_t>;

class LoadedProfile final : public SampleSink {
 public:
  // Reads a file or directory of any format.
  static LoadedProfile read(const std::string& path, const ReadOptions& options = {});

  void add(const Sample& sample) override;

  // The stack for "root;...;leaf". A frame is "function" in the module /bin/app, or "module!function"; the module
  // [kernel.kallsyms] is the kernel's.
  StackId stack(std::string_view frames);
  // Adds `count` samples of a millisecond each, in a row, with the thread 100 "app" and the event cpu-clock.
  void add_samples(std::string_view frames, uint64_t count = 1);
  // Writes it with `export --to format`, and returns the notes on what was dropped.
  std::vector<std::string> write(std::string_view format, const std::string& path,
                                 const ExportOptions& options = {}) const;

  // As "root;...;leaf".
  std::string text_of(StackId stack) const;
  uint64_t sample_count() const;
  Counts by_stack() const;
  Counts by_event() const;
  Counts by_leaf_module() const;

  Profile profile;
  std::vector<Sample> samples;
  std::string format;

 private:
  std::deque<std::vector<uint8_t>> payloads_;
};

}  // namespace stipple::test
