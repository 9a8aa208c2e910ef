"""Boots an emulated machine with no network and no disk, and runs shell scripts in it.

A guest's whole file system is its initramfs: BusyBox, the programs that a test asks for, and their libraries.
Scripts and results cross the serial console as lines of Base64; see `init`.
"""

import base64
import os
import re
import select
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping, Sequence

import cross
import debian

BOOT_SECONDS = 300
WORKLOADS = ("awkward", "calls", "deep", "shares", "sparse")


@dataclass(frozen=True)
class Machine:
    """Every guest has `stipple` and the workloads on its PATH."""

    architecture: str = "amd64"  # Or arm64.
    kernel: str = "linux-image-cloud"  # Debian's metapackage, less the architecture: also linux-image-6.12-cloud.
    cpu: str = "qemu64"  # QEMU's -cpu.
    # Two CPUs on the host's clock, which lose timer ticks when the host is busy. With `steady`, one CPU whose clock
    # counts its instructions, so that shares and sample counts are the same under any load.
    steady: bool = False
    programs: Sequence[Path] = ()  # Go to /bin, and the libraries that they link to /lib.
    libraries: Sequence[str] = ()  # Those that are loaded on demand, by soname.
    files: Mapping[str, Path] = field(default_factory=dict)  # Files and folders, by their path in the guest.
    modules: Sequence[str] = ()  # Kernel modules, loaded in this order.


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


def add_libraries(names: Sequence[str], sysroot: Path, root: Path) -> None:
    for name in names:
        if not (root / "lib" / name).exists():
            found = [path for folder in ("lib", "usr/lib") for path in sysroot.glob(f"{folder}/*-linux-gnu/{name}")]
            if not found:
                raise FileNotFoundError(f"no library {name} under {sysroot}")
            add_binary(found[0], root / "lib" / name, sysroot, root)


def add_binary(source: Path, target: Path, sysroot: Path, root: Path) -> None:
    shutil.copy(source, target)
    description = subprocess.run(["readelf", "--dynamic", "--notes", source], capture_output=True, text=True).stdout
    add_libraries(re.findall(r"\(NEEDED\).*\[(.+)\]", description), sysroot, root)
    for head, tail in re.findall(r"Build ID: (..)(\w+)", description):
        debug_file = f"usr/lib/debug/.build-id/{head}/{tail}.debug"
        if (sysroot / debug_file).exists():
            add_file(sysroot / debug_file, root / debug_file)


def add_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def make_initramfs(machine: Machine, kernel: Path, root: Path) -> Path:
    native = machine.architecture == "amd64"
    sysroot = Path("/") if native else cross.ARM64.sysroot()
    build = debian.BUILD if native else cross.ARM64.folder / "product"
    for folder in ("bin", "lib", "modules"):
        (root / folder).mkdir(parents=True)
    (root / "lib64").symlink_to("lib")
    shutil.copy(Path(__file__).with_name("init"), root)
    usual = [sysroot / "bin/busybox", build / "stipple", *(build / "examples" / name for name in WORKLOADS)]
    for program in [*usual, *machine.programs]:
        add_binary(program, root / "bin" / program.name, sysroot, root)
    add_libraries(machine.libraries, sysroot, root)
    for path, source in machine.files.items():
        add_file(source, root / path.lstrip("/"))
    for position, name in enumerate(machine.modules):
        (module,) = kernel.rglob(f"{name}.ko*")
        shutil.copy(module, root / "modules" / f"{position:02}-{module.name}")
    subprocess.run("chmod -R a+rX . && find . | cpio --quiet --create --format=newc --owner=0:0 >../initramfs",
                   shell=True, cwd=root, check=True)
    return root.with_name("initramfs")


class Guest:
    """A running machine. Its state lasts from one script to the next."""

    def __init__(self, machine: Machine) -> None:
        kernel = debian.kernel(f"{machine.kernel}-{machine.architecture}", machine.architecture)
        qemu, board, console = {
            "amd64": ("qemu-system-x86_64", "pc", "ttyS0"),
            "arm64": ("qemu-system-aarch64", "virt", "ttyAMA0"),
        }[machine.architecture]
        clock = ["-icount", "shift=2,sleep=off"] if machine.steady else ["-smp", "2"]
        self._console = b""
        # With a thread for each CPU, QEMU 7.2 may go on running kernel code that the other CPU has just patched, as
        # opening and closing perf events does. The guest then dies of "Oops: int3".
        accelerator = "tcg,thread=single"
        with tempfile.TemporaryDirectory(dir=debian.WORK) as scratch:
            self._qemu = subprocess.Popen(
                [qemu, "-machine", board, "-accel", accelerator, "-cpu", machine.cpu, "-m", "1024", *clock,
                 "-nic", "none", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
                 "-kernel", next(kernel.glob("boot/vmlinuz-*")),
                 "-initrd", make_initramfs(machine, kernel, Path(scratch, "root")),
                 # An emulated interrupt is slow, and the kernel would answer that by lowering the sampling rate.
                 "-append", f"console={console} loglevel=1 panic=-1 cryptomgr.notests mitigations=off no_timer_check "
                            "sysctl.kernel.perf_cpu_time_max_percent=0"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._await(rb"@ready\n", BOOT_SECONDS)

    def close(self) -> None:
        with self._qemu:
            self._qemu.kill()

    def run(self, script: str, user: bool = False, seconds: float = 180) -> Outcome:
        """Runs a script with `sh -e -o pipefail` in /work, as root or as an ordinary user."""
        assert self._qemu.stdin is not None
        self._qemu.stdin.write(b"%s %s\n" % (b"user" if user else b"root", base64.b64encode(script.encode())))
        self._qemu.stdin.flush()
        status, *streams = self._await(rb"@done (\d+) (\S*) (\S*)\n", seconds).groups()
        return Outcome(int(status), *(base64.b64decode(stream).decode(errors="replace") for stream in streams))

    def _await(self, pattern: bytes, seconds: float) -> re.Match[bytes]:
        assert self._qemu.stdout is not None
        deadline = time.monotonic() + seconds
        while not (self._console.endswith(b"\n") and (answer := re.search(pattern, self._console))):
            ready = select.select([self._qemu.stdout], [], [], max(deadline - time.monotonic(), 0))[0]
            more = os.read(self._qemu.stdout.fileno(), 1 << 16) if ready else b""
            if not more:
                self.close()
                cause = "stopped" if ready else f"gave no answer in {seconds} s"
                raise RuntimeError(f"the guest {cause}; its console:\n{self._console.decode(errors='replace')}")
            self._console += more
        self._console = self._console[answer.end():]
        return answer
