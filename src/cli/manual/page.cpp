#include "cli/manual/page.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace stipple {
namespace {

bool is_plain_word(std::string_view word) {
  return !word.empty() && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
}

// The items of a help that is "One of a, b" or ends in "a, b or c", but for a remark in brackets.
std::vector<std::string_view> listed_in(std::string_view help) {
  std::vector<std::string_view> words = split(help.substr(0, help.find(" (")), ',');
  if (words.size() < 2) return {};
  const std::string_view last = words.back();
  if (const size_t at = last.find(" or "); at != std::string_view::npos) {
    words.back() = last.substr(0, at);
    words.push_back(last.substr(at + 4));
  } else if (!help.starts_with("One of ")) {
    return {};
  }
  std::ranges::transform(words, words.begin(), trim);
  // What leads up to the list may have commas of its own.
  while (words.size() > 3 && !is_plain_word(words[1])) words.erase(words.begin());
  words.front().remove_prefix(words.front().rfind(' ') + 1);
  return words;
}

ManualPage page_of(const Subcommand& command, std::vector<std::string> arguments) {
  arguments.emplace_back(kDescribeArgument);
  try {
    command.run(arguments);
  } catch (const ManualPage& page) {
    return page;
  }
  throw Error("{} does not describe its flags", command.name);
}

}  // namespace

std::vector<std::string> ManualFlag::choices() const {
  std::vector<std::string_view> words = split(value, '|');
  if (value.empty()) return {};
  if (!std::ranges::all_of(words, is_plain_word)) words = listed_in(help);
  if (!std::ranges::all_of(words, is_plain_word)) return {};
  // In an argument's help, a list behind other words says where it is looked for, and not what it is.
  if (names.empty() && !words.empty() && !help.starts_with(words.front())) return {};
  return {words.begin(), words.end()};
}

std::vector<ManualPage> all_manual_pages() {
  std::vector<const Subcommand*> commands(all_commands().begin(), all_commands().end());
  std::ranges::stable_sort(commands, {}, &Subcommand::group);
  std::vector<ManualPage> pages;
  for (const Subcommand* command : commands) {
    ManualPage page = page_of(*command, {});
    page.name = command->name;
    page.purpose = command->purpose;
    pages.push_back(page);
    if (page.positionals.empty()) continue;
    for (const std::string& word : page.positionals.front().choices()) {
      if (ManualPage below = page_of(*command, {word}); below.name != page.name) pages.push_back(std::move(below));
    }
  }
  return pages;
}

}  // namespace stipple
