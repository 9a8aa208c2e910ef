"""How fast a D script runs: over a recording, and live beside bpftrace."""

import json
import shutil
import sys
from statistics import median

from measure import BUILD, ROOT, STIPPLE, run
from recording import COMPILE
from results import Bench

SAMPLES = 5_000_000


def replay(bench: Bench) -> None:
    bench.heading("@[execname, ustack()] = count() over the samples of compile, repeated")
    real, long, out = (bench.scratch / name for name in ("real.stipple", "long.stipple", "probe.out"))
    run([STIPPLE, "record", "-e", "cpu-clock", "-F", 999, "-o", real, "--", *COMPILE])
    run([BUILD / "bench" / "probe_recording", real, long, SAMPLES])
    command = [STIPPLE, "probe", "-n", "profile-999 { @[execname, ustack()] = count(); }", "-i", long]
    elapsed = median(run(command, out).wall for _ in range(bench.runs))
    counts = [int(line) for line in out.read_text().splitlines() if line.strip().isdigit()]
    bench.figure("rows printed", len(counts), "")
    bench.figure("samples counted", sum(counts), "", least=SAMPLES, most=SAMPLES)
    bench.figure("million samples a second, from start to exit", SAMPLES / elapsed / 1e6, "", least=2)


def live(bench: Bench) -> None:
    bench.heading("a 2 s one-liner at 99 Hz on a whole emulated machine, from start to named stacks")
    if not all(shutil.which(program) for program in ("qemu-system-x86_64", "busybox", "cpio")):
        print("  skipped: it needs QEMU, BusyBox and cpio, which tests/guests/run installs")
        return
    out = bench.scratch / "guest.out"
    run([sys.executable, ROOT / "tests/guests/probes_bench.py", bench.runs], out)
    results = json.loads(out.read_text().splitlines()[-1])
    for measure, label in ("elapsed", "elapsed"), ("cpu", "own CPU"):
        medians = {tool: median(result[measure] for result in runs) for tool, runs in results.items()}
        for tool, value in medians.items():
            bench.figure(f"{label}, {tool}", value, "s")
        bench.figure(f"{label}, bpftrace / stipple", medians["bpftrace"] / medians["stipple"], "x")


PARTS = {"probe-replay": replay, "probe-live": live}
