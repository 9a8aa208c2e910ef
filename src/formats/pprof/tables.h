#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "formats/pprof/messages.h"
#include "formats/table_limit.h"

namespace stipple::pprof {

// All of a profile but its samples. They may come before what they refer to, so a first pass collects this.
struct Tables {
  // Reads up to the end of `input`, or to the first damage.
  Tables(Input& input, TableLimit& limit);

  // Empty for an index that the table lacks.
  std::string_view text(uint64_t index) const { return index < strings.size() ? strings[index] : std::string_view(); }

  std::vector<std::string> strings;
  std::vector<Numbers<TypeField>> sample_types;
  absl::flat_hash_map<uint64_t, Numbers<MappingField>> mappings;
  absl::flat_hash_map<uint64_t, Numbers<FunctionField>> functions;
  absl::flat_hash_map<uint64_t, LocationMessage> locations;
  Numbers<TypeField> period_type;
  uint64_t period = 0;
  uint64_t default_sample_type = 0;
  uint64_t time = 0;
  uint64_t duration = 0;

  uint64_t end = 0;  // Where the sound part of the file ends.
  std::optional<std::string> damage;

 private:
  void add(const Field& field, SampleMessage& scratch, TableLimit& limit);
};

}  // namespace stipple::pprof
