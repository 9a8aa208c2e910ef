"""Reads each profiler's named stacks into one form: frames from the root down, with their numbers of samples."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, Callable

Stack = tuple[str, ...]
Stacks = Counter[Stack]

# Each tool picks its own alias, and samply drops a leading underscore.
ENTRY_CODE = re.compile(r"_*(start|dl_start_user|libc_start_(call_)?main\w*|(GI_+)?clone3?)")
# What perf prints for a return address that lies beyond the stack's copy. It is no frame, and so no program's _start.
UNREAD_FRAME = "ffffffffffffffff [unknown] ("


def is_complete(stack: Stack) -> bool:
    """Whether libc's or the loader's entry code is at the root. A stripped program's own _start has no name."""
    return "[truncated]" not in stack and any(ENTRY_CODE.fullmatch(name.split("@")[0]) for name in stack[:2])


def count(stacks: Stacks, wanted: Callable[[Stack], bool]) -> int:
    return sum(samples for stack, samples in stacks.items() if wanted(stack))


def complete_percent(stacks: Stacks) -> float:
    """Samples inside exec and exit have no user stack, and are left out."""
    return 100 * count(stacks, is_complete) / max(count(stacks, lambda s: s[:1] not in [("[exec]",), ("[exit]",)]), 1)


def read_folded(path: Path) -> Stacks:
    stacks: Stacks = Counter()
    for line in path.read_text(errors="replace").splitlines():
        frames, samples = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";")[1:])] += int(samples)
    return stacks


def read_perf_script(path: Path) -> Stacks:
    stacks: Stacks = Counter()
    for sample in path.read_text(errors="replace").replace(UNREAD_FRAME, "0 [truncated] (").strip().split("\n\n"):
        frames = [line.split(None, 1)[-1].rsplit(" (", 1)[0].split("+0x")[0] for line in sample.splitlines()[1:]]
        if sample:
            stacks[tuple(reversed(frames))] += 1
    return stacks


def read_samply(path: Path, symbols_path: Path) -> Stacks:
    profile = json.loads(path.read_text())
    symbols = json.loads(symbols_path.read_text())
    names = {
        (library["debug_name"], address): symbols["string_table"][library["symbol_table"][index]["symbol"]]
        for library in symbols["data"]
        for address, index in library["known_addresses"]
    }

    def name_of(thread: Any, frame: int) -> str:
        resource = thread["funcTable"]["resource"][thread["frameTable"]["func"][frame]]
        library = profile["libs"][thread["resourceTable"]["lib"][resource]]["debugName"] if resource >= 0 else ""
        return str(names.get((library, thread["frameTable"]["address"][frame]), "?"))

    stacks: Stacks = Counter()
    for thread in profile["threads"]:
        for node, samples in Counter(thread["samples"]["stack"]).items():
            frames = []
            while node is not None:
                frames.append(name_of(thread, thread["stackTable"]["frame"][node]))
                node = thread["stackTable"]["prefix"][node]
            stacks[tuple(reversed(frames))] += samples
    return stacks
