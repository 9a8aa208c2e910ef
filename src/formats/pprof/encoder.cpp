#include "formats/pprof/encoder.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "base/clock.h"
#include "formats/export_names.h"
#include "formats/pprof/gzip_output.h"
#include "formats/pprof/proto.h"

namespace stipple::pprof {
namespace {

using protozero::pbf_builder;

// Stipple keeps places in files, not addresses, so each file is given a range of this size to itself.
constexpr uint64_t kModuleSpan = uint64_t{1} << 36;

// Writes the samples, and each string, function and location as a sample first needs it.
class Encoder {
 public:
  Encoder(const Profile& profile, const ExportOptions& options, Output& output)
      : profile_(profile), options_(options), output_(output) {
    text("");
  }

  void write(std::span<const Row> rows, std::span<const EventId> events, uint64_t duration) {
    write_types(events);
    for (auto row = rows.begin(); row != rows.end();) {
      const Row& first = *row;
      values_.assign(2 * events.size(), 0);
      for (; row != rows.end() && row->thread == first.thread && row->stack == first.stack; ++row) {
        const size_t column = 2 * (std::ranges::lower_bound(events, row->event) - events.begin());
        values_[column] = row->weight.samples;
        values_[column + 1] = row->weight.period;
      }
      write_sample(first);
    }
    write_mappings();
    pbf_builder<ProfileField> message(buffer_);
    message.add_uint64(ProfileField::kTime, profile_.origin.start_date);
    message.add_uint64(ProfileField::kDuration, duration);
    for (const std::string& note : profile_.quality.notes()) message.add_uint64(ProfileField::kComment, text(note));
    flush();
    output_.finish();
  }

 private:
  // Strings have a buffer of their own, because they come up in the middle of other messages.
  uint64_t text(std::string_view string) {
    const auto [entry, is_new] = strings_.try_emplace(std::string(string), strings_.size());
    if (is_new) pbf_builder<ProfileField>(new_strings_).add_string(ProfileField::kString, entry->first);
    return entry->second;
  }

  void flush() {
    output_.write(buffer_ += new_strings_);
    buffer_.clear();
    new_strings_.clear();
  }

  void write_type(ProfileField field, std::string_view name, std::string_view unit) {
    pbf_builder<ProfileField> message(buffer_);
    pbf_builder<TypeField> type(message, field);
    type.add_uint64(TypeField::kName, text(name));
    type.add_uint64(TypeField::kUnit, text(unit.empty() ? kCountUnit : unit));
  }

  void write_types(std::span<const EventId> events) {
    for (const EventId id : events) {
      const Event& event = profile_[id];
      const std::string count = events.size() == 1 && event.name != "samples" ? "samples" : event.name + "_samples";
      write_type(ProfileField::kSampleType, count, kCountUnit);
      write_type(ProfileField::kSampleType, event.name, event.unit);
      if (id != events.front()) continue;
      write_type(ProfileField::kPeriodType, event.name, event.unit);
      pbf_builder<ProfileField> message(buffer_);
      if (event.is_time() && event.frequency != 0) message.add_uint64(ProfileField::kPeriod, kSecond / event.frequency);
      const bool by_samples = options_.weighting == ExportOptions::Weighting::kSamples;
      message.add_uint64(ProfileField::kDefaultSampleType, text(by_samples ? count : event.name));
    }
  }

  void write_sample(const Row& row) {
    ids_.clear();
    profile_.for_each_frame(row.stack, [&](FrameId frame) {
      const bool inlined = profile_.function_of(frame).inlined;
      if (options_.inlined_frames || !inlined) site_.push_back(frame);
      if (!inlined) ids_.push_back(take_location());
    });
    if (!site_.empty()) ids_.push_back(take_location());
    {
      pbf_builder<ProfileField> message(buffer_);
      pbf_builder<SampleField> sample(message, ProfileField::kSample);
      sample.add_packed_uint64(SampleField::kLocation, ids_.begin(), ids_.end());
      sample.add_packed_uint64(SampleField::kValue, values_.begin(), values_.end());
      const auto label = [&](std::string_view key, std::string_view value) {
        if (value.empty()) return;
        pbf_builder<LabelField> fields(sample, SampleField::kLabel);
        fields.add_uint64(LabelField::kKey, text(key));
        fields.add_uint64(LabelField::kText, text(value));
      };
      // As text, because pprof takes a label whose number is 0 for none.
      const Thread& thread = profile_[row.thread];
      if (thread.pid != kUnknownId) label(kProcessIdLabel, std::to_string(thread.pid));
      if (thread.tid != kUnknownId) label(kThreadIdLabel, std::to_string(thread.tid));
      label(kProcessLabel, thread.process_name);
      label(kThreadLabel, thread_label(thread));
    }
    if (buffer_.size() >= 64 << 10) flush();
  }

  // The location of the frames in site_, which is left empty.
  uint64_t take_location() {
    const auto [entry, is_new] = locations_.try_emplace(site_, locations_.size() + 1);
    if (is_new) {
      for (const FrameId frame : site_) write_function(profile_[frame].function);
      pbf_builder<ProfileField> message(buffer_);
      pbf_builder<LocationField> location(message, ProfileField::kLocation);
      location.add_uint64(LocationField::kId, entry->second);
      const ModuleId module = profile_.function_of(site_.back()).module;
      if (profile_[module].kind != ModuleKind::kMarker) {
        const uint64_t offset = profile_[site_.back()].offset.value;
        used_[index_of(module)] = true;
        location.add_uint64(LocationField::kMapping, index_of(module) + 1);
        if (offset != 0) location.add_uint64(LocationField::kAddress, offset + shift_of(module));
      }
      for (const FrameId frame : site_) {
        pbf_builder<LineField> line(location, LocationField::kLine);
        line.add_uint64(LineField::kFunction, index_of(profile_[frame].function) + 1);
        if (profile_[frame].line != 0) line.add_uint64(LineField::kLine, profile_[frame].line);
      }
    }
    site_.clear();
    return entry->second;
  }

  void write_function(FunctionId id) {
    if (written_[index_of(id)]) return;
    written_[index_of(id)] = true;
    pbf_builder<ProfileField> message(buffer_);
    pbf_builder<FunctionField> function(message, ProfileField::kFunction);
    function.add_uint64(FunctionField::kId, index_of(id) + 1);
    function.add_uint64(FunctionField::kName, text(profile_[id].name));
    function.add_uint64(FunctionField::kSource, text(profile_[id].source));
  }

  // The lowest and the highest offset of a module, and whether it has lines.
  struct Extent {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    bool has_lines = false;
  };

  std::vector<Extent> measure_modules() const {
    std::vector<Extent> extents(profile_.modules().size());
    for (const Frame& frame : profile_.frames()) {
      Extent& extent = extents[index_of(profile_[frame.function].module)];
      extent = {std::min(extent.low, frame.offset.value), std::max(extent.high, frame.offset.value),
                extent.has_lines || frame.line != 0};
    }
    return extents;
  }

  // Offsets that are run-time addresses already stay as they are.
  uint64_t shift_of(ModuleId module) const {
    const bool in_file = profile_[module].kind == ModuleKind::kUser && extents_[index_of(module)].high < kModuleSpan;
    return in_file ? (uint64_t{index_of(module)} + 1) * kModuleSpan : 0;
  }

  void write_mappings() {
    std::vector<ModuleId> modules;
    for (uint32_t i = 0; i < used_.size(); ++i) {
      if (used_[i]) modules.push_back(ModuleId{i});
    }
    // pprof takes the first mapping for the program.
    const auto program = std::ranges::find_if(modules, [&](ModuleId id) {
      const Module& module = profile_[id];
      return module.kind == ModuleKind::kUser && module.path.starts_with('/') &&
             module.name().find(".so") == std::string::npos;
    });
    if (program != modules.end()) std::iter_swap(modules.begin(), program);
    for (const ModuleId id : modules) {
      const Extent& extent = extents_[index_of(id)];
      const uint64_t shift = shift_of(id);
      const uint64_t offset = shift != 0 ? 0 : extent.low;
      pbf_builder<ProfileField> message(buffer_);
      pbf_builder<MappingField> mapping(message, ProfileField::kMapping);
      mapping.add_uint64(MappingField::kId, index_of(id) + 1);
      mapping.add_uint64(MappingField::kStart, shift + offset);
      mapping.add_uint64(MappingField::kLimit, shift + std::min(extent.high, UINT64_MAX - 1) + 1);
      mapping.add_uint64(MappingField::kOffset, offset);
      mapping.add_uint64(MappingField::kPath, text(profile_[id].path));
      mapping.add_uint64(MappingField::kBuildId, text(profile_[id].build_id));
      // This keeps pprof from naming the frames anew, from whatever is at that path by then.
      mapping.add_bool(MappingField::kHasFunctions, true);
      mapping.add_bool(MappingField::kHasFiles, extent.has_lines);
      mapping.add_bool(MappingField::kHasLines, extent.has_lines);
      mapping.add_bool(MappingField::kHasInlinedFrames, extent.has_lines && options_.inlined_frames);
    }
  }

  const Profile& profile_;
  const ExportOptions& options_;
  GzipOutput output_;
  std::string buffer_;
  std::string new_strings_;
  absl::flat_hash_map<std::string, uint64_t> strings_;
  absl::flat_hash_map<std::vector<FrameId>, uint64_t> locations_;
  std::vector<Extent> extents_ = measure_modules();
  std::vector<bool> used_ = std::vector<bool>(profile_.modules().size());
  std::vector<bool> written_ = std::vector<bool>(profile_.functions().size());
  std::vector<FrameId> site_;  // A frame and those inlined into it, innermost first.
  std::vector<uint64_t> ids_;
  std::vector<uint64_t> values_;
};

}  // namespace

void encode(const Profile& profile, const ExportOptions& options, std::span<const Row> rows,
            std::span<const EventId> events, uint64_t duration, Output& output) {
  Encoder(profile, options, output).write(rows, events, duration);
}

}  // namespace stipple::pprof
