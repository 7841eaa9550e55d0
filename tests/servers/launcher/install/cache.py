"""The install cache, shared by concurrent launchers and by checkouts with different pins."""

import fcntl
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import LaunchError


def root() -> Path:
    return Path(os.environ.get("TARN_TEST_CACHE") or "/var/tmp/tarn-test-cache").resolve()


@contextmanager
def lock(name: str) -> Iterator[None]:
    try:
        root().mkdir(parents=True, exist_ok=True)
        file = (root() / f"{name}.lock").open("w")
    except OSError as error:
        raise LaunchError(f"{error}: set TARN_TEST_CACHE to a folder you can write") from error
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def entry(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """Returns the folder for `recipe`, first having `build` create it if need be.

    Conda environments and venvs embed their own path, so they cannot be built elsewhere and
    renamed into place. A marker written last tells a finished folder from an interrupted one.
    """
    folder = root() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"
    marker = folder / ".complete"
    if marker.exists():
        return folder
    with lock(folder.name):
        if not marker.exists():
            print(f"installing {name} into {folder}", file=sys.stderr)
            began = time.monotonic()
            if folder.exists():
                shutil.rmtree(folder)
            build(folder)
            marker.touch()
            print(f"installed {name} in {time.monotonic() - began:.0f} s", file=sys.stderr)
    return folder
