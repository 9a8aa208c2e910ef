"""How long the annotation of one function takes, beside perf's."""

from statistics import median

from measure import STIPPLE, run
from recorded_program import record_program
from results import Bench

NAME = "match"
PROGRAM = """
#include <regex>
int main(int, char** arguments) {
  const std::regex pattern("(a|b|/)*[0-9]+x");
  int found = 0;
  for (int i = 0; i < 100000; ++i) found += std::regex_search(arguments[0], pattern);
  return found < 0;
}
"""


def annotate(bench: Bench) -> None:
    bench.heading("source and assembly of the hottest function of a templated -O2 -g program, from one perf.data")
    if not (data := record_program(bench, NAME, PROGRAM, ["-F", 999])):
        return
    out = bench.scratch / "annotated"
    run(["perf", "report", "-i", data, "--stdio", "--quiet", "--dsos", NAME, "--fields", "sample,symbol"], out)
    rows = [line.split(maxsplit=2) for line in out.read_text().splitlines() if line.strip()]
    hottest = max(rows, key=lambda row: int(row[0]))[2].strip()
    commands: dict[str, list[object]] = {
        "stipple": [STIPPLE, "annotate", "--all", "-n", 1, "--module", NAME, data],
        "perf": ["perf", "annotate", "--stdio", "--print-line", "-i", data, hottest],
    }
    seconds = {}
    for tool, command in commands.items():
        seconds[tool] = median(run(command, out).cpu for _ in range(bench.runs))
        bench.figure(f"lines printed, {tool}", len(out.read_bytes().splitlines()), "", least=50)
        bench.figure(f"CPU, {tool}", seconds[tool] * 1000, "ms")
    bench.figure("CPU, perf / stipple", seconds["perf"] / seconds["stipple"], "x", least=1)


PARTS = {"annotate": annotate}
