"""Runs clang-tidy on the given files, but not again on one that has passed with the same headers and settings."""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "stipple-lint"
COMMANDS = Path("build/tidy")
SETTINGS = subprocess.check_output([TIDY, "--version"]) + Path(".clang-tidy").read_bytes()


def list_commands() -> None:
    """Those of the build, less GCC's precompiled headers."""
    COMMANDS.mkdir(exist_ok=True)
    commands = Path("build/compile_commands.json").read_text()
    (COMMANDS / "compile_commands.json").write_text(re.sub(r" -include \S*cmake_pch\.hxx", "", commands))


def with_headers(path: Path, found: set[Path]) -> set[Path]:
    found.add(path)
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
        for folder in [path.parent, Path("src"), Path("tests"), Path("include")]:
            if (folder / name).is_file() and folder / name not in found:
                with_headers(folder / name, found)
    return found


def passes(name: str) -> bool:
    contents = b"".join(path.read_bytes() for path in sorted(with_headers(Path(name), set())))
    stamp = PASSED / hashlib.sha256(SETTINGS + contents).hexdigest()
    if stamp.exists():
        return True
    # GCC 12's std::stable_sort calls a function that GCC 12 deprecates.
    command = [TIDY, "-p", str(COMMANDS), "--quiet", "--extra-arg-before=-Wno-deprecated-declarations", name]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    PASSED.mkdir(parents=True, exist_ok=True)
    list_commands()
    with ThreadPoolExecutor(int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))) as pool:
        sys.exit(not all(list(pool.map(passes, sys.argv[1:]))))
