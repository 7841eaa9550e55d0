"""Virtual environments from the lists in requirements/."""

import os
from pathlib import Path

from .. import SOURCES
from ..commands import run
from . import cache, conda

# The pins were resolved for this interpreter, and need not have wheels for the machine's own.
PYTHON = "python=3.11.14"


def install(name: str, *libraries: str) -> Path:
    """Returns a venv that holds requirements/NAME.txt, which lists dependencies too.

    `libraries` are conda packages that a requirement without a wheel is compiled against.
    """
    requirements = SOURCES / "requirements" / f"{name}.txt"

    def build(venv: Path) -> None:
        programs = conda.install("cpython", PYTHON, *libraries) / "bin"
        run([programs / "python", "-m", "venv", venv])
        # A cached wheel could be linked against another cache's libraries.
        pip = [f"{venv}/bin/python", "-m", "pip", "install", "--no-deps", "--no-cache-dir"]
        path = os.pathsep.join([str(programs), *os.get_exec_path()])
        run([*pip, "--requirement", requirements], env={**os.environ, "PATH": path})

    return cache.entry(name, "".join([PYTHON, *libraries, requirements.read_text()]), build)
