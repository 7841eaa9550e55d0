"""The build hook."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Generate(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # A source distribution carries the protos, since it is built away from the repository.
        protos = root / "proto" if (root / "proto").is_dir() else root.parents[1] / "proto"
        if self.target_name == "sdist":
            build_data["force_include"][str(protos / "tarn")] = "proto/tarn"
            return
        generate = [sys.executable, "-B", "-m", "codegen", str(protos), "src/tarn_client"]
        written = subprocess.run(generate, cwd=root, stdout=subprocess.PIPE, text=True, check=True)
        build_data["artifacts"] += written.stdout.split()
