"""One run of a server: its folder, its process and its log."""

import ctypes
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from .commands import Command
from .errors import LaunchError, tail

HOST = "127.0.0.1"
USER = "tarn"
PASSWORD = "tarn-secret"

# Generous, as tests start servers while a compiler has every core.
START_SECONDS = 240
STOP_SECONDS = 30
PR_SET_PDEATHSIG = 1

Details = dict[str, str | int]


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        # Holding every socket until the end keeps the ports distinct.
        sockets = [held.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind((HOST, 0))
        return [each.getsockname()[1] for each in sockets]


def _die_with_parent() -> None:
    """Leaves no server behind when the launcher is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Instance:
    def __init__(self, name: str, keep: Path | None) -> None:
        self.kept = keep is not None
        self.folder = (keep or Path(tempfile.mkdtemp(prefix=f"tarn-{name}-"))).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        # Files that the server makes outside its folder.
        self.strays: list[Path] = []
        self._log = self.folder / "server.log"
        self._log.write_text("")
        self._owner: pwd.struct_passwd | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._stop_signal = signal.SIGKILL
        self._launch: tuple[Command, Mapping[str, str] | None] | None = None
        self._ready_text = ""
        self._held = ExitStack()

    def reserve_port(self) -> int:
        """A port that no other process is given, even while the server is paused."""
        holder = self._held.enter_context(socket.socket())
        holder.bind((HOST, 0))
        # The holder never listens, so a server that sets this too can bind beside it.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return int(holder.getsockname()[1])

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path

    def drop_root(self) -> None:
        """Hands the folder and all later commands to `nobody`, as databases refuse root."""
        if os.geteuid() != 0:
            return
        self._owner = pwd.getpwnam("nobody")
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)

    def start(
        self,
        command: Command,
        env: Mapping[str, str] | None = None,
        stop_signal: signal.Signals = signal.SIGKILL,
    ) -> None:
        """Starts the server. Its data is thrown away, so by default it gets no clean shutdown."""
        self._process = self._spawn(command, env)
        self._stop_signal = stop_signal
        self._launch = (command, env)

    def pause(self, stop_signal: signal.Signals) -> None:
        """Ends the server's process, and keeps its folder."""
        if self._process is None:
            return
        self._process.send_signal(stop_signal)
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._process = None

    def resume(self) -> None:
        """Starts it as before, and waits until its log says again that it is ready."""
        if self._process is not None or self._launch is None or not self._ready_text:
            raise LaunchError("only a paused server whose log says when it is ready can be resumed")
        earlier = self.log().count(self._ready_text)
        self._process = self._spawn(*self._launch)
        self.wait_until(lambda: self.log().count(self._ready_text) > earlier)

    def run(self, command: Command, env: Mapping[str, str] | None = None, stdin: str = "") -> None:
        """Runs a set-up step to its end."""
        process = self._spawn(command, env)
        name = Path(command[0]).name
        try:
            process.communicate(stdin.encode(), timeout=START_SECONDS)
        except subprocess.TimeoutExpired:
            raise self.failure(f"{name} did not finish in {START_SECONDS} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode != 0:
            raise self.failure(f"{name} exited with {process.returncode}")

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            self.check_alive()
            if time.monotonic() > deadline:
                raise self.failure(f"the server was not ready in {START_SECONDS} s")
            time.sleep(0.05)

    def wait_for_log(self, text: str) -> None:
        self._ready_text = text
        self.wait_until(lambda: text in self.log())

    def check_alive(self) -> None:
        if self._process is not None and self._process.poll() is not None:
            raise self.failure(f"the server exited with {self._process.returncode}")

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def failure(self, what: str) -> LaunchError:
        return LaunchError(f"{what}; its log ends:\n{tail(self.log())}")

    def close(self) -> None:
        self.pause(self._stop_signal)
        self._held.close()
        for stray in self.strays:
            with suppress(OSError):
                stray.unlink()
        if not self.kept:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _spawn(self, command: Command, env: Mapping[str, str] | None) -> subprocess.Popen[bytes]:
        owner = self._owner
        # Not inherited, so that the caller's PG*, AWS_* or proxy settings cannot steer a server.
        home = str(self.folder)
        clean = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, "LC_ALL": "C.UTF-8"}
        try:
            with self._log.open("ab") as log:
                return subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env={**clean, **(env or {})},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    user=owner.pw_uid if owner else None,
                    group=owner.pw_gid if owner else None,
                    extra_groups=[] if owner else None,
                    start_new_session=True,
                    preexec_fn=_die_with_parent,
                )
        except PermissionError as error:
            who = owner.pw_name if owner else "this user"
            raise LaunchError(f"{error}: TARN_TEST_CACHE must be readable by {who}") from error
