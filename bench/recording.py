"""What recording costs, and how true its profiles are."""

import os
import resource
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from measure import BUILD, STIPPLE, WORKLOADS, Command, evict, run
from profilers import Profile, Profiler, info_of, stipple
from results import Bench
from stacks import Stack, complete_percent, count

EXAMPLES = BUILD / "examples"
COMPILE: Command = ["g++", "-std=c++20", "-O2", "-c", WORKLOADS / "heavy.cpp", "-o", "/dev/null"]
CHURN: Command = ["sh", WORKLOADS / "churn.sh"]
LEAST_RATIO = {"perf": 20, "samply": 10}
NOBODY = 65534


def in_turn(bench: Bench, job: Command) -> dict[str, list[Profile]]:
    """Runs Stipple and each peer on the job, one after the other, again and again."""
    profilers: dict[str, Profiler] = {"stipple": stipple, **bench.peers}
    profiles: dict[str, list[Profile]] = {name: [] for name in profilers}
    for _ in range(bench.runs):
        for name, profiler in profilers.items():
            profiles[name].append(profiler(job, bench.scratch))
    return profiles


def show_cost(bench: Bench, profiles: dict[str, list[Profile]]) -> None:
    own = {name: median(profile.own_cpu for profile in runs) for name, runs in profiles.items()}
    for name, seconds in own.items():
        bench.figure(f"own CPU, {name}", seconds * 1000, "ms")
    for name in bench.peers:
        bench.figure(f"own CPU, {name} / stipple", own[name] / own["stipple"], "x", least=LEAST_RATIO[name])


def show_complete(bench: Bench, profiles: dict[str, list[Profile]], least: float) -> None:
    for name, runs in profiles.items():
        share = median(complete_percent(profile.stacks) for profile in runs)
        bench.figure(f"complete stacks, {name}", share, "%", least=least if name == "stipple" else None)


def show_size(bench: Bench, profiles: dict[str, list[Profile]], most: float) -> None:
    for name, runs in profiles.items():
        size = median(profile.file_bytes / profile.samples for profile in runs)
        bench.figure(f"bytes per sample, {name}", size, "B", most=most if name == "stipple" else None)


def compile_job(bench: Bench) -> None:
    bench.heading("compile: g++ -std=c++20 -O2 -c heavy.cpp")
    with tempfile.TemporaryDirectory() as cache:
        cold = stipple(COMPILE, bench.scratch, env={**os.environ, "XDG_CACHE_HOME": cache})
    profiles = in_turn(bench, COMPILE)
    show_cost(bench, profiles)
    bench.figure("own CPU, stipple with its cache empty", cold.own_cpu * 1000, "ms")
    show_size(bench, profiles, 30)
    show_complete(bench, profiles, 97.5)
    fitting = [
        100 * (p.samples - p.info["truncated"]) / (p.samples - p.info["counters"]["cut_window"])
        for p in profiles["stipple"]
    ]
    bench.figure("complete among those that fit the window", median(fitting), "%", least=99.8)
    usage = run([STIPPLE, "record", "-o", bench.scratch / "peak.stipple", "--", *COMPILE], watch_memory=True)
    bench.figure("peak resident memory", usage.peak_bytes / 2**20, "MiB", most=64)


def churn(bench: Bench) -> None:
    bench.heading("churn: 800 processes of a few milliseconds")
    profiles = in_turn(bench, CHURN)
    show_cost(bench, profiles)
    show_complete(bench, profiles, 99)


def true(bench: Bench) -> None:
    bench.heading("true: starting and ending")
    show_cost(bench, in_turn(bench, ["true"]))


def is_wrong(stack: Stack, depth: int) -> bool:
    """Whether a stack of `deep` contradicts the program. One that is cut short does not."""
    for leaf, root in [("leaf_a", "root_a"), ("leaf_b", "root_b")]:
        if leaf in stack:
            callers = stack[: stack.index(leaf)]
            if callers[0] == "[truncated]":
                return not set(callers[1:]) <= {"main", root, "descend"} or callers.count("descend") > depth
            return callers[-depth - 2:] != ("main", root) + ("descend",) * depth
    return False


def stack_shapes(bench: Bench) -> None:
    for name, least in [("awkward", 99.5), ("sparse", 90)]:
        bench.heading(name)
        show_complete(bench, in_turn(bench, [EXAMPLES / name]), least)
    for depth in [100, 600]:
        bench.heading(f"deep {depth}")
        profiles = in_turn(bench, [EXAMPLES / "deep", depth])
        if depth == 100:
            show_complete(bench, profiles, 99.5)
        wrong = sum(count(profile.stacks, lambda stack: is_wrong(stack, depth)) for profile in profiles["stipple"])
        bench.figure("wrong stacks in all runs, stipple", wrong, "", most=0)


def shares(bench: Bench) -> None:
    bench.heading("shares 10")
    profiles = [stipple([EXAMPLES / "shares", 10], bench.scratch) for _ in range(bench.runs)]
    for function, truth in [("half", 50), ("third", 30), ("fifth", 20)]:
        share = median(100 * count(p.stacks, lambda stack: function in stack) / p.samples for p in profiles)
        bench.figure(f"share of {function}()", share, "%", least=truth - 1.5, most=truth + 1.5)
    show_size(bench, {"stipple": profiles}, 6)


def short_lives(bench: Bench) -> None:
    bench.heading("3,000 runs of /bin/true")
    if os.geteuid() != 0:
        print("  Skipped: it needs root.")
        return
    job = ["sh", "-c", "i=0; while [ $i -lt 3000 ]; do /bin/true; i=$((i + 1)); done"]
    for name, runs in in_turn(bench, job).items():
        covered = median(100 * profile.samples / 999 / profile.job_cpu for profile in runs)
        bench.figure(f"CPU time covered, {name}", covered, "%", least=90 if name == "stipple" else None)


def lost_when_busy(bench: Bench, locked_bytes: int, cold: bool) -> int:
    """Records one compile on each CPU as an ordinary user, whose limit on locked memory counts."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o777)
        for source in [STIPPLE, WORKLOADS / "heavy.cpp"]:
            shutil.copy(source, directory)
        options: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        job = "g++ -std=c++20 -O2 -c heavy.cpp -o /dev/null & " * (os.cpu_count() or 1) + "wait"
        limited = ["prlimit", f"--memlock={locked_bytes}", "./stipple", "record", "--", "sh", "-c", job]
        lost = 0
        for _ in range(bench.runs):
            if cold:
                evict(directory / "stipple", *Path("/usr/lib/gcc").glob("*/*/cc1plus"))
                evict(*Path("/usr/lib/debug/.build-id").glob("*/*.debug"))
            run(limited, cwd=directory, **options)
            lost += info_of(directory / "profile.stipple")["lost"]
        return lost


def losses(bench: Bench) -> None:
    bench.heading("every CPU busy compiling, as an ordinary user")
    usual = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    bench.figure("samples lost in all runs", lost_when_busy(bench, usual, False), "", most=0)
    bench.figure("samples lost with ulimit -l 64 and cold caches", lost_when_busy(bench, 64 * 1024, True), "", most=0)


PARTS = {"compile": compile_job, "churn": churn, "true": true, "stacks": stack_shapes, "shares": shares,
         "short": short_lives, "losses": losses}
