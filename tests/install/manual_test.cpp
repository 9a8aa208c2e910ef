#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "cli/command.h"
#include "support/sandbox.h"

namespace stipple::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

TEST(Manual, ThePageHasEveryFlagOfEveryCommand) {
  const Sandbox sandbox;
  const Outcome page = sandbox.run("stipple manual | groff -man -Tascii -ww -rLL=400n -P-cbou");
  ASSERT_EQ(page.status, 0) << page;
  EXPECT_EQ(page.err, "");
  std::vector<std::string> names{"decode ibs"};
  for (const Subcommand* command : all_commands()) names.emplace_back(command->name);
  for (const std::string& name : names) {
    const size_t start = page.out.find(fmt::format("\nSTIPPLE {}\n", name));
    ASSERT_NE(start, std::string::npos) << name;
    const std::string section = page.out.substr(start, page.out.find("\nSTIPPLE ", start + 1) - start);
    const std::string flags =
        sandbox.output(fmt::format("stipple {} --help | awk '/^  -/ && !/--help/ {{ print $1 }}'", name));
    for (const std::string_view line : split(flags, '\n')) {
      for (const std::string_view flag : split(line, ',')) EXPECT_THAT(section, HasSubstr(std::string(flag))) << name;
    }
  }
}

TEST(Manual, ThePageHasTheStatusesOfProbeAndDiff) {
  const std::string text =
      Sandbox().output("stipple manual | groff -man -Tascii -rLL=400n -P-cbou | sed -n '/^EXIT STATUS/,/^FILES/p'");
  EXPECT_THAT(text, HasSubstr("probe and dtrace exit with the status that the script gives to exit()"));
  EXPECT_THAT(text, HasSubstr("diff --fail-above exits with 3"));
}

// Each asks a real shell what it offers at the end of the line in $LINE.
struct Shell {
  const char* name;
  const char* script;
};

constexpr Shell kBash{"bash", R"sh(
  source <(stipple manual --for bash)
  read -ra COMP_WORDS <<<"${LINE//=/ = }"
  [[ $LINE != *' ' ]] || COMP_WORDS+=('')
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  _stipple || true
  printf '%s\n' "${COMPREPLY[@]}" | sort -u)sh"};

constexpr Shell kFish{"fish", R"sh(
  HOME=$PWD/.. fish --no-config -c 'stipple manual --for fish | source; complete -C "$LINE"' | cut -f1)sh"};

// zsh completes only on a terminal. What is offered goes through compadd.
constexpr Shell kZsh{"zsh", R"sh(
  mkdir -p ../zsh; stipple manual --for zsh > ../zsh/_stipple; : > ../zsh/offered
  cat > ../zsh/setup <<'END'
    fpath=($PWD/../zsh $fpath); autoload compinit; compinit -u -D
    compadd() {
      local -a found
      if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then builtin compadd -A found "$@"; print -rl -- $found >> ../zsh/offered; fi
      builtin compadd "$@"
    }
    finish() { exit }; comppostfuncs=(finish)
END
  timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi; zpty -w shell "source ../zsh/setup; echo READ\${:-Y}"
    zpty -r shell seen "*READY*"; zpty -wn shell "$LINE$(printf "\t")"; zpty -r shell > /dev/null; true'
  sort -u ../zsh/offered)sh"};

class Completions : public ::testing::TestWithParam<Shell> {
 protected:
  std::vector<std::string> offered(std::string_view line) const {
    const std::string text = sandbox.output(fmt::format("export LINE={}\n{}", shell_quoted(line), GetParam().script));
    const auto words = split(text, '\n');
    return {words.begin(), words.end()};
  }

  Sandbox sandbox;
};

std::string name_of(const ::testing::TestParamInfo<Shell>& shell) { return shell.param.name; }
INSTANTIATE_TEST_SUITE_P(Each, Completions, ::testing::Values(kBash, kFish, kZsh), name_of);

TEST_P(Completions, OfferCommandsFlagsValuesAndFiles) {
  if (!sandbox.has_program(GetParam().name)) GTEST_SKIP() << "this shell is not installed";
  sandbox.write("run one.stipple", "");
  EXPECT_THAT(offered("stipple re"), IsSupersetOf({"record", "report"}));
  EXPECT_THAT(offered("stipple record --wal"), ElementsAre("--wall"));
  EXPECT_THAT(offered("stipple export --to sp"), ElementsAre("speedscope"));
  EXPECT_THAT(offered("stipple report --by "), IsSupersetOf({"function", "thread"}));
  EXPECT_THAT(offered("stipple decode cpumf --coun"), ElementsAre("--counters"));
  EXPECT_THAT(offered("stipple report ru"), Contains(::testing::EndsWith("one.stipple")));
}

// Shells differ in whether what they offer repeats the start of the word.
TEST_P(Completions, OfferOneWordInEveryPlace) {
  if (!sandbox.has_program(GetParam().name)) GTEST_SKIP() << "this shell is not installed";
  sandbox.write("another.stipple", "");
  sandbox.write("whoa-folder/file", "");
  sandbox.write("whoa-file", "");
  for (const auto& [line, word] : {std::pair{"help rep", "report"},
                                   {"counterfs whoa", "whoa-folder/?"},
                                   {"record -- whoam", "whoami"},
                                   {"counterfs mount -- whoam", "whoami"},
                                   {"record --output=an", "another.stipple"},
                                   {"export --to=fi", "firefox"},
                                   {"report --by thread,mo", "module"},
                                   {"mem --by=page,sn", "snoop"},
                                   {"record --runtimes nod", "node"},
                                   {"top --runtimes nod", "node"},
                                   {"counterfs --cpu-type t", "timer"},
                                   {"opreport --sort sa", "sample"},
                                   {"opreport --merge li", "lib"},
                                   {"opreport --demangle nor", "normal"}}) {
    EXPECT_THAT(offered(fmt::format("stipple {}", line)),
                ElementsAre(::testing::MatchesRegex(fmt::format("(.*[=,])?{}", word))))
        << line;
  }
  EXPECT_THAT(offered("stipple list descr"), ElementsAre());
}

}  // namespace
}  // namespace stipple::test
