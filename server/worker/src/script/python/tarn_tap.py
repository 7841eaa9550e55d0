"""Runs a tap: calls the script's `fetch()`, and sends the worker its records and its state."""

import contextlib
import fcntl
import json
import os
import sys
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import tarn_query
from tarn_records import Sender
from tarn_script import Channel, run

STATE_NAMES = ("TARN_STATE", "DATRIS_STATE")
LARGEST_STATE = 64 << 10
PIPE_BYTES = 1 << 20


class Frames(Channel):
    """Each frame is its length, a letter for its kind, and JSON or records."""

    def __init__(self) -> None:
        super().__init__()
        if sys.platform == "linux":
            # So that the script goes on while the worker decodes.
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._messages, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def _frame(self, kind: bytes, data: bytes) -> None:
        # In one piece, since each write wakes the worker.
        self._write((len(data) + 1).to_bytes(4, "big") + kind + data)

    def tell(self, kind: str, **fields: object) -> None:
        self._frame(b"M", json.dumps({kind: fields}).encode())

    def send_records(self, data: bytes) -> None:
        self._frame(b"R", data)


def _set_variables(tap: Mapping[str, Any]) -> None:
    """Only now, inside the sandbox, since one such as LD_PRELOAD must not reach its keeper."""
    own = {f"TAP_PARAM_{key}": value for key, value in tap["parameters"].items()}
    own |= tarn_query.connect(tap["server_url"], tap["token"], tap["metalake"])
    if tap["state"] is not None:
        own["TAP_STATE"] = tap["state"]
    if tap["limit"] is not None:
        own["TAP_TEST_LIMIT"] = str(tap["limit"])
    prefixed = {f"{it}_{name}": value for it in ("TARN", "DATRIS") for name, value in own.items()}
    for name, value in (tap["secrets"] | prefixed).items():
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"{name!r} cannot be a variable: it has a NUL, or = in its name")
        os.environ[name] = value


def _spell(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, (Decimal, UUID)):
        return str(value)
    raise TypeError(f"it has a {type(value).__name__}")


def _state_in(script: Mapping[str, Any]) -> str | None:
    name = next((it for it in STATE_NAMES if script.get(it) is not None), None)
    if name is None:
        return None
    if not isinstance(script[name], dict):
        raise TypeError(f"{name} must be a dict, not a {type(script[name]).__name__}")
    try:
        text = json.dumps(script[name], ensure_ascii=False, allow_nan=False, default=_spell)
        size = len(text.encode())
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be saved as JSON: {error}") from None
    if size > LARGEST_STATE:
        raise ValueError(f"{name} is over {LARGEST_STATE >> 10} KiB")
    return text


def main() -> None:
    channel = Frames()
    tap = channel.hear()

    def fetch_all(script: dict[str, Any]) -> None:
        if not callable(script.get("fetch")):
            raise TypeError("a tap's script must define fetch()")
        Sender(channel.send_records, tap["limit"]).send_result(script["fetch"]())
        channel.tell("done", state=_state_in(script))

    try:
        _set_variables(tap)
    except ValueError as error:
        channel.tell("failed", message=str(error))
        sys.exit(1)
    # Not as `__main__`, where a script tries itself out.
    run(channel, tap["name"], tap["code"], {"sql": tarn_query.sql}, "__tap__", fetch_all)
    # Not sys.exit, which would wait for the script's threads.
    os._exit(0)


if __name__ == "__main__":
    main()
