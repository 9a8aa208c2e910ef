// Each parser as a function of any bytes, and some inputs of our own for it to start from.
//
// What always holds: a parser takes its input or throws an Error. Any other exception, a sanitizer's report, a hang
// and a large allocation are faults.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"

namespace stipple::test {

using Seeds = std::vector<std::string>;

struct FuzzTarget {
  std::string name;
  std::function<void(Bytes)> parse;
  std::function<Seeds()> seeds;  // It takes all of them.
};

std::vector<FuzzTarget> fuzz_targets();

// One for each reader in the catalog, under the reader's name.
std::vector<FuzzTarget> format_targets();
// Unwind tables, instructions and the names of generated code.
std::vector<FuzzTarget> code_targets();
// Events, D, and dumps of the hardware's records.
std::vector<FuzzTarget> syntax_targets();

// Throws if a reader has none.
Seeds format_seeds(std::string_view reader);
Seeds perf_data_seeds();

// For what must hold whatever the input is.
inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// An unnamed file that holds `contents`.
Descriptor file_in_memory(Bytes contents);

}  // namespace stipple::test
