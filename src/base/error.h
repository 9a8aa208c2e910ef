// Stipple reports every failure by throwing an Error. Its text is for the user: it names the cause and, where there
// is one, the remedy.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace stipple {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The command line is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Bytes do not follow their format.
class FormatError : public Error {
 public:
  using Error::Error;
};

inline std::string describe_errno(int number = errno) { return std::generic_category().message(number); }

}  // namespace stipple
