// The formats of printf() and printa().
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "probes/expression.h"

namespace stipple::probes {

struct Conversion {
  static constexpr int kAbsent = -1;
  static constexpr int kFromArgument = -2;
  static constexpr int kWidest = 4096;

  std::string before;  // The text between the last conversion and this one.
  std::string flags;
  int width = kAbsent;
  int precision = kAbsent;
  uint8_t size = 0;  // In bytes, if h or hh narrows the integer.
  char letter = 'd';
  bool takes_aggregation = false;

  bool accepts(Type::Kind kind) const;
  bool is_left_aligned() const { return flags.find('-') != std::string::npos; }
  // For the letters that C has for integers.
  void append_integer(std::string& out, int64_t value, Type type) const;
  // Cuts `text` to the precision and pads it to the width.
  void append_text(std::string& out, std::string_view text) const;
};

struct PrintFormat {
  std::vector<Conversion> conversions;
  std::string ending;
};

PrintFormat parse_format(std::string_view text, const Position& position);

}  // namespace stipple::probes
