"""Runs a flow's Python node, with the global `flow`. Its argument is the node's description."""

import itertools
import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tarn_rows
import tarn_values
from tarn_rows import Row, Shape
from tarn_script import Channel, run


class Input:
    """The rows of an earlier node. They can be read any number of times."""

    def __init__(self, channel: Channel, name: str, columns: list[Shape]) -> None:
        self._channel, self._name, self._columns = channel, name, columns

    @property
    def columns(self) -> list[str]:
        return [name for name, _ in self._columns]

    def _file(self, encoding: str) -> Path:
        return Path(self._channel.ask("input", name=self._name, encoding=encoding)["path"])

    def rows(self) -> Iterator[Row]:
        return tarn_rows.read(self._file("rows"), self._columns)

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def arrow(self) -> Any:
        return tarn_values.read_frame("arrow", self._file("parquet"))

    def pandas(self) -> Any:
        return tarn_values.read_frame("pandas", self._file("parquet"))

    def polars(self) -> Any:
        return tarn_values.read_frame("polars", self._file("parquet"))


class Flow:
    def __init__(self, channel: Channel, inputs: dict[str, list[Shape]], outbox: Path) -> None:
        self._channel, self._inputs, self._outbox = channel, inputs, outbox
        self._numbers = itertools.count()
        self._has_output = False
        self._published: dict[str, tuple[str, Path]] = {}

    def _new_file(self) -> tuple[int, Path]:
        number = next(self._numbers)
        return number, self._outbox / str(number)

    def input(self, name: str | None = None) -> Input:
        if name is None and len(self._inputs) == 1:
            (name,) = self._inputs
        if name is None or name not in self._inputs:
            names = ", ".join(map(repr, self._inputs))
            raise LookupError(
                f"name one of the inputs: {names}" if names else "the node has no inputs"
            )
        return Input(self._channel, name, self._inputs[name])

    def output(self, rows: Any, columns: Mapping[str, type] | None = None) -> None:
        """Gives the node's rows: dicts, or a data frame."""
        if self._has_output:
            raise RuntimeError("flow.output can be called only once")
        number, path = self._new_file()
        if library := tarn_values.frame_library(rows):
            if columns is not None:
                raise TypeError("a data frame has its own columns; leave `columns` out")
            frame = tarn_values.without_index(rows) if library == "pandas" else rows
            tarn_values.write_frame(library, frame, path)
            self._channel.tell("output", file=number, columns=None)
        else:
            hints = [column for it in self._inputs.values() for column in it]
            shapes = tarn_rows.write(path, rows, columns or {}, hints)
            if not shapes and len(self._inputs) != 1:
                raise ValueError(
                    "there are no rows to tell the columns from; pass columns={'id': int}"
                )
            self._channel.tell("output", file=number, columns=shapes or hints)
        self._has_output = True

    def publish(self, name: str, value: Any, metadata: Mapping[str, Any] | None = None) -> None:
        """Adds a version to an artifact, if the node succeeds."""
        _check_name(name)
        texts = {
            str(key): it if isinstance(it, str) else json.dumps(it, default=str)
            for key, it in (metadata or {}).items()
        }
        number, path = self._new_file()
        encoding = tarn_values.save(value, path)
        self._channel.tell("publish", name=name, file=number, format=encoding, metadata=texts)
        self._published[name] = (encoding, path)

    def load(self, name: str, version: int | None = None) -> Any:
        """Raises LookupError if there is no such artifact or version."""
        _check_name(name)
        if version is not None and (type(version) is not int or not 0 < version < 2**63):
            raise ValueError(f"a version is a whole number from 1, not {version!r}")
        if version is None and name in self._published:
            return tarn_values.load(*self._published[name])
        answer = self._channel.ask("load", name=name, version=version)
        if "error" in answer:
            raise (LookupError if answer["missing"] else RuntimeError)(answer["error"])
        return tarn_values.load(answer["format"], Path(answer["path"]))


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not 0 < len(name) <= 1000:
        raise ValueError("an artifact's name is text of 1 to 1,000 characters")


def main() -> None:
    node = json.loads(Path(sys.argv[1]).read_bytes())
    channel = Channel()
    flow = Flow(channel, node["inputs"], Path(node["outbox"]))
    run(channel, node["name"], node["code"], {"flow": flow})


if __name__ == "__main__":
    main()
