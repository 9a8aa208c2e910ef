// What a command says about itself in its help, as data. The manual page and the completions are made of these, so they
// cannot differ from the flags that the command takes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stipple {

struct ManualFlag {
  std::vector<std::string> names;  // With their dashes. None for a positional argument.
  std::string value;               // What stands for its value; empty if it takes none.
  std::string help;
  std::string group;

  // The words that its value is one of, where its help or its value lists them.
  std::vector<std::string> choices() const;
  bool takes_file() const { return value.starts_with("FILE") || value == "OLD" || value == "NEW" || value == "PATH"; }
  bool takes_directory() const { return value.starts_with("DIR") || value == "FOLDER"; }
};

struct ManualPage {
  std::string name;  // As "record" or "decode ibs".
  std::string description;
  std::string examples;
  std::vector<ManualFlag> flags;
  std::vector<ManualFlag> positionals;
  std::string command_usage;  // What stands for the words behind the flags, if it takes any.
  std::string purpose;        // Empty below another command.

  bool takes_command() const { return command_usage.ends_with("COMMAND...]"); }
};

// Given this argument, which no command line can hold, Flags::parse throws its ManualPage.
constexpr std::string_view kDescribeArgument{"-\0describe", 10};

// Of every command, in the order of the help, each followed by those below it.
std::vector<ManualPage> all_manual_pages();

std::string man_page(const std::vector<ManualPage>& pages);
std::string bash_completions(const std::vector<ManualPage>& pages);
std::string zsh_completions(const std::vector<ManualPage>& pages);
std::string fish_completions(const std::vector<ManualPage>& pages);

}  // namespace stipple
