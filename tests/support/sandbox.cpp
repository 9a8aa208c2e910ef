#include "support/sandbox.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/file.h"

namespace stipple::test {
namespace {

// `await CONDITION` runs until it holds, for at most two minutes. A script's `log` tells why it never did.
constexpr std::string_view kAwait =
    R"(await() { for _ in $(seq 2400); do if eval "$1"; then return; fi; sleep 0.05; done; cat log >&2; return 1; })";

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out.substr(0, 4000) << "\nerr: " << outcome.err;
}

Sandbox::Sandbox() : root_(std::filesystem::temp_directory_path() / "stipple-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw Error("cannot create {}: {}", root_, describe_errno());
  std::filesystem::create_directory(path());
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Sandbox::path(std::string_view name) const { return fmt::format("{}/work/{}", root_, name); }

std::string Sandbox::write(std::string_view name, std::string_view contents) const {
  const std::filesystem::path file = path(name);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string Sandbox::read(std::string_view name) const { return read_file(path(name)).value(); }

Outcome Sandbox::run(std::string_view script) const {
  std::ofstream(root_ + "/script") << fmt::format(
      "cd {0}/work; export SOURCE={1} PATH={2}:{2}/examples:$PATH XDG_CACHE_HOME={2}/test-cache; unset COLUMNS "
      "DEBUGINFOD_URLS\n{3}\n{4}\n",
      shell_quoted(root_), shell_quoted(STIPPLE_SOURCE_DIR), shell_quoted(STIPPLE_BINARY_DIR), kAwait, script);
  const int status =
      std::system(fmt::format("bash {0}/script </dev/null >{0}/out 2>{0}/err", shell_quoted(root_)).c_str());
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(root_ + "/out").value(),
          read_file(root_ + "/err").value()};
}

std::string Sandbox::output(std::string_view script) const {
  const Outcome outcome = run(fmt::format("set -eo pipefail\n{}", script));
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome;
  return outcome.out;
}

bool Sandbox::has_program(std::string_view name) const { return run(fmt::format("command -v {}", name)).status == 0; }

std::string shell_quoted(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string corpus_path(std::string_view name) {
  return fmt::format("{}/../shared/corpus/{}", STIPPLE_SOURCE_DIR, name);
}

bool has_corpus() { return std::filesystem::exists(corpus_path("MANIFEST.tsv")); }

}  // namespace stipple::test
