#include "counterfs/stream_translator.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <filesystem>

#include "base/text.h"
#include "formats/oprofile_stream/codes.h"

namespace stipple::counterfs {
namespace {

constexpr uint64_t kInvalidCookie = oprofile::invalid_cookie(sizeof(uint64_t));

}  // namespace

uint64_t StreamTranslator::announce(std::string_view path) {
  // Neither 0 nor all ones, which have meanings of their own.
  const uint64_t cookie = XXH3_64bits(path.data(), path.size()) >> 1 | 1;
  listener_.on_cookie(cookie, path);
  return cookie;
}

uint64_t StreamTranslator::cookie_of(ModuleId id) {
  module_cookies_.resize(profile_.modules().size());
  std::optional<uint64_t>& cookie = module_cookies_[index_of(id)];
  const Module& module = profile_[id];
  if (cookie) return *cookie;
  if (module.kind == ModuleKind::kUser) return cookie.emplace(announce(module.path));
  return cookie.emplace(module.path == "[unknown]" ? kInvalidCookie : oprofile::kNoCookie);
}

uint64_t StreamTranslator::program_of(ThreadId id) {
  programs_.resize(profile_.threads().size());
  std::optional<uint64_t>& cookie = programs_[index_of(id)];
  if (cookie) return *cookie;
  const Thread& thread = profile_[id];
  if (thread.process_name.empty()) return cookie.emplace(oprofile::kNoCookie);
  // By now the process may have ended or become another program. Its name is then all that is known.
  std::error_code gone;
  const std::string path = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", thread.pid), gone);
  return cookie.emplace(announce(file_name(path).starts_with(thread.process_name) ? path : thread.process_name));
}

void StreamTranslator::add(const Sample& sample) {
  const Thread& thread = profile_[sample.thread];
  details_.decode(sample.payload);
  sample_.cpu = sample.cpu;
  sample_.pid = thread.pid;
  sample_.tid = thread.tid;
  sample_.program = program_of(sample.thread);
  sample_.counter = events_[index_of(sample.event)].counter;
  sample_.ibs = details_.ibs;
  sample_.cut = false;
  sample_.places.clear();
  profile_.for_each_frame(sample.stack, [&](FrameId frame) {
    const Function& function = profile_.function_of(frame);
    const ModuleKind kind = profile_[function.module].kind;
    if (kind == ModuleKind::kMarker) sample_.cut = function.name == marker_name(Marker::kTruncated);
    if (kind == ModuleKind::kMarker || function.inlined) return;
    const bool in_kernel = kind == ModuleKind::kKernel;
    const bool is_caller = !sample_.places.empty() && sample_.places.back().in_kernel == in_kernel;
    sample_.places.push_back(
        {profile_[frame].offset.value + (is_caller ? 1 : 0), cookie_of(function.module), in_kernel});
  });
  if (sample_.places.empty()) sample_.places.push_back({0, kInvalidCookie});
  listener_.on_sample(sample_);
}

}  // namespace stipple::counterfs
