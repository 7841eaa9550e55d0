"""The real server, and its command line."""

import os
import subprocess
from pathlib import Path

from tarn_client import Client

TOKEN = "for-the-administrator"


def command(*arguments):
    return [os.environ["TARN_BINARY"], *map(str, arguments)]


class Server:
    def __init__(self, folder: Path, *flags, token=TOKEN):
        self._flags = [f"--data-dir={folder}", "--log=warn", *flags]
        self._flags += [f"--admin-token={token}"] if token else []
        self.port = 0
        self.start()

    def start(self):
        """After the first time, on the same port."""
        serve = command("serve", f"--listen=127.0.0.1:{self.port}", *self._flags)
        self._process = subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)
        with self._process.stdout as output:
            line = output.readline()
        assert line.startswith("listening on "), "the server did not start"
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def client(self, **settings):
        return Client(self.url, **{"token": TOKEN} | settings)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
