#include "legacy/inputs.h"

#include <algorithm>

#include "base/error.h"

namespace stipple::test {

std::string number(uint64_t value, size_t size, std::endian order) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  if (order == std::endian::big) std::ranges::reverse(bytes);
  return bytes;
}

std::string link_code(const Sandbox& sandbox, const std::string& name, const std::string& flags) {
  sandbox.write("code.s", R"(
    .text
    .globl first, second
    .type first, %function
    .type second, %function
    first: .skip 0x100
    .size first, 0x100
    second: .skip 0x100
    .size second, 0x100
  )");
  std::string path = sandbox.write(name, "");
  sandbox.output(
      fmt::format("gcc -nostdlib code.s -o '{}' -Wl,-z,separate-code,-z,max-page-size=4096 {}", name, flags));
  return path;
}

std::string link_program(const Sandbox& sandbox, const std::string& name, const std::string& flags) {
  return link_code(sandbox, name, "-no-pie -Wl,-e,first,-Ttext-segment=0x400000 " + flags);
}

std::string link_library(const Sandbox& sandbox, const std::string& name) {
  return link_code(sandbox, name, "-shared -Wl,-e,second");
}

std::string read_error(const std::string& path, const ReadOptions& options) try {
  LoadedProfile::read(path, options);
  return "";
} catch (const Error& error) {
  return error.what();
}

}  // namespace stipple::test
