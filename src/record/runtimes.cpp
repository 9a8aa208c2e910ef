#include "record/runtimes.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "binary/go_table.h"
#include "binary/jit_log.h"

namespace stipple {
namespace {

struct Runtime {
  std::string_view key;
  std::string_view title;
  std::string_view programs;  // Without a version at their end.
  const char* variable = nullptr;
  std::string_view value;
};

constexpr auto kRuntimes = std::to_array<Runtime>({
    // Plain --perf-basic-prof would also leave a log in the working directory.
    {"node", "Node.js", "node nodejs npm npx yarn pnpm", "NODE_OPTIONS",
     "--perf-basic-prof-only-functions --interpreted-frames-native-stack"},
    {"java", "the JVM", "java mvn gradle", "JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer"},
    {"python", "Python 3.12 and later", "python pytest uv", "PYTHONPERFSUPPORT", "1"},
    {"dotnet", ".NET", "dotnet", "DOTNET_PerfMapEnabled", "1"},
    {"dotnet", ".NET", "dotnet", "DOTNET_PerfMapShowOptimizationTiers", "0"},
    {"go", "Go", "go"},
});

bool has(const std::vector<std::string>& keys, std::string_view key) { return std::ranges::count(keys, key) != 0; }

void add(std::vector<std::string>& keys, std::string_view key) {
  if (!has(keys, key)) keys.emplace_back(key);
}

void detect_in_text(std::string_view text, std::vector<std::string>& keys) {
  const auto in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  while (!text.empty()) {
    const size_t length = std::ranges::find_if_not(text, in_name) - text.begin();
    std::string_view word = file_name(text.substr(0, length));
    word = word.substr(0, word.find_last_not_of("0123456789.") + 1);
    for (const Runtime& runtime : kRuntimes) {
      for (std::string_view programs = runtime.programs; !programs.empty();) {
        if (take_word(programs) == word) add(keys, runtime.key);
      }
    }
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

void detect_in_file(const std::string& path, std::vector<std::string>& keys) {
  constexpr size_t kLongestLauncher = 32 << 10;
  const Descriptor file = open_regular_file(path);
  if (!file) return;
  if (as_text(read_part(file, 0, 2)) == "#!") {
    const std::vector<uint8_t> bytes = read_part(file, 0, kLongestLauncher);
    const std::string_view script = as_text(bytes);
    const std::string_view first_line = script.substr(0, script.find('\n'));
    const auto words = split(first_line, ' ');
    const bool is_shell = std::ranges::any_of(words, [](std::string_view word) { return word.ends_with("sh"); });
    for (const std::string_view line : split(is_shell ? script : first_line, '\n')) {
      if (line.starts_with("#!") || !trim(line).starts_with('#')) detect_in_text(line, keys);
    }
  } else if (const auto program = access(path.c_str(), X_OK) == 0 ? ElfFile::open(file) : nullptr) {
    if (is_go_binary(*program)) add(keys, "go");
    if (access((path + ".runtimeconfig.json").c_str(), F_OK) == 0) add(keys, "dotnet");
  }
}

std::string find_program(const std::string& name) {
  const char* directories = getenv("PATH");
  if (directories == nullptr || name.find('/') != std::string::npos) return name;
  for (const std::string_view directory : split(directories, ':')) {
    std::string path = fmt::format("{}/{}", directory, name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

// What the user has set stays: options go before theirs, and a switch is left alone.
void switch_on(const Runtime& runtime, Quality& quality) {
  const char* given = getenv(runtime.variable);
  const bool is_set = given != nullptr && *given != '\0';
  if (is_set && !runtime.value.starts_with('-')) return;
  setenv(runtime.variable, fmt::format("{}{}{}", runtime.value, is_set ? " " : "", is_set ? given : "").c_str(), 1);
  quality.note(fmt::format("For {}, the command got {}='{}'; '--runtimes none' refrains from that.", runtime.title,
                           runtime.variable, runtime.value));
}

}  // namespace

std::vector<std::string> detect_runtimes(const std::vector<std::string>& command) {
  // Wrappers such as env, timeout and sh have the real program among their first words.
  constexpr size_t kWordsToOpen = 8;
  std::vector<std::string> keys;
  for (size_t i = 0; i < command.size(); ++i) {
    detect_in_text(command[i], keys);
    if (i < kWordsToOpen) detect_in_file(i == 0 ? find_program(command[i]) : command[i], keys);
  }
  return keys;
}

void prepare_runtimes(std::vector<std::string> chosen, RecordOptions& options, Quality& quality) {
  for (const std::string& key : chosen) {
    if (key == "all" || (key == "none" && chosen.size() == 1)) continue;
    if (std::ranges::count(kRuntimes, key, &Runtime::key) != 0) continue;
    throw UsageError("--runtimes takes 'all', 'none' or some of node, java, python, dotnet and go, not '{}'", key);
  }
  if (chosen.empty()) {
    chosen = detect_runtimes(options.target.command);
    for (const auto* ids : {&options.target.processes, &options.target.threads}) {
      for (const int32_t id : *ids) detect_in_file(fmt::format("/proc/{}/exe", id), chosen);
    }
  }
  for (const Runtime& runtime : kRuntimes) {
    if (!has(chosen, runtime.key) && !has(chosen, "all")) continue;
    if (runtime.variable == nullptr) {
      options.frame_pointer_chains = true;
    } else if (!options.target.command.empty()) {
      switch_on(runtime, quality);
    }
  }
}

}  // namespace stipple
