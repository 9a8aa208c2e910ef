"""The base of the tests that run in a guest. Each class boots its `machine` once, for all of its tests."""

import json
import unittest
from collections import Counter
from typing import Any, ClassVar

from machine import Guest, Machine

# Samples by their thread's name and their frames from the root down.
Stacks = Counter[tuple[str, ...]]
ENTRY = ("_start", "__libc_start_main", "__libc_start_call_main", "main")


class GuestCase(unittest.TestCase):
    machine: ClassVar[Machine] = Machine()
    guest: ClassVar[Guest]

    @classmethod
    def setUpClass(cls) -> None:
        cls.guest = Guest(cls.machine)
        cls.addClassCleanup(cls.guest.close)

    def setUp(self) -> None:
        self.output("rm -rf /work/*")

    def output(self, script: str, user: bool = False) -> str:
        """What a script prints. It must succeed; `self.guest.run` is for one that may not."""
        outcome = self.guest.run(script, user)
        self.assertEqual(outcome.status, 0, f"{script}\n{outcome.out}{outcome.err}")
        return outcome.out

    def json(self, script: str) -> Any:
        return json.loads(self.output(script))

    def stacks(self, file: str = "profile.stipple") -> Stacks:
        stacks: Stacks = Counter()
        for line in self.output(f"stipple export --to folded --no-inline --weight samples {file}").splitlines():
            frames, samples = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(samples)
        return stacks


def without_kernel(stacks: Stacks) -> Stacks:
    """The frames in user code alone, less the thread's name."""
    user: Stacks = Counter()
    for stack, samples in stacks.items():
        user[tuple(frame for frame in stack[1:] if not frame.endswith("_[k]"))] += samples
    return user


def having(stacks: Stacks, *names: str) -> Stacks:
    """The stacks that have each of the names, as their thread's or as a frame's."""
    return Counter({stack: samples for stack, samples in stacks.items() if set(names) <= set(stack)})


def describe(stacks: Stacks) -> str:
    return "".join(f"\n{samples:6} {';'.join(stack)}" for stack, samples in stacks.most_common(40))
