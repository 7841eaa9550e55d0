"""Programs from conda-forge."""

from pathlib import Path

from ..commands import require, run
from . import cache


def install(name: str, *specs: str) -> Path:
    """Returns the prefix of an environment that holds `specs`."""

    def build(prefix: Path) -> None:
        micromamba = require("micromamba", f"it is needed to install {name} from conda-forge")
        create = [micromamba, "create", "--yes", "--quiet", "--prefix", str(prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        # All environments unpack into one package folder.
        with cache.lock("mamba"):
            run([*create, "--root-prefix", cache.root() / "mamba", *channel, *specs])

    return cache.entry(name, " ".join(specs), build)
