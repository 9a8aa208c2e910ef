#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "model/sample.h"

namespace stipple::perf_export {

// Keeps samples, less their payloads, in a temporary file without a name.
class SampleSpool {
 public:
  SampleSpool();

  void add(const Sample& sample);
  void replay(const std::function<void(const Sample&)>& visit);

 private:
  struct Closer {
    void operator()(FILE* file) const { std::fclose(file); }
  };

  std::unique_ptr<FILE, Closer> file_;
};

}  // namespace stipple::perf_export
