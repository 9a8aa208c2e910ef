"""Takes each profiler from its start to named stacks, at 999 Hz."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from measure import BUILD, STIPPLE, Command, run
from stacks import Stacks, read_folded, read_perf_script, read_samply


@dataclass
class Profile:
    own_cpu: float
    job_cpu: float
    file_bytes: int
    stacks: Stacks
    info: dict[str, Any] = field(default_factory=dict)  # Stipple's `info --json`.

    @property
    def samples(self) -> int:
        return sum(self.stacks.values())


Profiler = Callable[[Command, Path], Profile]


def record(recorder: Command, job: Command, scratch: Path, **options: Any) -> tuple[float, float]:
    """Returns the recorder's own CPU seconds, and the job's."""
    total = run([*recorder, BUILD / "bench" / "timed", scratch / "job-cpu", *job], **options).cpu
    job_cpu = float((scratch / "job-cpu").read_text())
    return total - job_cpu, job_cpu


def info_of(path: Path) -> dict[str, Any]:
    run([STIPPLE, "info", "--json", path], path.with_suffix(".info"))
    return dict(json.loads(path.with_suffix(".info").read_text()))


def stipple(job: Command, scratch: Path, **options: Any) -> Profile:
    data, text = scratch / "profile.stipple", scratch / "profile.folded"
    data.unlink(missing_ok=True)
    own, job_cpu = record([STIPPLE, "record", "-F", 999, "-o", data, "--"], job, scratch, **options)
    own += run([STIPPLE, "export", "--to", "folded", "--no-inline", data], text).cpu
    return Profile(own, job_cpu, data.stat().st_size, read_folded(text), info_of(data))


def perf_record(data: Path, *flags: object) -> Command:
    data.unlink(missing_ok=True)
    return ["perf", "--buildid-dir", data.parent / "build-ids", "record", "-e", "cpu-clock", *flags, "-o", data, "--"]


def perf(job: Command, scratch: Path) -> Profile:
    data, text = scratch / "perf.data", scratch / "perf.txt"
    own, job_cpu = record(perf_record(data, "-F", 999, "--call-graph", "dwarf"), job, scratch)
    own += run(["perf", "--buildid-dir", scratch / "build-ids", "script", "--no-inline", "-i", data], text).cpu
    return Profile(own, job_cpu, data.stat().st_size, read_perf_script(text))


def samply(job: Command, scratch: Path) -> Profile:
    data, symbols = scratch / "samply.json", scratch / "samply.syms.json"
    recorder = ["samply", "record", "-r", 999, "-s", "--unstable-presymbolicate", "-o", data, "--"]
    own, job_cpu = record(recorder, job, scratch)
    return Profile(own, job_cpu, data.stat().st_size + symbols.stat().st_size, read_samply(data, symbols))


def available_peers(scratch: Path) -> dict[str, Profiler]:
    """Says why any other is skipped. No setting of the machine is changed for them."""
    peers: dict[str, Profiler] = {}
    try:
        perf(["true"], scratch)
        peers["perf"] = perf
    except (RuntimeError, OSError) as error:
        print(f"Skipping perf: {error}")
    if not shutil.which("samply"):
        print("Skipping samply: it is not on PATH; conda-forge has it.")
    elif int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
        print("Skipping samply: it refuses to run unless kernel.perf_event_paranoid is 1 or less.")
    else:
        peers["samply"] = samply
    return peers
