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
  // "a|b" as the value, or a help that is "a, b or c" or ends in a list behind "One of " or "for each ".
  std::vector<std::string_view> words = split(value, '|');
  if (words.size() < 2) {
    std::string_view list = help;
    for (const std::string_view lead : {"One of ", "for each "}) {
      if (const size_t at = list.find(lead); at != std::string_view::npos) list.remove_prefix(at + lead.size());
    }
    words = split(list.substr(0, list.find(" (")), ',');
    if (const size_t at = words.empty() ? std::string_view::npos : words.back().find(" or ");
        at != std::string_view::npos) {
      words.push_back(words.back().substr(at + 4));
      words[words.size() - 2] = words[words.size() - 2].substr(0, at);
    }
    std::ranges::transform(words, words.begin(), trim);
  }
  if (value.empty() || words.size() < 2 || !std::ranges::all_of(words, is_plain_word)) return {};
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
