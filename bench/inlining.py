"""How long a report with inlined frames takes, beside perf's."""

import json
from statistics import median

from measure import STIPPLE, run
from recorded_program import record_program
from results import Bench

# perf's time grows with the size of the program and the number of distinct addresses. This keeps it within a minute.
RATE = 9999
PROGRAM = """
#include <algorithm>
#include <ctime>
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <utility>
constexpr int kInstances = 32, kSeconds = 2;
template <int N> struct Key { std::string text; auto operator<=>(const Key&) const = default; };
template <int N> long shuffle(long seed) {
  std::map<Key<N>, std::vector<std::pair<Key<N>, long>>> groups;
  for (long i = 0; i < 200; ++i) {
    const Key<N> key{std::to_string((seed = seed * 48271 % 2147483647) % 20)};
    groups[key].emplace_back(key, seed);
  }
  for (auto& [key, rows] : groups) std::ranges::sort(rows);
  static const std::regex pattern("(1|2)*[0-9]+");
  return seed + std::regex_search(groups.begin()->first.text, pattern);
}
int main() {
  long seed = 1;
  while (std::clock() < kSeconds * CLOCKS_PER_SEC) {
    [&]<int... N>(std::integer_sequence<int, N...>) { ((seed = shuffle<N>(seed)), ...); }(
        std::make_integer_sequence<int, kInstances>());
  }
}
"""


def inlines(bench: Bench) -> None:
    bench.heading("a report with inlined frames of a heavily templated -O2 -g program, from one perf.data")
    if not (data := record_program(bench, "maps", PROGRAM, ["-F", RATE, "--call-graph", "dwarf"])):
        return
    out = bench.scratch / "report"
    ours = [run([STIPPLE, "report", "--top-down", "--json", data], out) for _ in range(bench.runs)]
    report = json.loads(out.read_text())
    bench.figure("samples", report["samples"], "")
    bench.figure("inlined rows, stipple", sum("inlined" in row for row in report["events"][0]["rows"]), "", least=100)
    wall = median(usage.wall for usage in ours)
    bench.figure("time, stipple", wall, "s")
    if "perf" not in bench.peers:
        return
    ids = bench.scratch / "build-ids"
    theirs = run(["perf", "--buildid-dir", ids, "report", "--stdio", "--inline", "-i", data], out)
    bench.figure("inlined rows, perf", out.read_text(errors="replace").count("(inlined)"), "")
    bench.figure("time, perf (one run)", theirs.wall, "s")
    bench.figure("time, perf / stipple", theirs.wall / wall, "x", least=30)


PARTS = {"inlines": inlines}
