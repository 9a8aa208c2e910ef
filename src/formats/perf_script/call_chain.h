#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <string>
#include <tuple>
#include <vector>

#include "formats/given_stacks.h"
#include "formats/perf_script/fields.h"
#include "formats/text/text_cache.h"

namespace stipple {

// Collects the lines below one heading of `perf script`. They become frames only when all are there, because the line
// of an inlined frame leaves its module to the line of the frame that holds it.
class CallChain {
 public:
  explicit CallChain(GivenStacks& stacks) : stacks_(stacks) {}

  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }
  // Each returns false, and does nothing, if `text` is no such line.
  bool add_frame(std::string_view text);
  bool add_known_frame(std::string_view text);  // One that was added before, which takes no parsing.
  bool add_source(std::string_view text);

  // Innermost first; valid until the next call. `cut` puts [truncated] at the root.
  std::span<const FrameId> frames(bool cut);

 private:
  struct Entry {
    const ScriptFrame* frame = nullptr;
    const ScriptSource* source = nullptr;
    const ScriptFrame* holder = nullptr;  // The frame that it was inlined into.

    bool is_marked_inlined() const { return frame->inlined || (source != nullptr && source->inlined); }
  };

  template <class Parsed>
  const Parsed* keep(std::string_view text, std::optional<Parsed> (*parse)(std::string_view), std::deque<Parsed>& kept);
  std::vector<FrameId> intern(const Entry& entry);

  GivenStacks& stacks_;
  std::deque<std::string> texts_;
  std::deque<ScriptFrame> parsed_frames_;
  std::deque<ScriptSource> parsed_sources_;
  TextCache<const ScriptFrame*> frame_lines_;
  TextCache<const ScriptSource*> source_lines_;
  absl::flat_hash_map<std::tuple<const ScriptFrame*, const ScriptSource*, const ScriptFrame*>, std::vector<FrameId>>
      ids_;
  std::vector<Entry> entries_;
  std::vector<FrameId> frames_;
};

}  // namespace stipple
