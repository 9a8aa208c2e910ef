"""Unpacks Debian packages of any architecture under build/, without telling the machine's dpkg about them."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Sequence

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build"
WORK = BUILD / "guests"


@functools.cache
def apt_options(architecture: str) -> list[str]:
    """Options for an apt that uses the machine's sources, but has lists of its own and nothing installed."""
    state = WORK / "apt" / architecture
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = [f"APT::Architecture={architecture}", f"APT::Architectures={architecture}", f"Dir::State={state}",
                f"Dir::State::status={state}/status", f"Dir::Cache={state}", "APT::Sandbox::User=root",
                "Acquire::Languages=none", "APT::Install-Recommends=false"]
    options = ["-qq", *(f"-o{setting}" for setting in settings)]
    subprocess.run(["apt-get", *options, "update"], check=True)
    return options


def unpack(name: str, architecture: str, packages: Sequence[str], dependencies: bool = True) -> Path:
    """Returns a folder that holds the packages' files. Without `dependencies`, these are metapackages of kernels."""
    root = WORK / name
    stamp = root / ".packages"
    if stamp.exists() and stamp.read_text().split() == sorted(packages):
        return root
    print(f"guests: unpacking {' '.join(packages)} for {architecture}", flush=True)
    shutil.rmtree(root, ignore_errors=True)
    archives = root / ".archives"
    (archives / "partial").mkdir(parents=True)
    options = apt_options(architecture)
    if dependencies:
        request = [f"-oDir::Cache::archives={archives}", "install", "--yes", "--download-only", *packages]
    else:
        needs = subprocess.check_output(["apt-cache", *options, "-q=0", "depends", *packages], text=True)
        request = ["download", *re.findall(r"Depends: (\S+)", needs)]
    subprocess.run(["apt-get", *options, *request], cwd=archives, check=True)
    for archive in archives.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
    shutil.rmtree(archives)
    make_links_relative(root)
    stamp.write_text("\n".join(sorted(packages)))
    return root


def make_links_relative(root: Path) -> None:
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def kernel(package: str, architecture: str) -> Path:
    """The folder with boot/ and lib/modules/ of the kernel that a metapackage stands for."""
    return unpack(package, architecture, [package], dependencies=False)


def product_libraries() -> list[str]:
    """The libraries that ./dev installs for a build."""
    return re.findall(r"[\w.+-]+-dev\b", (SOURCE / "dev").read_text().split("build_packages=(")[1].split(")")[0])
