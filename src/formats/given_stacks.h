// For files whose producer has already walked and named the stacks: puts its frames in the tables, and keeps the
// counts that the resolver keeps for raw samples.
#pragma once

#include <span>
#include <string_view>

#include "model/sample.h"

namespace stipple {

// What profilers call a function or a module that they cannot name.
constexpr std::string_view kUnknownName = "[unknown]";

struct GivenFrame {
  ModuleId module{};
  std::string_view name;  // As the file has it: possibly mangled, a marker, a placeholder or empty.
  FileOffset offset;      // 0 if unknown.
  FileOffset start;       // Of the function; 0 if unknown.
  bool inlined = false;
  std::string_view source;
  uint32_t line = 0;
};

// Tells from a module's name, and from a run-time address in it if one is known.
ModuleKind module_kind(std::string_view path, uint64_t address = 0);
// The way back from marker_name().
std::optional<Marker> marker_named(std::string_view name);

class GivenStacks {
 public:
  GivenStacks(Profile& profile, SampleSink& sink) : profile_(profile), sink_(sink) {}

  Profile& profile() { return profile_; }
  uint64_t samples() const { return samples_; }

  ModuleId module(ModuleKind kind, std::string_view path) { return profile_.intern(Module{kind, std::string(path)}); }
  ThreadId thread(std::string_view name);
  EventId event(std::string_view name, std::string_view unit = "");
  // Too slow for every sample: readers remember the result.
  FrameId frame(const GivenFrame& given);

  // Delivers `sample` with `frames`, innermost first, as its stack. Throws FormatError if totals would overflow.
  void add(Sample sample, std::span<const FrameId> frames);
  // Call after the last sample.
  void finish();

 private:
  Profile& profile_;
  SampleSink& sink_;
  uint64_t samples_ = 0;
  uint64_t period_ = 0;
};

}  // namespace stipple
