"""Data frames and artifacts as files. A library is imported only once the script has used it."""

import json
import math
import os
import pickle
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

FRAME_LIBRARIES = {
    ("pyarrow", "Table"): "arrow",
    ("pyarrow", "RecordBatch"): "arrow",
    ("pandas", "DataFrame"): "pandas",
    ("polars", "DataFrame"): "polars",
    ("polars", "LazyFrame"): "polars",
}


def frame_library(value: object) -> str | None:
    classes = ((it.__module__.partition(".")[0], it.__name__) for it in type(value).__mro__)
    return next((FRAME_LIBRARIES[it] for it in classes if it in FRAME_LIBRARIES), None)


def read_frame(library: str, path: Path) -> Any:
    if library == "polars":
        return import_module("polars").read_parquet(path, glob=False)
    table = import_module("pyarrow.parquet").ParquetFile(path).read()
    if library == "arrow":
        return table
    import_module("pandas")
    return table.to_pandas()


def write_frame(library: str, frame: Any, path: Path) -> None:
    if library == "polars":
        frame.lazy().collect().write_parquet(path, compression="snappy")
        return
    arrow = import_module("pyarrow")
    table = arrow.Table.from_pandas(frame) if library == "pandas" else arrow.table(frame)
    import_module("pyarrow.parquet").write_table(table, path, compression="snappy")


def without_index(frame: Any) -> Any:
    """A pandas index with a name, as groupby leaves, is data. Row numbers are not."""
    named = [it for it in frame.index.names if it is not None and it not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _is_json(value: Any, depth: int = 0) -> bool:
    """Whether it would come back from JSON as it is."""
    if depth > 100:
        return False
    if type(value) is dict:
        return all(type(key) is str and _is_json(it, depth + 1) for key, it in value.items())
    if type(value) is list:
        return all(_is_json(it, depth + 1) for it in value)
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, int, bool)


def save(value: Any, path: Path) -> str:
    """Returns the format."""
    if library := frame_library(value):
        write_frame(library, value, path)
        return f"{library}.parquet"
    if isinstance(value, os.PathLike):
        shutil.copyfile(value, path)
        return "bytes"
    if isinstance(value, (bytes, bytearray, memoryview)):
        path.write_bytes(value)
        return "bytes"
    if type(value) is str:
        path.write_bytes(value.encode())
        return "text"
    if _is_json(value):
        path.write_bytes(json.dumps(value, ensure_ascii=False).encode())
        return "json"
    with path.open("wb") as file:
        pickle.dump(value, file, protocol=5)
    return "pickle"


def load(encoding: str, path: Path) -> Any:
    if encoding.endswith(".parquet"):
        return read_frame(encoding.removesuffix(".parquet"), path)
    if encoding == "text":
        return path.read_bytes().decode()
    if encoding == "json":
        return json.loads(path.read_bytes())
    if encoding == "pickle":
        with path.open("rb") as file:
            return pickle.load(file)
    return path.read_bytes()
