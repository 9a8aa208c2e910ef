// OProfile's counter file system as rules alone: which files there are, what they accept and what they set off. It
// knows neither FUSE nor the kernel. Whatever can be refused returns an errno, or 0.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "counterfs/event_buffer.h"
#include "counterfs/file_tree.h"
#include "counterfs/settings.h"
#include "counterfs/stream_sample.h"

namespace stipple::counterfs {

// Makes the recordings.
class Sampler {
 public:
  virtual ~Sampler() = default;
  // Throws Error if it cannot. The listener hears of the end exactly once, however it comes.
  virtual void start(const std::vector<Selection>& events, Listener& listener) = 0;
  // Returns once the listener has had every sample, and the end.
  virtual void stop() = 0;
};

struct MountOptions {
  bool reports_timer = false;  // cpu_type says "timer", and the hardware is still used.
  bool forces_timer = false;
  bool writes_file = false;  // The samples have somewhere to go without an open buffer.
  std::vector<int> cpus;
  std::function<void(std::string_view)> explain;  // Gets the reasons that an errno cannot give.
};

class CounterFiles final : private Listener {
 public:
  CounterFiles(const Hardware& hardware, MountOptions options, Sampler& sampler);

  const FileTree& tree() const { return tree_; }
  bool is_buffer(size_t node) const { return node == buffer_node_; }

  int open_buffer(bool is_administrator);
  void close_buffer();
  // A read must ask for exactly so many bytes.
  size_t buffer_bytes() const { return buffer_->capacity() * sizeof(uint64_t); }
  // Empties the buffer. Yields nothing while its reader is to go on waiting.
  std::optional<std::vector<uint64_t>> take_buffer();

 private:
  void add_controls();
  void add_statistics();
  int start();
  void stop();

  void on_cookie(uint64_t cookie, std::string_view path) override;
  void on_sample(const StreamSample& sample) override;
  void on_lost(uint64_t total) override;
  void on_end() override;

  MountOptions options_;
  Sampler& sampler_;
  bool running_ = false;
  FileTree tree_;
  Settings settings_;
  uint64_t buffer_size_ = 131'072;
  uint64_t watershed_ = 32'768;
  uint64_t cpu_buffer_size_ = 8'192;
  uint64_t backtrace_depth_ = 0;

  size_t buffer_node_ = 0;
  std::optional<EventBuffer> buffer_;
  size_t wakes_at_ = 0;
  uint64_t samples_refused_ = 0;  // In this recording.
  bool woken_ = false;
  Statistics statistics_;
  std::map<uint64_t, std::string> cookies_;
};

}  // namespace stipple::counterfs
