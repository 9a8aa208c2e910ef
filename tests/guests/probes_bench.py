"""Times a live one-liner beside bpftrace's, in a guest, and prints the results as JSON. bench/probing.py runs it."""

import json
import sys
import tempfile
from pathlib import Path

import debian
from machine import Guest, Machine, add_binary

# Each watches the whole machine for two seconds, and then prints the named stacks.
COMMANDS = {
    "stipple": "stipple probe -qn 'profile-99 { @[execname, ustack()] = count(); } tick-2s { exit(0); }'",
    "bpftrace": "bpftrace -e 'profile:hz:99 { @[comm, ustack()] = count(); } interval:s:2 { exit(); }'",
}


def measure(guest: Guest, command: str) -> dict[str, float]:
    outcome = guest.run(f"""deep 20 1000 & job=$!
                            sleep 0.5
                            time -f '%e %U %S' -o /tmp/time {command}
                            kill $job; tail -1 /tmp/time >&2""", seconds=900)
    if outcome.status != 0 or "leaf_" not in outcome.out:
        raise RuntimeError(f"{command} failed:\n{outcome.out}{outcome.err}")
    elapsed, user, system = map(float, outcome.err.splitlines()[-1].split())
    return {"elapsed": elapsed, "cpu": user + system}


def main(runs: int) -> None:
    debian.WORK.mkdir(parents=True, exist_ok=True)
    package = debian.unpack("bpftrace", "amd64", ["bpftrace"])
    with tempfile.TemporaryDirectory(dir=debian.WORK) as name:
        staged = Path(name)
        (staged / "lib").mkdir()
        add_binary(package / "usr/bin/bpftrace", staged / "bpftrace", package, staged)
        # The clock counts instructions, so the load on the host does not show in the figures.
        guest = Guest(Machine(steady=True, files={"/bin/bpftrace": staged / "bpftrace", "/lib": staged / "lib"}))
    try:
        guest.run("mount -t debugfs debugfs /sys/kernel/debug")
        results = {tool: [measure(guest, command) for _ in range(runs + 1)][1:] for tool, command in COMMANDS.items()}
    finally:
        guest.close()
    print(json.dumps(results))


if __name__ == "__main__":
    main(int(sys.argv[1]))
