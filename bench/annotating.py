"""How long the annotation of one function takes, beside perf's."""

import shutil
from statistics import median

from measure import STIPPLE, run
from results import Bench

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
    if not shutil.which("perf"):
        print("  skipped: it needs perf")
        return
    source, program, data, out = (bench.scratch / name for name in ("match.cpp", "match", "match.data", "annotated"))
    source.write_text(PROGRAM)
    run(["g++", "-O2", "-g", source, "-o", program])
    run(["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", 999, "-o", data, "--", program])
    run(["perf", "report", "-i", data, "--stdio", "--quiet", "--dsos", program.name, "--fields", "sample,symbol"], out)
    rows = [line.split(maxsplit=2) for line in out.read_text().splitlines() if line.strip()]
    hottest = max(rows, key=lambda row: int(row[0]))[2].strip()
    commands: dict[str, list[object]] = {
        "stipple": [STIPPLE, "annotate", "--all", "-n", 1, "--module", program.name, data],
        "perf": ["perf", "annotate", "--stdio", "--print-line", "-i", data, hottest],
    }
    seconds = {}
    for tool, command in commands.items():
        seconds[tool] = median(run(command, out).cpu for _ in range(bench.runs))
        bench.figure(f"lines printed, {tool}", len(out.read_bytes().splitlines()), "", least=50)
        bench.figure(f"CPU, {tool}", seconds[tool] * 1000, "ms")
    bench.figure("CPU, perf / stipple", seconds["perf"] / seconds["stipple"], "x", least=1)


PARTS = {"annotate": annotate}
