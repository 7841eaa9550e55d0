"""Finds the server, the token and the metalake in the same places as the `tarn` command."""

from __future__ import annotations

import ipaddress
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from .errors import InvalidArgumentError

DEFAULT_URL = "http://127.0.0.1:8090"


@dataclass(frozen=True)
class Origin:
    is_secure: bool
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> Origin:
        # The text is not repeated, since it may hold a password.
        refusal = "the server's URL must look like http://HOST:PORT or https://HOST:PORT"
        try:
            parts = urlsplit(url.strip())
            usual_port = {"http": 80, "https": 443}[parts.scheme]
            port = usual_port if parts.port is None else parts.port
        except (KeyError, ValueError):
            raise InvalidArgumentError(refusal) from None
        if not parts.hostname or parts.path not in ("", "/") or parts.password is not None:
            raise InvalidArgumentError(refusal)
        return cls(parts.scheme == "https", parts.hostname, port)

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{'https' if self.is_secure else 'http'}://{self.authority}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


@dataclass(frozen=True)
class Settings:
    origin: Origin
    metalake: str = "default"
    token: str = field(default="", repr=False)
    ca_cert: str = ""


def resolve(
    url: str | None,
    token: str | None,
    metalake: str | None,
    ca_cert: str | os.PathLike[str] | None,
    context: str | None,
) -> Settings:
    url = url or os.environ.get("TARN_URL")
    token = (token or os.environ.get("TARN_TOKEN", "")).strip()
    context = context or os.environ.get("TARN_CONTEXT")
    # A script that gives both is not swayed by whatever its user last signed in to.
    saved = None if url and token and not context else _saved_context(context)
    origin = Origin.parse(url or (saved.origin.url if saved else DEFAULT_URL))
    if saved is None or saved.origin != origin:
        # A context's token goes to its own server only.
        saved = Settings(origin)
    token = token or saved.token or _local_token(origin)
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgumentError("the token holds characters that a header cannot carry")
    return Settings(
        origin,
        metalake or os.environ.get("TARN_METALAKE") or saved.metalake,
        token,
        os.fspath(ca_cert or os.environ.get("TARN_CA_CERT") or saved.ca_cert),
    )


def _saved_context(name: str | None) -> Settings | None:
    file = _user_folder("XDG_CONFIG_HOME", ".config", "APPDATA") / "tarn" / "contexts.json"
    try:
        saved = json.loads(file.read_bytes())
        if found := saved["contexts"].get(name or saved.get("current")):
            origin, ca_cert = Origin.parse(found["url"]), found.get("ca_cert") or ""
            return Settings(origin, found["metalake"], found["token"].strip(), ca_cert)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InvalidArgumentError(f"cannot read {file}: {error.strerror}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        # The cause is left out, because it may quote a token.
        raise InvalidArgumentError(f"{file} is damaged; mend or delete it") from None
    if name:
        raise InvalidArgumentError(f"there is no context {name}; `tarn context list` shows them")
    return None


def _local_token(origin: Origin) -> str:
    """The generated token of a server that this user started on this machine."""
    if not origin.is_loopback:
        return ""
    state = _user_folder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA")
    try:
        file = (state / "tarn" / "servers" / str(origin.port)).read_text(encoding="utf-8")
        return Path(file).read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return ""


def _user_folder(xdg_variable: str, under_home: str, windows_variable: str) -> Path:
    # Unlike Path.home(), this does not raise for a user without a home.
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    if sys.platform == "darwin":
        return home / "Library" / "Application Support"
    if sys.platform == "win32":
        return Path(os.environ.get(windows_variable, home))
    given = Path(os.environ.get(xdg_variable, ""))
    return given if given.is_absolute() else home / under_home
