"""The agent over a long run: its memory, its budget, and what falls between its files. It profiles only its own job."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any, Optional

from measure import BUILD, STIPPLE
from results import Bench

PROCESSES = 100_000


@dataclass
class Run:
    folder: Path
    job_cpu: float = 0
    # Elapsed seconds, the agent's CPU seconds and its resident bytes.
    readings: list[tuple[float, float, int]] = field(default_factory=list)

    def info(self) -> Any:
        return json.loads(subprocess.check_output([STIPPLE, "info", "--json", self.folder]))

    def own_share(self, first: int = 0) -> float:
        (start, before, _), (end, after, _) = self.readings[first], self.readings[-1]
        return 100 * (after - before) / (end - start)


def make_cgroup() -> Optional[Path]:
    """One below this process's own, in version 2's hierarchy."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    try:
        root = next(fields[1] for fields in mounts if fields[2] == "cgroup2")
        own = Path("/proc/self/cgroup").read_text().split("0::")[1].strip()
        return Path(tempfile.mkdtemp(prefix="agent-bench-", dir=root + own)) if os.geteuid() == 0 else None
    except (StopIteration, OSError):
        return None


def profile(bench: Bench, script: str, *flags: str) -> Run:
    """Runs a shell script under an agent, in a cgroup of its own where that is allowed."""
    run = Run(Path(tempfile.mkdtemp(dir=bench.scratch)))
    cgroup = make_cgroup()
    job = subprocess.Popen(["sh", "-c", f"read go; {script}"], stdin=subprocess.PIPE)
    if cgroup:
        (cgroup / "cgroup.procs").write_text(str(job.pid))
    target = ["-G", str(cgroup)] if cgroup else ["-p", str(job.pid)]
    with subprocess.Popen([str(STIPPLE), "agent", "-o", str(run.folder), *target, *flags],
                          stderr=subprocess.PIPE) as agent:
        try:
            assert agent.stderr is not None and job.stdin is not None
            if b"profiling" not in (line := agent.stderr.readline()):
                raise RuntimeError(line.decode())
            job.stdin.close()
            while not os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                stat = Path(f"/proc/{agent.pid}/stat").read_text().split()
                cpu = (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")
                run.readings.append((time.monotonic(), cpu, int(stat[23]) * os.sysconf("SC_PAGE_SIZE")))
                time.sleep(0.1)
        finally:
            os.kill(job.pid, 9)
            usage = os.wait4(job.pid, 0)[2]
            run.job_cpu = usage.ru_utime + usage.ru_stime
            agent.terminate()
    if cgroup:
        cgroup.rmdir()
    return run


def memory(bench: Bench) -> None:
    for rotation in "1m", "5s":
        bench.heading(f"the agent through {PROCESSES:,} short processes, with --rotate {rotation}")
        run = profile(bench, f"for i in $(seq {PROCESSES}); do /bin/true; done", "--rotate", rotation)
        sizes = [size / 2**20 for _, _, size in run.readings]
        first, last = mean(sizes[:len(sizes) // 10]), mean(sizes[-len(sizes) // 10:])
        bench.figure("files", len(list(run.folder.iterdir())), "")
        bench.figure("resident memory, first tenth", first, "MiB")
        bench.figure("resident memory, last tenth", last, "MiB")
        bench.figure("growth", 100 * (last / first - 1), "%", least=-10, most=10)
        bench.figure("own CPU", run.own_share(), "%")
        bench.figure("samples lost", run.info()["lost"], "", most=0)


def budget(bench: Bench) -> None:
    for flags in list[str](), ["--budget", "1"]:
        name = " ".join(flags) or "no budget"
        bench.heading(f"the agent at 5,000 Hz on 30 s of deep 100, with --rotate 5s and {name}")
        run = profile(bench, f"{BUILD}/examples/deep 100 30", "-F", "5000", "--rotate", "5s", *flags)
        bench.figure("own CPU, whole run", run.own_share(), "%")
        bench.figure("own CPU, second half", run.own_share(len(run.readings) // 2), "%", most=1 if flags else None)
        sampled = run.info()["events"][0]["period"] / 1e9
        bench.figure("the samples' weight, of the job's CPU time", 100 * sampled / run.job_cpu, "%", least=98, most=102)


PARTS = {"agent-memory": memory, "agent-budget": budget}
