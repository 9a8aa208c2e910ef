#include "cli/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/dates.h"
#include "cli/manual/page.h"

namespace stipple {
namespace {

// Adds the command to the usage line, where CLI11 knows of none, and leaves what excludes what to the error messages.
class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(const std::string& command_usage) : command_usage_(command_usage) {}

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = CLI::Formatter::make_usage(app, std::move(name));
    return command_usage_.empty() ? usage : usage.insert(usage.find_last_not_of('\n') + 1, " " + command_usage_);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() != 0 && option->get_expected_min() > 0 ? " " + option->get_type_name() : "";
  }

 private:
  const std::string& command_usage_;
};

// CLI11 puts two empty lines between groups.
std::string single_spaced(std::string help) {
  for (size_t at = 0; (at = help.find("\n\n\n", at)) != std::string::npos;) help.erase(at, 1);
  return help;
}

[[noreturn]] void refuse_flag(const std::string& word) { throw UsageError("there is no flag {}", word); }

ManualPage describe(const CLI::App& app, const std::string& command_usage) {
  const std::string footer = app.get_footer();
  ManualPage page{.name = app.get_name().substr(app.get_name().find(' ') + 1),
                  .description = app.get_description(),
                  .examples = footer.substr(footer.find('\n') + 1),
                  .command_usage = command_usage};
  for (const CLI::Option* option : app.get_options()) {
    // The help hides a flag without a group.
    if (option == app.get_help_ptr() || option->get_group().empty()) continue;
    ManualFlag flag{.help = option->get_description(), .group = option->get_group()};
    for (const std::string& name : option->get_snames()) flag.names.push_back(fmt::format("-{}", name));
    for (const std::string& name : option->get_lnames()) flag.names.push_back(fmt::format("--{}", name));
    if (option->get_expected_min() > 0) flag.value = flag.names.empty() ? option->get_name() : option->get_type_name();
    (flag.names.empty() ? page.positionals : page.flags).push_back(std::move(flag));
  }
  return page;
}

}  // namespace

Flags::Flags(const std::string& command, const std::string& description, const std::string& examples)
    : app_(std::make_unique<CLI::App>(description, "stipple " + command)) {
  app_->formatter(std::make_shared<HelpFormatter>(command_usage_));
  if (!examples.empty()) app_->footer("Examples:\n" + examples);
}

Flags::~Flags() = default;

void Flags::flag(const std::string& names, bool& variable, const std::string& help) {
  app_->add_flag(names, variable, help)->group(group_);
}

void Flags::option(const std::string& names, const std::string& value, const Handler& handler,
                   const std::string& help) {
  app_->add_option_function<std::string>(names, handler, help)->type_name(value)->trigger_on_parse()->group(group_);
}

void Flags::text(const std::string& names, const std::string& value, std::string& variable, const std::string& help) {
  const auto store = [&variable](const std::string& given) { variable = given; };
  option(names, value, store, help);
}

void Flags::count(const std::string& names, const std::string& value, uint64_t& variable, const std::string& help) {
  const auto store = [&variable, names](const std::string& given) {
    const int64_t number = parse_number<int64_t>(given).value_or(0);
    if (number <= 0) throw UsageError("{} takes a whole number above 0, not '{}'", split(names, ',').front(), given);
    variable = number;
  };
  option(names, value, store, help);
}

void Flags::each(const std::string& names, const std::string& value, std::vector<std::string>& variable,
                 const std::string& help) {
  // A name without a dash stands for all the arguments that are no flags.
  if (!names.starts_with('-')) {
    app_->add_option(names, variable, help)->type_name(value);
    return;
  }
  const auto store = [&variable](const std::string& given) { variable.push_back(given); };
  option(names, value, store, help);
}

void Flags::list(const std::string& names, const std::string& value, std::vector<std::string>& variable,
                 const std::string& help) {
  const auto store = [&variable, names](const std::string& given) {
    const auto parts = split(given, ',');
    if (parts.empty()) throw UsageError("{} needs a value", split(names, ',').front());
    variable.insert(variable.end(), parts.begin(), parts.end());
  };
  option(names, value + ",...", store, help);
}

void Flags::positional(const std::string& name, std::string& variable, const std::string& help) {
  app_->add_option(name, variable, help)->type_name("");
}

void Flags::command(std::vector<std::string>& variable, std::string usage) {
  command_ = &variable;
  command_usage_ = std::move(usage);
  app_->prefix_command();
}

void Flags::exclude(const std::string& name, const std::string& other) { app_->get_option(name)->excludes(other); }

void Flags::parse(Arguments arguments) {
  if (!arguments.empty() && arguments.back() == kDescribeArgument) throw describe(*app_, command_usage_);
  const auto divider = command_ != nullptr ? std::ranges::find(arguments, "--") : arguments.end();
  try {
    app_->parse(std::vector<std::string>(std::make_reverse_iterator(divider), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs(single_spaced(app_->help()).c_str(), stdout);
    throw HelpShown();
  } catch (const CLI::ExtrasError&) {
    std::vector<std::string> words = app_->remaining();
    std::erase(words, "--");
    const std::string word = words.empty() ? "--" : words.front();
    if (word.size() > 1 && word.starts_with('-')) refuse_flag(word);
    throw UsageError("'{}' is one argument too many", word);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view text = error.what();
    if (!text.ends_with(" missing")) throw UsageError("{}", text);
    throw UsageError("{} needs a value", text.substr(0, text.find(':')));
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  if (command_ == nullptr) return;
  *command_ = app_->remaining();
  if (!command_->empty() && command_->front().starts_with('-')) refuse_flag(command_->front());
  // A "--" behind the command's name is the command's own.
  if (divider != arguments.end())
    command_->insert(command_->end(), divider + (command_->empty() ? 1 : 0), arguments.end());
}

double parse_amount(std::string_view text, std::string_view what) {
  constexpr double kLargest = 1e9;
  double amount = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  const bool in_range = amount >= 0 && amount <= kLargest;
  if (error != std::errc() || end != text.data() + text.size() || !in_range) {
    throw UsageError("{} takes a number such as 2 or 0.5, not '{}'", what, text);
  }
  return amount;
}

uint64_t parse_seconds(std::string_view text, std::string_view what) {
  // Callers add it to the clock, and that must not overflow.
  constexpr uint64_t kLongest = 1'000'000'000 * kSecond;
  const uint64_t duration = duration_of(text).value_or(UINT64_MAX);
  if (duration > kLongest)
    throw UsageError("{} takes a number of seconds or a time, such as 0.5, 30s or 5m, not '{}'", what, text);
  return duration;
}

}  // namespace stipple
