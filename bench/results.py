"""Prints each figure beside its goal."""

from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from profilers import Profiler


@dataclass
class Bench:
    runs: int
    scratch: Path
    peers: dict[str, Profiler]
    missed: int = 0

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def figure(
        self, label: str, value: float, unit: str, least: Optional[float] = None, most: Optional[float] = None
    ) -> None:
        goal = ""
        if least is not None or most is not None:
            met = (least is None or value >= least) and (most is None or value <= most)
            limits = [("at least", least), ("at most", most)]
            bounds = [f"{word} {bound:g}" for word, bound in limits if bound is not None]
            goal = f"{'ok    ' if met else 'MISSED'}  {', '.join(bounds)}"
            self.missed += not met
        number = f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
        print(f"  {label:<58}{number:>10} {unit:<6}{goal}".rstrip(), flush=True)
