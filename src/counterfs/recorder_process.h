// Makes each recording in a process of its own. A recorder takes over signals and changes its own limits and priority,
// and none of that must reach the file system or the next recording's command.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "counterfs/counter_files.h"
#include "model/sample.h"

namespace stipple::counterfs {

class RecorderProcess final : public Sampler {
 public:
  // What the new process reports through. It is used by one thread at a time.
  struct Reporter {
    Profile& profile;
    SampleSink& samples;
    std::function<void()> tick;    // To be called once sampling is on, and then a few times a second.
    std::function<void()> finish;  // To be called when the last sample is in, and the file is whole.
  };
  // Runs in the new process, and ends the recording on SIGTERM. Throws Error.
  using Record = std::function<void(const std::vector<Selection>&, const Reporter&)>;

  RecorderProcess(Record record, std::function<void(std::string_view)> explain)
      : record_(std::move(record)), explain_(std::move(explain)) {}

  void start(const std::vector<Selection>& events, Listener& listener) override;
  void stop() override;

  // A recorder must not hold on to the mount's device, or the mount would outlive its server.
  void keep_from_recorders(int descriptor) { private_descriptor_ = descriptor; }
  // Readable when receive() has work; -1 while nothing is recorded.
  int descriptor() const { return channel_.get(); }
  void receive();

 private:
  void deliver(uint8_t kind, ByteReader message);

  Record record_;
  std::function<void(std::string_view)> explain_;
  Listener* listener_ = nullptr;
  int private_descriptor_ = -1;
  int32_t pid_ = 0;
  Descriptor channel_;
  std::vector<uint8_t> received_;
  bool started_ = false;
  bool ended_ = false;  // The recorder has said so itself.
  std::string failure_;
  StreamSample sample_;
};

}  // namespace stipple::counterfs
