#pragma once

#include <memory>
#include <string_view>

#include "base/output.h"

struct z_stream_s;

namespace stipple {

// Compresses what is written to it into an Output.
class GzipOutput {
 public:
  explicit GzipOutput(Output& output);
  ~GzipOutput();

  void write(std::string_view text) { compress(text, false); }
  void finish() { compress("", true); }

 private:
  void compress(std::string_view text, bool last);

  Output& output_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace stipple
