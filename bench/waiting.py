"""How exact `record --wall` is, and what it costs at each switch."""

import csv
import json
import os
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


def covered(rows: list[dict[str, str]], spans: list[list[str]], name: str, thread: str, frames: str) -> float:
    """The percentage of the spans of that name that a thread's samples with these frames stand for."""
    found = length = 0
    for start, end in [(int(span[1]), int(span[2])) for span in spans if span[0] == name]:
        length += end - start
        for row in rows:
            if row["thread"] == thread and frames in row["stack"]:
                time = int(row["time"])
                found += max(0, min(time, end) - max(time - int(row["period"]), start))
    return 100 * found / length


def measure(bench: Bench, directory: Path, **options: Any) -> None:
    record = ["./stipple", "record", "--wall", "--"]
    errors, shares = [], []
    for _ in range(bench.runs):
        run([*record, "./waits"], directory / "spans", cwd=directory, **options)
        spans = [line.split() for line in (directory / "spans").read_text().splitlines()]
        table = subprocess.check_output([STIPPLE, "export", "--to", "csv"], cwd=directory, text=True)
        rows = list(csv.DictReader(table.splitlines()))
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
