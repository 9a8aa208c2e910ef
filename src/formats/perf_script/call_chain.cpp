#include "formats/perf_script/call_chain.h"

#include <algorithm>

#include "formats/text/lines.h"

namespace stipple {

template <class Parsed>
const Parsed* CallChain::keep(std::string_view text, std::optional<Parsed> (*parse)(std::string_view),
                              std::deque<Parsed>& kept) {
  return &kept.emplace_back(parse(texts_.emplace_back(text)).value());
}

bool CallChain::add_known_frame(std::string_view text) {
  const auto* frame = frame_lines_.find(text);
  if (frame != nullptr) entries_.push_back({*frame});
  return frame != nullptr;
}

bool CallChain::add_frame(std::string_view text) {
  if (add_known_frame(text)) return true;
  if (!parse_script_frame(text)) return false;
  entries_.push_back({frame_lines_.get(text, [&] { return keep(text, parse_script_frame, parsed_frames_); })});
  return true;
}

bool CallChain::add_source(std::string_view text) {
  if (entries_.empty() || entries_.back().source != nullptr || !parse_script_source(text)) return false;
  entries_.back().source = source_lines_.get(text, [&] { return keep(text, parse_script_source, parsed_sources_); });
  return true;
}

std::span<const FrameId> CallChain::frames(bool cut) {
  // perf also says "inlined" where DWARF and the symbol table merely have two names for one function. Then no frame at
  // the same address follows, and the frame is a real one.
  for (size_t i = entries_.size(); i-- > 1;) {
    const Entry& outer = entries_[i];
    Entry& inner = entries_[i - 1];
    if (inner.is_marked_inlined() && inner.frame->address == outer.frame->address) {
      inner.holder = outer.holder != nullptr ? outer.holder : outer.frame;
    }
  }
  frames_.clear();
  for (const Entry& entry : entries_) {
    const auto [known, is_new] = ids_.try_emplace({entry.frame, entry.source, entry.holder});
    if (is_new) known->second = intern(entry);
    for (const FrameId frame : known->second) frames_.push_back(frame);
  }
  if (cut) frames_.push_back(stacks_.profile().intern(Marker::kTruncated));
  return frames_;
}

std::vector<FrameId> CallChain::intern(const Entry& entry) {
  const ScriptFrame& frame = *entry.frame;
  const std::string_view path = (entry.holder != nullptr ? *entry.holder : frame).module;
  const ModuleKind kind = module_kind(path, frame.address);
  GivenFrame given{.module = stacks_.module(kind, path), .offset = FileOffset(frame.address)};
  if (frame.symbol_offset && *frame.symbol_offset <= frame.address) given.start = given.offset - *frame.symbol_offset;
  if (entry.source != nullptr) {
    given.source = entry.source->file;
    given.line = entry.source->line;
  }
  std::vector<FrameId> frames;
  std::string_view symbol = frame.symbol;
  // Java's perf-map-agent names inlined code "outer->inner".
  if (kind == ModuleKind::kAnonymous && !contains(symbol, " ") && !contains(symbol, "operator->")) {
    given.inlined = true;
    for (size_t arrow = 0; (arrow = symbol.rfind("->")) != std::string_view::npos; symbol = symbol.substr(0, arrow)) {
      given.name = symbol.substr(arrow + 2);
      frames.push_back(stacks_.frame(given));
    }
  }
  given.name = symbol;
  given.inlined = entry.holder != nullptr;
  frames.push_back(stacks_.frame(given));
  return frames;
}

}  // namespace stipple
