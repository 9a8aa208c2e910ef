"""Measures Stipple beside perf and samply. docs/performance.md has the method and the figures."""

import argparse
import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import recording
from profilers import Profiler, available_peers, stipple
from results import Bench

# Each module here may name the parts that it measures in its own PARTS.
MODULES = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("*.py"))
           if path.stem != "main"]
PARTS: dict[str, Callable[[Bench], None]] = {
    name: part for module in MODULES for name, part in getattr(module, "PARTS", {}).items()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="runs to take each median of (default: 3)")
    parser.add_argument("--no-peers", action="store_true", help="measure Stipple alone")
    arguments = parser.parse_args()
    if arguments.runs < 1 or not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, and there must be at least one run")

    os.environ.pop("DEBUGINFOD_URLS", None)  # No tool may wait for a network.
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        bench = Bench(arguments.runs, scratch, {} if arguments.no_peers else available_peers(scratch))
        profilers: list[Profiler] = [stipple, *bench.peers.values()]
        for profiler in profilers:
            profiler([*recording.CHURN, 5], scratch)  # Warms each tool's caches.
        for part in arguments.parts or PARTS:
            PARTS[part](bench)
    print(f"\nGoals missed: {bench.missed}")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
