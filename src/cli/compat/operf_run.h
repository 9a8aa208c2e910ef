// One run's place among operf's sessions.
//
// What always holds: no session changes before sampling has started, and none is set aside while a run records into it.
#pragma once

#include <filesystem>
#include <string>

#include "base/file.h"
#include "cli/compat/oprofile_session.h"

namespace stipple::compat {

class OperfRun {
 public:
  // Unless it is to `append`, or another run is under way, it will begin a new session in `directory`. Other runs
  // wait here until it has started or is gone.
  OperfRun(const std::string& directory, bool append, Separation separation);
  OperfRun(const OperfRun&) = delete;
  OperfRun& operator=(const OperfRun&) = delete;
  ~OperfRun();

  // Where it records.
  const std::string& path() const { return path_; }
  // Makes the current session the previous one, if this run begins a new one.
  void start() const;

 private:
  // Holds `number` until this goes. False if another run holds it too.
  bool claim(unsigned number) const;

  std::filesystem::path current_;
  Descriptor sessions_;
  bool begins_session_ = false;
  std::string path_;
};

}  // namespace stipple::compat
