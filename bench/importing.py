"""How fast perf's own files are read, beside perf."""

from pathlib import Path
from statistics import median

from measure import STIPPLE, WORKLOADS, Command, run
from profilers import info_of, perf_record
from recording import COMPILE
from results import Bench
from stacks import count, is_complete, read_folded, read_perf_script

FAST_TIMER = 20_000  # Nanoseconds between samples.


def compare(bench: Bench, ours: Command, theirs: Command, least: float) -> None:
    """Leaves what each printed in stipple.out and perf.out."""
    commands = {"stipple": ours, "perf": theirs}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(bench.runs):
        for name, command in commands.items():
            times[name].append(run(command, bench.scratch / f"{name}.out").wall)
    for name in commands:
        bench.figure(f"elapsed, {name}", median(times[name]) * 1000, "ms")
    bench.figure("elapsed, perf / stipple", median(times["perf"]) / median(times["stipple"]), "x", least=least)


def dwarf_file(bench: Bench) -> None:
    bench.heading("a --call-graph dwarf perf.data of compile, to folded stacks")
    data = bench.scratch / "dwarf.data"
    run([*perf_record(data, "-F", 999, "--call-graph", "dwarf"), *COMPILE])
    folded = [STIPPLE, "export", "--to", "folded", "--no-inline", data]
    compare(bench, folded, ["perf", "script", "--no-inline", "-i", data], 10)
    theirs = count(read_perf_script(bench.scratch / "perf.out"), is_complete)
    ours = count(read_folded(bench.scratch / "stipple.out"), is_complete)
    bench.figure("complete stacks, perf", theirs, "")
    bench.figure("complete stacks, stipple", ours, "", least=theirs)


def record_frame_pointers(bench: Bench, samples: int) -> Path:
    program, data = bench.scratch / "deep", bench.scratch / f"{samples}.data"
    if not program.exists():
        run(["gcc", "-O2", "-fno-omit-frame-pointer", WORKLOADS / "deep.c", "-o", program])
    seconds = 1.05 * samples * FAST_TIMER / 1e9
    run([*perf_record(data, "-g", "-c", FAST_TIMER, "-m", 1024), program, 12, seconds])
    return data


def frame_pointer_file(bench: Bench) -> None:
    bench.heading("a frame-pointer perf.data of deep 12, to a report")
    small, large = record_frame_pointers(bench, 100_000), record_frame_pointers(bench, 1_000_000)
    bench.figure("samples", info_of(large)["samples"], "")
    compare(bench, [STIPPLE, "report", large], ["perf", "report", "--stdio", "-i", large], 5)
    tenth, whole = (run([STIPPLE, "report", data], watch_memory=True).peak_bytes / 2**20 for data in (small, large))
    bench.figure("peak resident memory, a tenth of the samples", tenth, "MiB")
    # How much waits to be put in order depends on how promptly perf emptied its buffers.
    bench.figure("peak resident memory, all samples", whole, "MiB", most=tenth + 16)


def imports(bench: Bench) -> None:
    if "perf" in bench.peers:
        dwarf_file(bench)
        frame_pointer_file(bench)


PARTS = {"imports": imports}
