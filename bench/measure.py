"""Runs programs and takes their measurements from the kernel's own accounting."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STIPPLE = BUILD / "stipple"
WORKLOADS = ROOT / "examples" / "workloads"

Command = Sequence[object]


@dataclass
class Usage:
    cpu: float  # Of the whole process tree.
    wall: float
    peak_bytes: int  # Of the first process alone, and only if it was watched.


def peak_of(pid: int) -> int:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024
    return 0


def run(command: Command, out: Optional[Path] = None, watch_memory: bool = False, **options: Any) -> Usage:
    """Raises if the command fails. `options` go to subprocess."""
    words = [str(word) for word in command]
    with open(out or os.devnull, "wb") as output, tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, **options)
        peak = 0
        while watch_memory and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, peak_of(process.pid))
            time.sleep(0.001)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(words)} failed:\n{errors.read().decode(errors='replace')}")
    return Usage(usage.ru_utime + usage.ru_stime, wall, peak)


def evict(*paths: Path) -> None:
    """Asks the kernel to drop these files, and no others, from its page cache."""
    for path in paths:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
