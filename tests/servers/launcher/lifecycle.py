"""Keeps a server up for as long as the caller wants it."""

import json
import os
import select
import signal
import sys
from pathlib import Path

from .errors import LaunchError
from .instance import Instance
from .servers import SERVERS

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
PORT_ATTEMPTS = 3


class Stopped(BaseException):
    """A stop signal arrived. Raising it runs every clean-up on the way out."""


def raise_on_stop_signals() -> None:
    def stop(*_: object) -> None:
        # A second signal must not cut the clean-up short.
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        raise Stopped

    for each in STOP_SIGNALS:
        signal.signal(each, stop)


def serve(name: str) -> None:
    server = SERVERS[name]
    home = server.install()
    keep = os.environ.get("TARN_TEST_KEEP_DIR") if server.keepable else None
    for attempt in range(1, PORT_ATTEMPTS + 1):
        instance = Instance(name, Path(keep) if keep else None)
        try:
            try:
                details = server.start(home, instance)
            except LaunchError:
                # Another process can take a port between our choosing it and the server's bind.
                if attempt < PORT_ATTEMPTS and "address already in use" in instance.log().lower():
                    continue
                raise
            _announce_and_wait(json.dumps(details), instance)
            return
        finally:
            _close(instance)


def _announce_and_wait(line: str, instance: Instance) -> None:
    stdin, unread = sys.stdin.fileno(), b""
    try:
        print(line, flush=True)
        while True:
            if select.select([stdin], [], [], 1)[0]:
                if not (more := os.read(stdin, 4096)):
                    return
                *orders, unread = (unread + more).split(b"\n")
                for order in orders:
                    _obey(order.decode(errors="replace"), instance)
            instance.check_alive()
    except (Stopped, BrokenPipeError):
        pass


def _obey(order: str, instance: Instance) -> None:
    match order.split():
        case []:
            return
        case ["pause", name] if f"SIG{name}" in signal.Signals.__members__:
            instance.pause(signal.Signals[f"SIG{name}"])
        case ["resume"]:
            instance.resume()
        case _:
            print(f"{order!r} is neither `pause SIGNAL` nor `resume`", file=sys.stderr)
            print("ignored", flush=True)
            return
    print("done", flush=True)


def _close(instance: Instance) -> None:
    # Callers often close stdin and send SIGTERM in one go.
    handlers = {each: signal.signal(each, signal.SIG_IGN) for each in STOP_SIGNALS}
    instance.close()
    for each, handler in handlers.items():
        signal.signal(each, handler)
