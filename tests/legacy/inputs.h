// What the tests of the older formats make their inputs from.
#pragma once

#include <gmock/gmock.h>

#include <bit>
#include <string>

#include "support/profiles.h"
#include "support/sandbox.h"

namespace stipple::test {

// `value` in `size` bytes.
std::string number(uint64_t value, size_t size, std::endian order = std::endian::little);

// Links, with the given flags for gcc, code that is two functions of 0x100 bytes: `first`, then `second`.
// Returns the path of the file.
std::string link_code(const Sandbox& sandbox, const std::string& name, const std::string& flags);
// A program whose `first` is at the address 0x401000 and the file offset 0x1000.
std::string link_program(const Sandbox& sandbox, const std::string& name, const std::string& flags = "");
// A library whose `first` is at the address and the file offset 0x1000.
std::string link_library(const Sandbox& sandbox, const std::string& name);

// The text of the Error that reading gives; empty if it gives none.
std::string read_error(const std::string& path, const ReadOptions& options = {});

inline auto has_note(const std::string& text) { return testing::Contains(testing::HasSubstr(text)); }

}  // namespace stipple::test
