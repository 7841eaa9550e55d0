"""Virtual environments from the lists in requirements/."""

from pathlib import Path

from .. import SOURCES
from ..commands import run
from . import cache, conda

# The pins were resolved for this interpreter, and need not have wheels for the machine's own.
PYTHON = "python=3.11.14"


def install(name: str) -> Path:
    """Returns a venv that holds requirements/NAME.txt, which lists dependencies too."""
    requirements = SOURCES / "requirements" / f"{name}.txt"

    def build(venv: Path) -> None:
        run([conda.install("cpython", PYTHON) / "bin/python", "-m", "venv", venv])
        run([venv / "bin/python", "-m", "pip", "install", "--no-deps", "-r", requirements])

    return cache.entry(name, PYTHON + requirements.read_text(), build)
