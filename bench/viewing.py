"""How fast the viewer draws and zooms a large profile, in Chromium without a GPU."""

import json
import os
import shutil
from statistics import median

from measure import BUILD, ROOT, STIPPLE, run
from results import Bench

SAMPLES = 1_000_000
STACKS = 100_000
MODULES = BUILD / "node" / "node_modules"


def viewer(bench: Bench) -> None:
    bench.heading(f"the viewer on {SAMPLES:,} samples with {STACKS:,} distinct stacks, at 1920 x 1080")
    if not (shutil.which("chromium") and shutil.which("node") and (MODULES / "playwright-core").is_dir()):
        print("  skipped: it needs Chromium, and Playwright from tests/viewer/setup.sh")
        return
    recording, page, out = (bench.scratch / name for name in ("large.stipple", "large.html", "viewer.out"))
    run([BUILD / "bench" / "large_recording", recording, SAMPLES, STACKS])
    writing = median(run([STIPPLE, "view", "-o", page, recording]).wall for _ in range(bench.runs))
    bench.figure("writing the page", writing, "s")
    bench.figure("size of the page", page.stat().st_size / 2**20, "MiB")
    run(["node", ROOT / "bench" / "viewing.cjs", page, bench.runs], out, env={**os.environ, "NODE_PATH": str(MODULES)})
    results = [json.loads(line) for line in out.read_text().splitlines()]
    shown = int(results[0]["facts"].split()[0].replace(",", ""))
    bench.figure("samples shown", shown, "", least=SAMPLES, most=SAMPLES)
    for key, label, most in [
        ("draw", "from opening the file to the first flame graph", 2000),
        ("zoom", "the slowest of three zooms", 100),
        ("turn", "turning to bottom-up", None),
        ("table", "opening the function table", None),
        ("select", "selecting a thread", None),
    ]:
        bench.figure(label, round(median(result[key] for result in results)), "ms", most=most)


PARTS = {"viewer": viewer}
