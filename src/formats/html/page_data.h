// Encodes a profile for the viewer; web/profile.js reads the same fields in the same order. A page always carries the
// reader that matches it, so the encoding promises nothing between releases.
//
// What always holds: only rows that a sample refers to get in, so a page that was filtered names nothing else.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/function_match.h"
#include "base/bytes.h"
#include "formats/exporter.h"
#include "formats/html/access_columns.h"

namespace stipple::html {

class PageData final : public SampleSink {
 public:
  PageData(const Profile& profile, const ExportOptions& options) : profile_(profile), options_(options) {}

  void add(const Sample& sample) override;
  uint64_t samples() const { return samples_; }

  // The page numbers them from 1.
  std::span<const FrameId> frames() const { return frame_ids_; }

  struct Context {
    std::string_view file;
    uint64_t recorded = 0;                 // The samples before any filter, which the verdict is about.
    const FunctionMatch* match = nullptr;  // Only in a comparison,
    size_t side = 0;                       // where this is the profile's place.
    Bytes listings;                        // Source and assembly, as web/listing.js reads them; may be empty.
  };
  ByteWriter finish(const Context& context) const;

 private:
  // The rows of one of the profile's tables that the page needs, numbered from 1 in the order of their first use.
  struct Table {
    std::vector<uint32_t> numbers;
    uint32_t size = 0;
    ByteWriter rows;

    // 0 until it is given one.
    uint32_t& number_at(uint32_t index);
  };

  // Columns compress better than rows.
  struct Columns {
    uint64_t rows = 0;
    uint64_t last_time = 0;
    ByteWriter times, threads, stacks, counts, weights;
  };
  // A sample is a moment, and a wait is a stretch of time. Wall time has both.
  struct EventColumns {
    Columns samples, waits;

    bool empty() const { return samples.rows + waits.rows == 0; }
  };

  uint32_t number_of(ModuleId id);
  uint32_t number_of(FunctionId id);
  uint32_t number_of(FrameId id);
  uint32_t number_of(StackId id);
  uint32_t number_of(ThreadId id);
  void write_functions(const Context& context, ByteWriter& out) const;
  void write_events(ByteWriter& out) const;

  const Profile& profile_;
  ExportOptions options_;
  uint64_t samples_ = 0;
  Table modules_, functions_, frames_, stacks_, threads_;
  std::vector<FunctionId> function_ids_;
  std::vector<FrameId> frame_ids_;
  std::vector<EventColumns> events_;
  AccessColumns accesses_;
  std::vector<StackId> new_stacks_;
};

}  // namespace stipple::html
