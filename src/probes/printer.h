// Values and aggregations as text, in the shapes that dtrace gives them.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "probes/aggregation.h"
#include "probes/code_view.h"
#include "probes/print_format.h"
#include "probes/storage.h"

namespace stipple::probes {

class Printer {
 public:
  Printer(const Options& options, const Strings& strings, CodeView& code, std::string& out)
      : options_(options), strings_(strings), code_(code), out_(out) {}

  void write(std::string_view text) { out_ += text; }
  void trace(int64_t value, Type type);
  void convert(const Conversion& conversion, int64_t value, Type type);
  // Several aggregations are joined by key. `format` is null for the default.
  void print(std::span<const Aggregation* const> aggregations, const PrintFormat* format);

  // By rising value and then by key, or by key alone.
  std::vector<Key> sorted_keys(std::span<const Aggregation* const> aggregations, bool by_key) const;

 private:
  std::strong_ordering compare(int64_t left, int64_t right, Type type) const;
  void write_column(int64_t value, Type type, size_t string_width);
  void write_stack(int64_t value, size_t indent);
  void write_cell(const Aggregation& aggregation, const Key& key, const Conversion* conversion);

  const Options& options_;
  const Strings& strings_;
  CodeView& code_;
  std::string& out_;
};

}  // namespace stipple::probes
