// Runs programs as a user would, in a directory of their own.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

namespace stipple::test {

struct Outcome {
  int status = 0;  // As a shell gives it.
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A temporary directory, removed with all that is in it.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  std::string path(std::string_view name = "") const;
  // Creates the file and its directories, and returns its path.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string read(std::string_view name) const;

  // Runs a bash script here, with `stipple` and the workloads first on PATH, and $SOURCE as the project's root.
  Outcome run(std::string_view script) const;
  // The same for a script that must succeed. Returns what it printed, and fails the test otherwise.
  std::string output(std::string_view script) const;
  bool has_program(std::string_view name) const;

 private:
  std::string root_;
};

// `text` as one word for the shell.
std::string shell_quoted(std::string_view text);

// The path of a file among the real recordings in ../shared/corpus, which are no part of the project.
std::string corpus_path(std::string_view name = "");
bool has_corpus();

}  // namespace stipple::test

#define SKIP_WITHOUT_CORPUS() \
  if (!::stipple::test::has_corpus()) GTEST_SKIP() << "the real recordings in ../shared/corpus are absent"
