"""Running a user's code, and talking to the worker in JSON Lines over standard input and output."""

import json
import linecache
import os
import sys
import threading
import traceback
import types
from collections.abc import Callable
from typing import Any, NoReturn

LONGEST_FAILURE = 2000


class Channel:
    """Takes the standard streams for itself. What the script prints goes to its log."""

    def __init__(self) -> None:
        self._answers = os.fdopen(os.dup(0), "rb")
        self._messages = os.fdopen(os.dup(1), "wb")
        self._lock = threading.RLock()
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def tell(self, kind: str, **fields: object) -> None:
        self._write(json.dumps({kind: fields}, ensure_ascii=False).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        with self._lock:
            self._messages.write(data)
            self._messages.flush()

    def hear(self) -> Any:
        return json.loads(self._answers.readline())

    def ask(self, kind: str, **fields: object) -> Any:
        with self._lock:
            self.tell(kind, **fields)
            return self.hear()


def run(
    channel: Channel,
    name: str,
    code: str,
    given: dict[str, object],
    module_name: str = "__main__",
    then: Callable[[dict[str, Any]], None] | None = None,
) -> None:
    """Runs the code, and `then` on its globals. If that fails, tells the worker why, and exits."""
    filename = f"<{name}>"
    code = code.removeprefix("\ufeff")
    linecache.cache[filename] = (len(code), None, [f"{it}\n" for it in code.split("\n")], filename)
    # pickle looks for the script's classes there.
    module = sys.modules[module_name] = types.ModuleType(module_name)
    vars(module).update(given)
    sys.argv = [name]
    try:
        exec(compile(code, filename, "exec", dont_inherit=True), vars(module))
        if then:
            then(vars(module))
    except SystemExit as error:
        if error.code not in (None, 0):
            _fail(channel, filename, error)
    except BaseException as error:
        _fail(channel, filename, error)


def _fail(channel: Channel, filename: str, error: BaseException) -> NoReturn:
    below_run = error.__traceback__.tb_next if error.__traceback__ else None
    traceback.print_exception(type(error), error, below_run)
    frames = traceback.walk_tb(below_run)
    lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename == filename and error.lineno:
        lines, message = [error.lineno], f"{type(error).__name__}: {error.msg}"
    if isinstance(error, ModuleNotFoundError):
        message += "; list what provides it under `packages`"
    if lines:
        message = f"line {lines[-1]}: {message}"
    channel.tell("failed", message=message[:LONGEST_FAILURE].encode(errors="replace").decode())
    # Not sys.exit, which would wait for the script's threads.
    os._exit(1)
