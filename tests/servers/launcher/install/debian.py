"""Debian packages, unpacked into the cache so that neither root nor a system service is needed."""

from pathlib import Path

from ..commands import require, run
from . import cache


def install(name: str, *packages: str) -> Path:
    """Returns a folder that holds the files of `packages`, without their dependencies."""

    def build(folder: Path) -> None:
        apt = require("apt-get", f"{name} is installed from Debian's packages")
        lists = folder / "apt"
        (lists / "partial").mkdir(parents=True)
        private = [apt, "-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache={lists}"]
        run([*private, "update"])
        run([*private, "download", *packages], cwd=lists)
        for package in lists.glob("*.deb"):
            run(["dpkg-deb", "--extract", package, folder])

    return cache.entry(name, " ".join(packages), build)
