"""How often `diff` calls a change real between repeated runs of an unchanged job."""

import itertools
import json
import random
import sys
from pathlib import Path

from annotating import PROGRAM
from measure import STIPPLE, run
from results import Bench

RUNS = 16
COMPARISONS = 100
MEASURES: dict[str, list[str]] = {"time": [], "shares": ["--shares"]}
SCRIPT = """
import json
for i in range(150):
    json.loads(json.dumps(sorted(({"key": str(n)} for n in range(3000)), key=str)))
"""


def alarm_rate(bench: Bench, profiles: list[Path], side: int, flags: list[str]) -> float:
    """The old runs are always the earlier ones, so a machine that changes over time counts against it."""
    choices = list(itertools.combinations(profiles, 2 * side))
    out = bench.scratch / "diff.json"
    alarms = 0
    for files in random.Random(1).sample(choices, COMPARISONS):
        run([STIPPLE, "diff", "--json", *flags, "--base", *files[:side], "--new", *files[side:]], out)
        event = json.loads(out.read_text())["events"][0]
        changes = [event["whole"], *(row[part] for row in event["functions"] for part in ("self", "total"))]
        alarms += any(change["real"] for change in changes)
    return 100 * alarms / COMPARISONS


def spread_of(bench: Bench, profiles: list[Path]) -> float:
    out = bench.scratch / "info.json"
    times: list[int] = []
    for profile in profiles:
        run([STIPPLE, "info", "--json", profile], out)
        times.append(json.loads(out.read_text())["events"][0]["period"])
    return max(times) / min(times)


def diff(bench: Bench) -> None:
    bench.heading(f"false alarms in {COMPARISONS} comparisons, drawn from {RUNS} runs of each unchanged job")
    source, program = bench.scratch / "match.cpp", bench.scratch / "match"
    source.write_text(PROGRAM)
    run(["g++", "-O2", source, "-o", program])
    jobs: dict[str, list[object]] = {
        "std::regex": [program],
        "Python": [sys.executable, "-c", SCRIPT],
        "g++": ["g++", "-fsyntax-only", source],
    }
    for name, job in jobs.items():
        profiles = [bench.scratch / f"run-{i}.stipple" for i in range(RUNS)]
        run(job)  # Warms the caches.
        for profile in profiles:
            run([STIPPLE, "record", "-o", profile, "--", *job])
        bench.figure(f"{name}, slowest run / fastest", spread_of(bench, profiles), "x")
        for side, label in (1, "one run a side"), (3, "three runs a side"):
            for measure, flags in MEASURES.items():
                bench.figure(f"{name}, {label}, by {measure}", alarm_rate(bench, profiles, side, flags), "%")


PARTS = {"diff": diff}
