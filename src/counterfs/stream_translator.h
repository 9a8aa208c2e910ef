#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "counterfs/settings.h"
#include "counterfs/stream_sample.h"
#include "model/sample.h"

namespace stipple::counterfs {

// Turns a live recording's samples into the stream's terms. A cookie is the hash of its path, so it holds from one
// recording to the next.
class StreamTranslator final : public SampleSink {
 public:
  // `events` are in the order of the profile's.
  StreamTranslator(const Profile& profile, const std::vector<Selection>& events, Listener& listener)
      : profile_(profile), events_(events), listener_(listener) {}

  void add(const Sample& sample) override;

 private:
  uint64_t announce(std::string_view path);
  uint64_t cookie_of(ModuleId id);
  uint64_t program_of(ThreadId id);

  const Profile& profile_;
  const std::vector<Selection>& events_;
  Listener& listener_;
  std::vector<std::optional<uint64_t>> module_cookies_;
  std::vector<std::optional<uint64_t>> programs_;  // By thread.
  StreamSample sample_;
  Details details_;
};

}  // namespace stipple::counterfs
