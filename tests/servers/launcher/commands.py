"""Runs the programs that installs depend on."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import LaunchError, tail

Command = Sequence[str | Path]


def require(program: str, hint: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise LaunchError(f"`{program}` is not on PATH: {hint}")
    return path


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Returns the output, which must never reach our own stdout."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        name = Path(command[0]).name
        raise LaunchError(f"{name} exited with {done.returncode}:\n{tail(done.stdout)}")
    return done.stdout
