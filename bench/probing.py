"""How fast a D script runs over a recording."""

from statistics import median

from measure import BUILD, STIPPLE, run
from recording import COMPILE
from results import Bench

SAMPLES = 5_000_000


def replay(bench: Bench) -> None:
    bench.heading("@[execname, ustack()] = count() over the samples of compile, repeated")
    real, long, out = (bench.scratch / name for name in ("real.stipple", "long.stipple", "probe.out"))
    run([STIPPLE, "record", "-e", "cpu-clock", "-F", 999, "-o", real, "--", *COMPILE])
    run([BUILD / "bench" / "probe_recording", real, long, SAMPLES])
    command = [STIPPLE, "probe", "-n", "profile-999 { @[execname, ustack()] = count(); }", "-i", long]
    elapsed = median(run(command, out).wall for _ in range(bench.runs))
    counts = [int(line) for line in out.read_text().splitlines() if line.strip().isdigit()]
    bench.figure("rows printed", len(counts), "")
    bench.figure("samples counted", sum(counts), "", least=SAMPLES, most=SAMPLES)
    bench.figure("million samples a second, from start to exit", SAMPLES / elapsed / 1e6, "", least=2)


PARTS = {"probe-replay": replay}
