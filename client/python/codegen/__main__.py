"""`python -m codegen PROTOS PACKAGE` writes the generated modules, and prints their paths."""

import sys
from pathlib import Path

from . import calls, messages, schema


def main(protos: Path, package: Path) -> None:
    compiled = schema.compile_protos(protos)
    modules = {
        "api.py": calls.module(compiled.file),
        "v1.py": messages.module(compiled.file),
        "v1.pyi": messages.stub(compiled),
    }
    for name, text in modules.items():
        (package / name).write_text(text, encoding="utf-8")
        print((package / name).as_posix())


main(*map(Path, sys.argv[1:]))
