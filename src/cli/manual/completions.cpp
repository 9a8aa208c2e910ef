#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cli/manual/page.h"

namespace stipple {
namespace {

std::string joined(const std::vector<std::string>& words, std::string_view between = " ") {
  return fmt::to_string(fmt::join(words, between));
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string zsh_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string fish_word(std::string_view text) { return "'" + with_backslashes(text, "\\'") + "'"; }

// How one shell completes each kind of value.
struct Actions {
  std::string_view choices;  // A format.
  std::string_view list;     // The same for several, with commas between them.
  std::string_view file;
  std::string_view directory;
  std::string_view other;

  std::string of(const ManualFlag& flag) const {
    if (const auto words = flag.choices(); !words.empty()) {
      return fmt::format(fmt::runtime(flag.value.ends_with(",...") ? list : choices), joined(words));
    }
    return std::string(flag.takes_file() ? file : flag.takes_directory() ? directory : other);
  }
  // For words that are no flags.
  std::string of(const ManualPage& page) const {
    if (page.positionals.empty()) return std::string(page.command_usage.empty() ? other : file);
    return std::ranges::any_of(page.positionals, &ManualFlag::takes_file) ? std::string(file)
                                                                          : of(page.positionals.front());
  }
};

// Those below a command first, so that the longest name matches.
std::vector<ManualPage> longest_first(std::vector<ManualPage> pages) {
  std::ranges::stable_partition(pages, &std::string::empty, &ManualPage::purpose);
  return pages;
}

}  // namespace

std::string bash_completions(const std::vector<ManualPage>& pages) {
  constexpr Actions kActions{"-W '{}'", R"(-P "$listed" -W '{}')", "-f", "-d", "-W ''"};
  std::string commands;
  std::string cases;
  for (const ManualPage& page : longest_first(pages)) {
    if (!page.purpose.empty()) commands += " " + page.name;
    std::string names;
    cases += fmt::format("    '{} '*)\n      rest=({})\n      case $previous in\n", page.name, kActions.of(page));
    for (const ManualFlag& flag : page.flags) {
      names += " " + joined(flag.names);
      if (!flag.value.empty())
        cases += fmt::format("        {}) value=({}) ;;\n", joined(flag.names, "|"), kActions.of(flag));
    }
    cases += fmt::format("      esac\n      flags='--help{}' runs={:d} ;;\n", names, page.takes_command());
  }
  return fmt::format(R"sh(# Made by 'stipple manual --for bash'.
_stipple() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  # The shell makes three words of --flag=value.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  local listed=${{current%"${{current##*,}}"}}
  local before="${{COMP_WORDS[*]:1:COMP_CWORD-1}} " flags runs=0 value=() rest=(-W '')
  case $before in
    ' ' | 'help ') rest=(-W 'help{}') flags='--help --version' ;;
{}  esac
  if [[ $runs == 1 && $before == *' -- '* ]]; then
    [[ $previous == -- && $current != */* ]] && value=(-c) || value=(-f)
  elif ((${{#value[@]}} == 0)); then
    [[ $current == -* ]] && value=(-W "$flags") || value=("${{rest[@]}}")
  fi
  [[ ${{value[0]}} != -[fd] ]] || compopt -o filenames 2>/dev/null
  [[ ${{value[0]}} != -P ]] || current=${{current##*,}}
  mapfile -t COMPREPLY < <(compgen "${{value[@]}}" -- "$current")
}}
complete -F _stipple stipple
)sh",
                     commands, cases);
}

std::string zsh_completions(const std::vector<ManualPage>& pages) {
  constexpr Actions kActions{"({})", "_sequence compadd - {}", "_files", "_files -/", " "};
  std::string commands;
  std::string cases;
  for (const ManualPage& page : longest_first(pages)) {
    if (!page.purpose.empty()) commands += fmt::format("\n      {}", zsh_word(page.name + ":" + page.purpose));
    const size_t depth = split(page.name, ' ').size();
    cases += fmt::format("  '{0} '*)\n    shift {1} words\n    (( CURRENT -= {1} ))\n    _arguments -S --help",
                         page.name, depth);
    for (const ManualFlag& flag : page.flags) {
      const std::string value =
          flag.value.empty() ? "" : fmt::format(":{}:{}", with_backslashes(flag.value, ":"), kActions.of(flag));
      for (const std::string& name : flag.names) {
        // These let the value also stand in the flag's own word.
        const char* joint = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
        cases += " \\\n      " +
                 zsh_word(fmt::format("*{}{}[{}]{}", name, joint, with_backslashes(flag.help, "\\[]"), value));
      }
    }
    if (page.takes_command() && !page.positionals.empty()) cases += " " + zsh_word(":argument:" + kActions.of(page));
    const std::string rest = page.takes_command() ? "*:::command:_normal" : "*:argument:" + kActions.of(page);
    cases += fmt::format(" \\\n      {} ;;\n", zsh_word(rest));
  }
  return fmt::format(R"sh(#compdef stipple
# Made by 'stipple manual --for zsh'.
case "${{words[2,CURRENT-1]}} " in
  ' ' | 'help ')
    local -a subcommands=({})
    _describe command subcommands ;;
{}esac
)sh",
                     commands, cases);
}

std::string fish_completions(const std::vector<ManualPage>& pages) {
  constexpr Actions kActions{"-f -a '{}'", "-f -a '(__stipple_list {})'", "-F", "-f -a '(__fish_complete_directories)'",
                             "-f"};
  std::string text = R"sh(# Made by 'stipple manual --for fish'.
function __stipple_in
    set -l words (commandline -opc)
    string match -q -- "$argv *" "$words[2..-1] "
end
function __stipple_wants_name
    set -l words (commandline -opc)
    contains -- "$words[2..-1]" '' help
end
function __stipple_list
    set -l listed (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r -- '[^,]*$' '')
    printf '%s\n' "$listed"$argv
end
function __stipple_command
    set -l words (commandline -opc)
    set -l divider (contains -i -- -- $words); or return
    set -e words[1..$divider]
    set words (string escape -- $words) (commandline -ct)
    complete -C "$words"
end
complete -c stipple -n __stipple_wants_name -f
complete -c stipple -l help -d 'Print the help'
)sh";
  for (const ManualPage& page : pages) {
    if (!page.purpose.empty()) {
      text +=
          fmt::format("complete -c stipple -n __stipple_wants_name -a {} -d {}\n", page.name, fish_word(page.purpose));
    }
    const std::string start = fmt::format("complete -c stipple -n '__stipple_in {}'", page.name);
    text += fmt::format("{} {}\n", start, kActions.of(page));
    if (page.takes_command()) text += start + " -a '(__stipple_command)'\n";
    for (const ManualFlag& flag : page.flags) {
      text += start;
      for (const std::string& name : flag.names) {
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (!flag.value.empty()) text += " -r " + kActions.of(flag);
      text += fmt::format(" -d {}\n", fish_word(flag.help));
    }
  }
  return text;
}

}  // namespace stipple
