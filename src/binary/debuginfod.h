// Files from the debuginfod servers that DEBUGINFOD_URLS names, through libdebuginfod and the cache that it keeps for
// all tools.
//
// What always holds: all requests together wait little longer than the time limit, after which only the cache answers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace stipple {

// Hears what is being waited for, often.
using Progress = std::function<void(std::string_view)>;

class Debuginfod {
 public:
  enum class Kind : uint8_t { kDebugFile, kExecutable };

  // Null if no server is named, or `time_limit` is 0.
  static std::unique_ptr<Debuginfod> create(uint64_t time_limit, Progress progress);
  ~Debuginfod();

  // Null unless a file with that build id can be had. `name` is for the user.
  std::unique_ptr<ElfFile> fetch(Kind kind, const std::string& build_id, std::string_view name);
  // Sentences on what failed, other than a server's answer that it has no such file.
  std::vector<std::string> notes() const;

 private:
  struct Client;

  Debuginfod(uint64_t time_limit, Progress progress);
  bool keep_waiting(long done, long size);

  uint64_t time_limit_;
  uint64_t time_left_;
  Progress progress_;
  std::unique_ptr<Client> client_;
  std::string failure_;
  std::set<std::string> unanswered_;
  std::set<std::pair<Kind, std::string>> absent_;
  // Of the request under way.
  std::string name_;
  uint64_t start_ = 0;
  bool cancelled_ = false;
};

}  // namespace stipple
