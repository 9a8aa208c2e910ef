"""How fast the hardware's own records are decoded."""

import subprocess
from statistics import median

from measure import BUILD
from results import Bench


def decoding(bench: Bench) -> None:
    bench.heading("random hardware records, decoded on one core, in samples a second")
    rates: dict[str, list[float]] = {}
    for _ in range(bench.runs):
        for line in subprocess.check_output([BUILD / "bench" / "decode_rates"], text=True).splitlines():
            name, rate = line.split("\t")
            rates.setdefault(name, []).append(float(rate))
    for name, values in rates.items():
        goal = None if name.endswith("stored") else 5
        bench.figure(name, median(values) / 1e6, "M/s", least=goal)


PARTS = {"decoding": decoding}
