#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "cli/manual/page.h"

namespace stipple {
namespace {

constexpr std::string_view kHead = R"roff(.TH STIPPLE 1 "" "stipple )roff" STIPPLE_VERSION R"roff(" "User Commands"
.nh
.ad l
.SH NAME
stipple \- a sampling profiler
.SH SYNOPSIS
.B stipple
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Stipple shows where a program or a machine spends its time and its cache misses, with whole stacks, no rebuild and no root.
Each profile comes with a verdict on how far it can be trusted.
.PP
.RS 2
.nf
stipple record \-\- PROGRAM
stipple report
.fi
.RE
.PP
Results go to standard output, and everything else to standard error.
Each command takes
.BR \-\-help .
.SH COMMANDS
)roff";

constexpr std::string_view kTail = R"roff(.SH EXIT STATUS
0 on success, 1 for a failure, and 2 for a wrong call.
.PP
.BR record ", " stat ", " top ", " operf ", " ocount " and " pmcstat
pass on the status of a command that they run, unless they end it themselves.
.PP
.BR probe " and " dtrace
exit with the status that the script gives to
.BR exit (),
or else with 0, whatever their command's is.
.PP
.B diff \-\-fail\-above
exits with 3 for a regression.
.SH FILES
.TP
.I profile.stipple
The recording that is written and read when no other is named.
.TP
.I share/doc/stipple/
Under the installation's prefix: a page for each topic.
.SH SEE ALSO
.BR perf (1),
.BR perf_event_open (2)
)roff";

// One line of text, in which nothing is a request.
std::string roff(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    line += letter == '\\'   ? "\\e"
            : letter == '-'  ? "\\-"
            : letter == '\'' ? "\\(aq"
            : letter == '^'  ? "\\(ha"
            : letter == '~'  ? "\\(ti"
            : letter == '\n' ? " "
                             : std::string(1, letter);
  }
  return line;
}

std::string entry(const ManualFlag& flag) {
  std::string term =
      flag.names.empty() ? "" : fmt::format("\\fB{}\\fR", roff(fmt::to_string(fmt::join(flag.names, ", "))));
  if (!flag.value.empty()) term += fmt::format("{}\\fI{}\\fR", term.empty() ? "" : " ", roff(flag.value));
  return fmt::format(".TP\n{}\n{}\n", term, roff(flag.help));
}

std::string section(const ManualPage& page) {
  std::string usage = "stipple " + page.name + (page.flags.empty() ? "" : " [OPTIONS]");
  for (const ManualFlag& positional : page.positionals) usage += fmt::format(" [{}]", positional.value);
  if (!page.command_usage.empty()) usage += " " + page.command_usage;
  std::string text =
      fmt::format(".SH \"STIPPLE {}\"\n\\fB{}\\fR\n.PP\n{}\n", roff(page.name), roff(usage), roff(page.description));
  for (const ManualFlag& positional : page.positionals) text += entry(positional);
  std::string_view group;
  for (const ManualFlag& flag : page.flags) {
    if (std::exchange(group, flag.group) != flag.group) text += fmt::format(".SS {}\n", roff(flag.group));
    text += entry(flag);
  }
  if (page.examples.empty()) return text;
  text += ".SS Examples\n.nf\n";
  for (const std::string_view line : split(page.examples, '\n')) text += roff(trim(line)) + "\n";
  return text + ".fi\n";
}

}  // namespace

std::string man_page(const std::vector<ManualPage>& pages) {
  std::string text(kHead);
  for (const ManualPage& page : pages) {
    if (!page.purpose.empty()) text += fmt::format(".TP 13\n\\fB{}\\fR\n{}\n", roff(page.name), roff(page.purpose));
  }
  for (const ManualPage& page : pages) text += section(page);
  return text + std::string(kTail);
}

}  // namespace stipple
