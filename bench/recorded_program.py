"""A C++ program that perf has recorded, for the parts that give both tools the same file."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from measure import run
from profilers import perf_record
from results import Bench


def record_program(bench: Bench, name: str, text: str, flags: Sequence[object]) -> Path | None:
    """Builds `text` as `name`, and returns the perf.data of its user code. Without perf, says so."""
    if not shutil.which("perf"):
        print("  skipped: it needs perf")
        return None
    source, program, data = (bench.scratch / f"{name}{ending}" for ending in (".cpp", "", ".data"))
    source.write_text(text)
    run(["g++", "-std=c++20", "-O2", "-g", source, "-o", program])
    run([*perf_record(data, "--all-user", *flags), program])
    return data
