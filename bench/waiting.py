"""How exact `record --wall` is, and what it costs at each switch."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from measure import BUILD, STIPPLE, run
from recording import NOBODY
from results import Bench

ROUNDS = 100_000
PHASES = ["nap", "take_lock", "read_pipe"]


def samples_in(directory: Path) -> list[tuple[str, int, int, str]]:
    """The thread, the start, the end and the stack of each."""
    text = subprocess.check_output([STIPPLE, "export", "--to", "perf-script", "--no-inline"], cwd=directory, text=True,
                                   stderr=subprocess.DEVNULL)
    samples = []
    for thread, time, period, frames in re.findall(r"^(\S+) .* ([\d.]+): +(\d+) .*\n((?:\t.*\n)*)", text, re.M):
        end = int(time.replace(".", ""))
        names = [re.split("[ +]", line.strip())[1] for line in reversed(frames.splitlines())]
        samples.append((thread, end - int(period), end, ";".join(names)))
    return samples


def covered(rows: list[tuple[str, int, int, str]], spans: list[list[str]], name: str, thread: str, part: str) -> float:
    """The percentage of the spans of that name that a thread's samples with this part of a stack stand for."""
    chosen = [(int(span[1]), int(span[2])) for span in spans if span[0] == name]
    found = sum(max(0, min(last, end) - max(first, start))
                for start, end in chosen for owner, first, last, stack in rows if owner == thread and part in stack)
    return 100 * found / sum(end - start for start, end in chosen)


def measure(bench: Bench, directory: Path, **options: Any) -> None:
    record = ["./stipple", "record", "--wall", "--"]
    errors, shares = [], []
    for _ in range(bench.runs):
        run([*record, "./waits"], directory / "spans", cwd=directory, **options)
        spans = [line.split() for line in (directory / "spans").read_text().splitlines()]
        rows = samples_in(directory)
        errors += [abs(covered(rows, spans, name, thread, "") - 100)
                   for name, thread in [("main", "waits"), ("partner", "partner")]]
        shares += [covered(rows, spans, phase, "waits", f"main;{phase};") for phase in PHASES]
    bench.figure("running plus waiting, off elapsed time by at worst", max(errors), "%", most=2)
    bench.figure("long waits under the right stack, at worst", min(shares), "%", least=95)

    job = ["./switch_often", ROUNDS]
    added = [run([*record, *job], cwd=directory, **options).wall - run(job, cwd=directory, **options).wall
             for _ in range(bench.runs)]
    bench.figure("elapsed time added for each switch", median(added) / (2 * ROUNDS) * 1e6, "µs")
    info = json.loads(subprocess.check_output([STIPPLE, "info", "--json"], cwd=directory))
    bench.figure(f"records lost in {2 * ROUNDS:,} switches", info["lost"], "")


def waiting(bench: Bench) -> None:
    users: dict[str, dict[str, Any]] = {"an ordinary user": {}}
    if os.geteuid() == 0:
        users = {"root": {}, "an ordinary user": {"user": NOBODY, "group": NOBODY, "extra_groups": []}}
    for user, options in users.items():
        bench.heading(f"record --wall as {user}")
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            directory.chmod(0o777)
            for program in [STIPPLE, BUILD / "examples" / "waits", BUILD / "bench" / "switch_often"]:
                shutil.copy(program, directory)
            measure(bench, directory, **options)


PARTS = {"waiting": waiting}
