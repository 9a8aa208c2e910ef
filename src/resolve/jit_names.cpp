#include "resolve/jit_names.h"

#include "base/clock.h"
#include "base/error.h"

namespace stipple {

JitNames::JitNames(int32_t pid, uint64_t earliest_start, Quality& quality, std::shared_ptr<JitNames> parent)
    : quality_(quality), files_(pid, earliest_start, quality), parent_(std::move(parent)) {}

void JitNames::use_jitdump(const std::string& path) {
  if (path == jitdump_path_) return;
  Descriptor file = files_.open(path);
  if (!file) return;
  jitdump_path_ = path;
  jitdump_.emplace(std::move(file)).look_again();
  dumped_ = {};
  ++changes_.replaced;
}

JitNames::Changes JitNames::advance(uint64_t time) {
  if (hotspot_ && time / kHotspotAnswerLife > time_ / kHotspotAnswerLife) ++changes_.replaced;
  time_ = std::max(time_, time);
  // Samples come in batches, so this happens once for each.
  if (time >= read_until_) {
    read_until_ = now();
    ++changes_.added;
    if (jitdump_) jitdump_->look_again();
    if (Descriptor file = files_.open_perf_map()) map_file_ = std::move(file);
    if (map_file_ && !map_.read(map_file_, [&](const JitEntry& entry) { add(mapped_, entry); })) {
      quality_.note("A perf map has lines that are not of the form 'START SIZE NAME'; their code shows as [jit].");
    }
  }
  try {
    if (jitdump_) jitdump_->read_until(time, [&](const JitEntry& entry) { add(dumped_, entry); });
  } catch (const FormatError& error) {
    // Any of its names may be out of date from here on.
    quality_.note(fmt::format("A jitdump was given up, as it is damaged: {}.", error.what()));
    jitdump_.reset();
    dumped_ = {};
    ++changes_.replaced;
  }
  const Changes inherited = parent_ ? parent_->advance(time) : Changes();
  return {changes_.replaced + inherited.replaced, changes_.added + inherited.added};
}

void JitNames::add(JitFunctions& functions, const JitEntry& entry) {
  JitFunction function{entry.start, entry.start + entry.size, std::string(entry.name), entry.code_offset};
  if (const JitFunction* old = entry.moved_from ? functions.find(*entry.moved_from) : nullptr) {
    function.name = old->name;
    function.code_offset = old->code_offset;
    changes_.replaced += functions.remove(old->start, old->end);
  }
  changes_.replaced +=
      function.name.empty() ? functions.remove(function.start, function.end) : functions.add(std::move(function));
  ++changes_.added;
}

Hotspot* JitNames::hotspot() {
  // Its tables are complete by the time that any generated code runs.
  if (const auto library = std::exchange(library_, std::nullopt)) {
    try {
      hotspot_.emplace(files_.memory(), *library->first, library->second);
    } catch (const FormatError&) {
      quality_.note(
          "A JVM could not be read for the names of its methods: it had ended, is older than Java 11, or "
          "this user may not trace it.");
    }
  }
  return hotspot_ ? &*hotspot_ : nullptr;
}

JitFunction* JitNames::find_in_hotspot(RuntimeAddress address) {
  JitFunction* known = blobs_.find(address);
  if (known != nullptr && known->confirmed / kHotspotAnswerLife == time_ / kHotspotAnswerLife) return known;
  auto blob = hotspot_->blob_at(address);
  if (blob &&
      (known == nullptr || known->start != blob->start || known->end != blob->end || known->name != blob->name)) {
    blobs_.add({blob->start, blob->end, std::move(blob->name), 0, blob->frame_size});
    known = blobs_.find(address);
  }
  if (known != nullptr) known->confirmed = time_;
  return known;
}

JitFunction* JitNames::find(RuntimeAddress address) {
  JitFunction* function = hotspot() != nullptr ? find_in_hotspot(address) : nullptr;
  if (function == nullptr) function = dumped_.find(address);
  if (function == nullptr) function = mapped_.find(address);
  return function == nullptr && parent_ ? parent_->find(address) : function;
}

std::vector<uint8_t> JitNames::instructions(const JitFunction& function) {
  constexpr uint64_t kLargestFunction = 1 << 20;
  const size_t size = std::min(function.end - function.start, kLargestFunction);
  if (function.code_offset != 0 && jitdump_ && dumped_.find(function.start) == &function) {
    return read_part(jitdump_->file(), function.code_offset, size);
  }
  return read_part(memory(), function.start.value, size);
}

}  // namespace stipple
