#include "cli/probe/request.h"

#include <wordexp.h>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace stipple {
namespace {

constexpr uint64_t kLargestScript = 16 << 20;

std::vector<std::string> split_command(const std::string& text) {
  wordexp_t words{};
  if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
    throw UsageError("-c takes one command with its quotes closed; for pipes and the like, use -c \"sh -c '...'\"");
  }
  std::vector<std::string> command(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  if (command.empty()) throw UsageError("-c takes a command");
  return command;
}

}  // namespace

void ProbeRequest::add_text(const std::string& text) {
  scripts.push_back({scripts.empty() ? "-n" : fmt::format("-n (script {})", scripts.size() + 1), text});
  titles.push_back(fmt::format("description '{}'", text.substr(0, text.find_first_of("{/;\n"))));
}

void ProbeRequest::add_file(const std::string& path) {
  Input file = Input::open(path);
  if (file.size() > kLargestScript) {
    throw Error("{} is too large for a script: the limit is {}", file.name(), format_size(kLargestScript));
  }
  scripts.push_back({file.name(), std::string(as_text(file.read(file.size())))});
  titles.push_back(fmt::format("script '{}'", file.name()));
  script_paths.push_back(path);
}

void ProbeRequest::declare(Flags& flags) {
  const auto command = [this](const std::string& text) {
    if (!target.command.empty()) throw UsageError("-c can be given only once");
    target.command = split_command(text);
  };
  const auto process = [this](const std::string& text) {
    target.processes.push_back(parse_number<int32_t>(text).value_or(0));
    if (target.processes.back() <= 0) throw UsageError("-p takes a process id, not '{}'", text);
  };
  flags.option(
      "-n,--text", "SCRIPT", [this](const std::string& text) { add_text(text); }, "Clauses to run");
  flags.option(
      "-s,--script", "FILE", [this](const std::string& path) { add_file(path); }, "A file of clauses to run");
  flags.option("-c,--command", "COMMAND", command, "Run this, and watch it alone, with its children");
  flags.option("-p,--pid", "PID", process, "Watch this process alone, with its new children");
  flags.flag("-q,--quiet", options.quiet, "Print only what the script prints");
  flags.text("-o,--output", "FILE", output, "Append the output to this file");
  flags.option(
      "-x,--option", "NAME[=VALUE]", [this](const std::string& text) { options.set(text); }, "As #pragma D option");
  flags.flag("-l,--list", list, "List the probes, or those that the script names");
  flags.list("--runtimes", "NAME", runtimes, "As in 'record', set up node, java, python, dotnet, go, all or none");
}

}  // namespace stipple
