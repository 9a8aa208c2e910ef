// What a file says about its recording: in features behind the data or, in a pipe, in records ahead of it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "formats/perf_data/embedded_symbols.h"

namespace stipple::perf_data {

struct Description {
  // Each throws FormatError. Features that tell nothing of use are passed over.
  void read_feature(uint64_t number, ByteReader body);
  // Takes one whole record from the front of `records`.
  void read_build_id(ByteReader& records);
  void read_event_type(ByteReader entry);
  void read_event_update(ByteReader body);
  void read_tracing_data(Bytes data);
  static bool is_of_use(uint64_t feature);

  std::string_view fact(const std::string& key) const;

  std::map<std::string, std::string> facts;  // As Origin::facts.
  std::string cpuid;
  std::optional<std::pair<uint64_t, uint64_t>> clock;  // One moment, as a date and on the samples' clock.
  uint64_t longest_branch_stack = 0;
  bool is_directory = false;

  std::map<uint32_t, std::string> pmu_names;  // By an attribute's type.
  // Events' names, the surest source first.
  std::map<uint64_t, std::string> names_by_id;
  std::vector<std::string> names_in_order;
  std::map<uint64_t, std::string> tracepoint_names;  // By an attribute's config.

  std::unordered_map<std::string, std::vector<uint8_t>> build_ids;  // By path; empty if there are several.
  EmbeddedSymbols symbols;
};

}  // namespace stipple::perf_data
