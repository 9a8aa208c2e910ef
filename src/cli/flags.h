// Declares and parses one command's flags. It keeps CLI11, which is slow to compile, to one file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace stipple {

using Arguments = std::span<const std::string>;

// Thrown by Flags::parse once it has printed the help.
struct HelpShown {};

// `names` are as "-o,--output", and `value` stands for the value in the help. Every variable must outlive parse().
class Flags {
 public:
  using Handler = std::function<void(const std::string&)>;

  Flags(const std::string& command, const std::string& description, const std::string& examples);
  ~Flags();

  // The heading that the help puts over the flags that are declared from here on.
  void group(std::string heading) { group_ = std::move(heading); }

  void flag(const std::string& names, bool& variable, const std::string& help);
  // Calls `handler` each time that the option is given.
  void option(const std::string& names, const std::string& value, const Handler& handler, const std::string& help);
  void text(const std::string& names, const std::string& value, std::string& variable, const std::string& help);
  // A whole number above 0.
  void count(const std::string& names, const std::string& value, uint64_t& variable, const std::string& help);
  // Each use adds one entry.
  void each(const std::string& names, const std::string& value, std::vector<std::string>& variable,
            const std::string& help);
  // Each use adds entries that commas divide.
  void list(const std::string& names, const std::string& value, std::vector<std::string>& variable,
            const std::string& help);
  void positional(const std::string& name, std::string& variable, const std::string& help);
  // All from the first argument that is no flag, or from behind "--", exactly as given. `usage` stands for them in the
  // help.
  void command(std::vector<std::string>& variable, std::string usage = "[--] [COMMAND...]");

  // Throws UsageError if both were given. Each is one of a flag's names.
  void exclude(const std::string& name, const std::string& other);

  void parse(Arguments arguments);

 private:
  std::unique_ptr<CLI::App> app_;
  std::string group_ = "Options";
  std::vector<std::string>* command_ = nullptr;
  std::string command_usage_;
};

// A number that is not negative. `what` names it in the UsageError that anything else gets.
double parse_amount(std::string_view text, std::string_view what);
// Seconds, or a time with its unit as in dates.h, as nanoseconds. It may be 0.
uint64_t parse_seconds(std::string_view text, std::string_view what);

}  // namespace stipple
