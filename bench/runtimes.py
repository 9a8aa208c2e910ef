"""How often each runtime's hot function is under its true caller, and what recording it costs."""

import os
import re
import shutil

from measure import BUILD, ROOT, Command, run
from profilers import stipple
from results import Bench
from stacks import Stack, count

PROGRAMS = ROOT / "tests/recording/runtimes"
FETCHED = BUILD / "runtimes"


def measure(bench: Bench, title: str, job: Command, pattern: str) -> None:
    """`pattern` matches the name of the program's function {}."""
    def calls(stack: Stack) -> list[str]:
        known = ("first", "second", "hot")
        return [name for frame in stack for name in known if re.fullmatch(pattern.format(name), frame)]

    profile = stipple(job, bench.scratch)
    hot = count(profile.stacks, lambda stack: "hot" in calls(stack))
    truth = ["first", "hot"], ["second", "hot"]
    right = count(profile.stacks, lambda stack: "[truncated]" not in stack and calls(stack) in truth)
    whole = count(profile.stacks, lambda stack: "[truncated]" not in stack)
    bench.heading(title)
    bench.figure("samples in the hot function", hot, "", least=200)
    bench.figure("of those, whole and under a true caller", 100 * right / max(hot, 1), "%", least=95)
    bench.figure("of all samples, whole", 100 * whole / profile.samples, "%")
    bench.figure("own CPU", profile.own_cpu, "s")


def runtimes(bench: Bench) -> None:
    run([ROOT / "tests/recording/setup.sh"])
    app, python, go = bench.scratch / "app", FETCHED / "python/bin/python3", FETCHED / "go/bin/go"
    for program in "node", "javac", python, go:
        if not shutil.which(str(program)):
            print(f"  skipped: it needs {program}, which './dev test' installs")
            return
    measure(bench, "Node.js", ["node", "--no-turbo-inlining", PROGRAMS / "shares.js", "both", 2], "{} .*")
    run(["javac", "-d", bench.scratch, PROGRAMS / "Shares.java"])
    java = ["java", "-cp", bench.scratch, "-XX:CompileCommand=dontinline,Shares::*", "Shares", "both", 400]
    measure(bench, "Java", java, r"Shares\.{}")
    measure(bench, "Python", [python, PROGRAMS / "shares.py", "both", 2], "py::{}:.*")
    run([go, "build", "-ldflags=-s -w", "-o", app, PROGRAMS / "shares.go"],
        env={**os.environ, "GOCACHE": str(FETCHED / "go-cache")})
    measure(bench, "Go, stripped", [app, "both"], r"main\.{}")


PARTS = {"runtimes": runtimes}
