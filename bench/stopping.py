"""What stopping threads costs the job: with --whole-stacks, and where perf events are refused."""

from statistics import median

from measure import BUILD, STIPPLE, Command, run
from profilers import Profile, info_of
from recording import CHURN, COMPILE, EXAMPLES, is_wrong
from results import Bench
from stacks import complete_percent, count, read_folded

WHOLE_STACKS: Command = [STIPPLE, "record", "--whole-stacks"]
LOCKED_DOWN: Command = [EXAMPLES / "locked", STIPPLE, "record"]


def measure(bench: Bench, recorder: Command, job: Command) -> list[Profile]:
    """Shows the cost. The stacks of the profiles are weighted by time."""
    data, text, cpu = (bench.scratch / name for name in ["stops.stipple", "stops.folded", "job-cpu"])
    profiles, slowdowns = [], []
    for _ in range(bench.runs):
        alone = run(job).wall
        usage = run([*recorder, "-o", data, "--", BUILD / "bench" / "timed", cpu, *job])
        job_cpu = float(cpu.read_text())
        run([STIPPLE, "export", "--to", "folded", "--no-inline", "--weight", "period", data], text)
        profiles.append(Profile(usage.cpu - job_cpu, job_cpu, data.stat().st_size, read_folded(text), info_of(data)))
        slowdowns.append(100 * (usage.wall / alone - 1))
    counters = [profile.info["counters"] for profile in profiles]
    bench.figure("elapsed time, more than without Stipple", median(slowdowns), "%")
    bench.figure("own CPU, of the job's", median(100 * p.own_cpu / p.job_cpu for p in profiles), "%")
    bench.figure("samples in a second of CPU time", median(p.info["samples"] / p.job_cpu for p in profiles), "")
    bench.figure("stops", round(median(c["stops"] for c in counters)), "")
    bench.figure("length of a stop", median(c["stopped_time"] / max(c["stops"], 1) / 1000 for c in counters), "us")
    return profiles


def show_complete(bench: Bench, profiles: list[Profile], least: float) -> None:
    bench.figure("complete stacks", median(complete_percent(p.stacks) for p in profiles), "%", least=least)


def show_share(bench: Bench, profiles: list[Profile], function: str, truth: float) -> None:
    share = median(100 * count(p.stacks, lambda stack: function in stack) / p.samples for p in profiles)
    bench.figure(f"share of {function}()", share, "%", least=truth - 3, most=truth + 3)


def deep_jobs(bench: Bench, name: str, recorder: Command) -> None:
    for depth in [600, 10000]:
        bench.heading(f"{name}: deep {depth}")
        profiles = measure(bench, recorder, [EXAMPLES / "deep", depth])
        show_complete(bench, profiles, 99)
        wrong = sum(is_wrong(stack, depth) for profile in profiles for stack in profile.stacks)
        bench.figure("wrong stacks in all runs", wrong, "", most=0)
    for milliseconds in [5, 0.5]:
        bench.heading(f"{name}: deep and shallow phases of {milliseconds} ms")
        profiles = measure(bench, recorder, [EXAMPLES / "phases", milliseconds, 3])
        show_complete(bench, profiles, 99)
        show_share(bench, profiles, "at_depth", 50)
    bench.heading(f"{name}: compile")
    show_complete(bench, measure(bench, recorder, COMPILE), 99.5)


def whole_stacks(bench: Bench) -> None:
    bench.heading("--whole-stacks: shares, which is never deep")
    measure(bench, WHOLE_STACKS, [EXAMPLES / "shares"])
    deep_jobs(bench, "--whole-stacks", WHOLE_STACKS)


def locked_down(bench: Bench) -> None:
    bench.heading("without perf events: shares")
    profiles = measure(bench, LOCKED_DOWN, [EXAMPLES / "shares"])
    show_complete(bench, profiles, 99)
    for function, truth in [("half", 50), ("third", 30), ("fifth", 20)]:
        show_share(bench, profiles, function, truth)
    bench.heading("without perf events: churn")
    profiles = measure(bench, LOCKED_DOWN, CHURN)
    bench.figure("CPU time covered", median(100 * p.samples / 1e9 / p.job_cpu for p in profiles), "%")
    deep_jobs(bench, "without perf events", LOCKED_DOWN)


PARTS = {"whole-stacks": whole_stacks, "locked-down": locked_down}
