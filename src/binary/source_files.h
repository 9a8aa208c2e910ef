#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/function_code.h"

namespace stipple {

// Finds source files, and judges whether they are still what was compiled.
class SourceFiles {
 public:
  // What is known of a file as it was compiled.
  struct Evidence {
    std::string checksum;    // MD5; empty if unknown.
    uint64_t built = 0;      // As FunctionCode::built.
    uint32_t last_line = 0;  // It had at least so many.
  };

  // `directories` are searched for files that have moved or changed. Throws if one cannot be read.
  // `old_directories` are what they stand for in the compiled paths, where the user has said so.
  SourceFiles(std::vector<std::string> directories, std::vector<std::string> old_directories, std::string sysroot);

  // The first candidate that is unchanged, or else the first of those that are least in doubt.
  SourceText read(const std::string& path, const Evidence& evidence);

 private:
  std::vector<std::string> moved_to(const std::string& path);

  std::vector<std::string> directories_;
  std::vector<std::string> old_directories_;
  std::string sysroot_;
  std::optional<std::multimap<std::string, std::string>> by_name_;  // All that is below `directories_`.
};

}  // namespace stipple
