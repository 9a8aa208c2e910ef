"""How close recording is to its floor, and how Stipple holds up at high rates and with many samples."""

import os
from statistics import median

from measure import BUILD, STIPPLE, Command, run
from profilers import info_of, perf_record, record
from recording import CHURN, COMPILE, EXAMPLES
from results import Bench


def floor(bench: Bench) -> None:
    bench.heading("the floor: a program that only drains the same rings")
    for name, job in [("compile", COMPILE), ("churn", CHURN), ("true", ["true"])]:
        own = median(record([BUILD / "bench" / "drain_only"], job, bench.scratch)[0] for _ in range(bench.runs))
        bench.figure(f"own CPU on {name}", own * 1000, "ms")
    out = bench.scratch / "walked.txt"
    run([BUILD / "bench" / "walk_only", bench.runs, *COMPILE], out)
    seconds, frames = zip(*(map(float, line.split()) for line in out.read_text().splitlines()))
    bench.figure("the same on compile with walks, if rules, names and files were free", median(seconds) * 1000, "ms")
    bench.figure("frames walked", round(median(frames)), "")


def unwinding(bench: Bench) -> None:
    bench.heading("unwinding the stacks of compile again, with warm caches")
    out = bench.scratch / "walks.txt"
    run([BUILD / "bench" / "walk_rates", *COMPILE], out)
    times = {}
    for name, frames, nanoseconds in (line.split() for line in out.read_text().splitlines()):
        times[name] = float(nanoseconds)
        bench.figure(f"frames found, {name}", int(frames), "")
        bench.figure(f"time for a frame, {name}", times[name], "ns", most=20 if name == "stipple" else None)
    bench.figure("time for a frame, libdw / stipple", times["libdw"] / times["stipple"], "x", least=10)


def high_rate(bench: Bench) -> None:
    bench.heading("10,000 Hz on every CPU for 30 s")
    data = bench.scratch / "fast.stipple"
    job = f"{EXAMPLES / 'shares'} 30 & " * (os.cpu_count() or 1) + "wait"
    run([STIPPLE, "record", "-e", "cpu-clock", "-F", 10000, "-o", data, "--", "sh", "-c", job])
    info = info_of(data)
    bench.figure("samples", info["samples"], "")
    bench.figure("stack window", info["counters"]["stack_window"], "B")
    bench.figure("samples lost", info["lost"], "", most=0)
    bench.figure("of those, to a full buffer", info["counters"]["lost_ring_full"], "", most=0)


def many_cpus(bench: Bench) -> None:
    bench.heading("256 CPUs at 999 Hz for 10 s, played from the samples of compile")
    out = bench.scratch / "many-cpus.txt"
    run([BUILD / "bench" / "many_cpus", 256, 10, bench.scratch / "many.stipple", *COMPILE], out)
    due, lost, written, behind, draining, resolving = map(float, out.read_text().split())
    bench.figure("samples due", due, "")
    bench.figure("samples lost", lost, "", most=0)
    bench.figure("samples neither written nor lost", due - lost - written, "", least=0, most=0)
    bench.figure("time to finish the file", behind, "s", most=1)
    bench.figure("share of a CPU, draining", 100 * draining, "%")
    bench.figure("share of a CPU, resolving", 100 * resolving, "%")


def slowdown(bench: Bench) -> None:
    bench.heading("the CPU time that compile takes at 999 Hz, above its time alone just before")
    data = bench.scratch / "slow.data"
    recorders: dict[str, Command] = {"stipple": [STIPPLE, "record", "-e", "cpu-clock", "-F", 999, "-o", data, "--"]}
    if "perf" in bench.peers:
        recorders["perf with the same window"] = perf_record(data, "-F", 999, "--call-graph", "dwarf,65528")
        recorders["perf with its default window"] = perf_record(data, "-F", 999, "--call-graph", "dwarf")
    ratios: dict[str, list[float]] = {name: [] for name in recorders}
    for _ in range(3 * bench.runs):
        for name, recorder in recorders.items():
            data.unlink(missing_ok=True)
            alone = record([], COMPILE, bench.scratch)[1]
            ratios[name].append(record(recorder, COMPILE, bench.scratch)[1] / alone)
    points = {name: 100 * (median(values) - 1) for name, values in ratios.items()}
    for name, value in points.items():
        bench.figure(f"slowdown, {name}", value, "%")
    if "perf" in bench.peers:
        bench.figure("stipple less perf with the same window", points["stipple"] - points["perf with the same window"],
                     "points", most=1)


def many_samples(bench: Bench) -> None:
    bench.heading("report on made-up samples of 100,000 distinct stacks")
    seconds, peaks = {}, {}
    for millions in [1, 10]:
        data = bench.scratch / f"{millions}.stipple"
        run([BUILD / "bench" / "large_recording", data, millions * 10**6, 100_000])
        seconds[millions] = median(run([STIPPLE, "report", data]).wall for _ in range(bench.runs))
        peaks[millions] = run([STIPPLE, "report", data], watch_memory=True).peak_bytes
    bench.figure("million samples a second, of 10 million", 10 / seconds[10], "", least=10)
    bench.figure("time, 10 million / 1 million", seconds[10] / seconds[1], "x", most=11)
    bench.figure("peak memory, 10 million / 1 million", peaks[10] / peaks[1], "x", most=1.1)


PARTS = {"floor": floor, "unwinding": unwinding, "high-rate": high_rate, "many-cpus": many_cpus,
         "slowdown": slowdown, "report": many_samples}
