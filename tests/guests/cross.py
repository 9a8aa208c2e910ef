"""Builds Stipple and its tests for another architecture, against that architecture's Debian packages."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import debian


@dataclass(frozen=True)
class CrossBuild:
    architecture: str  # As Debian calls it.
    processor: str  # As the compiler and QEMU do.

    @property
    def folder(self) -> Path:
        return debian.WORK / f"build-{self.architecture}"

    def sysroot(self) -> Path:
        packages = [*debian.product_libraries(), "busybox-static", "libc6-dbg", "libgmock-dev"]
        if self.architecture == "s390x":
            packages.remove("libzydis-dev")  # Debian has none for it, and the decoders need none.
        return debian.unpack(f"sysroot-{self.architecture}", self.architecture, packages)

    def compilers(self) -> str:
        """The start of their paths. They are not installed, because that would remove gcc-multilib."""
        root = debian.unpack(f"compiler-{self.architecture}", "amd64", [f"g++-{self.processor}-linux-gnu"])
        return f"{root}/usr/bin/{self.processor}-linux-gnu"

    def build(self, *targets: str) -> None:
        sysroot, compilers = self.sysroot(), self.compilers()
        print(f"guests: building {' '.join(targets)} for {self.architecture}", flush=True)
        if not (self.folder / "build.ninja").exists():
            settings = {
                "CMAKE_SYSTEM_NAME": "Linux",
                "CMAKE_SYSTEM_PROCESSOR": self.processor,
                "CMAKE_C_COMPILER": f"{compilers}-gcc",
                "CMAKE_CXX_COMPILER": f"{compilers}-g++",
                "CMAKE_SYSROOT": sysroot,
                **{f"CMAKE_FIND_ROOT_PATH_MODE_{kind}": "ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")},
                # Quick to compile, and still quick enough to keep up with the samples in an emulator.
                "CMAKE_BUILD_TYPE": "Guest",
                "CMAKE_CXX_FLAGS_GUEST": "-O1",
                "CCACHE": "OFF",  # It passes over whatever uses a precompiled header.
                "STIPPLE_TESTS": "OFF",
                "STIPPLE_WERROR": "ON",
            }
            subprocess.run(["cmake", "-S", Path(__file__).parent, "-B", self.folder, "-GNinja", "--log-level=WARNING",
                            *(f"-D{name}={value}" for name, value in settings.items())], check=True)
        jobs = os.environ.get("JOBS", str(len(os.sched_getaffinity(0))))
        subprocess.run(["ninja", "-C", self.folder, "--quiet", "-k0", f"-j{jobs}", *targets], check=True)


ARM64 = CrossBuild("arm64", "aarch64")
S390X = CrossBuild("s390x", "s390x")
