#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "base/output.h"

namespace stipple::firefox {

// Writes a JSON member that holds `rows` as an object of equally long arrays.
template <class Rows>
class Columns {
 public:
  Columns(Output& output, std::string_view name, const Rows& rows) : output_(output), rows_(rows) {
    output.print(R"("{}":{{)", name);
  }

  // `cell` gives a row's value as a number, or as JSON text.
  template <class Cell>
  Columns& add(std::string_view name, Cell cell) {
    output_.print(R"("{}":[)", name);
    const char* separator = "";
    for (const auto& row : rows_) output_.print("{}{}", std::exchange(separator, ","), cell(row));
    output_.write("],");
    return *this;
  }

  // The same for numbers, where a negative one stands for null.
  template <class Cell>
  Columns& add_optional(std::string_view name, Cell cell) {
    return add(name, [&](const auto& row) { return cell(row) < 0 ? "null" : fmt::to_string(cell(row)); });
  }

  Columns& fill(std::string_view name, std::string_view value) {
    return add(name, [&](const auto& /*row*/) { return value; });
  }

  void end() { output_.print(R"("length":{}}},)", rows_.size()); }

 private:
  Output& output_;
  const Rows& rows_;
};

}  // namespace stipple::firefox
