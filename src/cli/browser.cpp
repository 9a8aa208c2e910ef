#include "cli/browser.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.h"

namespace stipple {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

}  // namespace

bool has_browser() { return is_set("BROWSER") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"); }

void open_in_browser(const std::string& path) {
  // $BROWSER may have arguments. A browser outlives this command, so it gets neither our streams nor our terminal.
  std::array<std::string, 5> words{"sh", "-c", R"(exec ${BROWSER:-xdg-open} "$1" </dev/null >/dev/null 2>&1)", "sh",
                                   path};
  std::array<char*, words.size() + 1> arguments{};
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const int failure = posix_spawn(&child, "/bin/sh", nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw Error("cannot start a browser: {}; open {} yourself", describe_errno(failure), path);

  // One that is still running after a second has become the browser.
  int status = 0;
  for (int waits = 0; waits < 100 && waitpid(child, &status, WNOHANG) == 0; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (status != 0) {
    throw Error("{} could not open the page; open {} yourself, or name a browser in BROWSER",
                is_set("BROWSER") ? std::getenv("BROWSER") : "xdg-open", path);
  }
}

}  // namespace stipple
