"""A client's connection and settings."""

from __future__ import annotations

import copy
import os
from dataclasses import replace
from typing import TypeVar

from . import _settings
from ._transport import Transport
from .api import Api
from .names import Names

Self = TypeVar("Self", bound="Session")


class Session:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        metalake: str | None = None,
        ca_cert: str | os.PathLike[str] | None = None,
        context: str | None = None,
        timeout: float | None = None,
    ) -> None:
        """Checks the settings. The first call connects.

        What is left out comes from TARN_URL, TARN_TOKEN, TARN_METALAKE, TARN_CA_CERT and
        TARN_CONTEXT, and then from what `tarn login` saved. `timeout` is in seconds, for each
        call or page. Streams and uploads have none.
        """
        settings = _settings.resolve(url, token, metalake, ca_cert, context)
        self._transport = Transport.open(settings, timeout)
        self.names = Names(settings.metalake)
        """Makes resource names in the client's metalake."""

    @property
    def api(self) -> Api:
        """Every RPC, with resource names and messages."""
        return Api(self._transport)

    @property
    def url(self) -> str:
        return self._transport.url

    def with_metalake(self: Self, metalake: str) -> Self:
        """The same connection, for another metalake."""
        other = copy.copy(self)
        other.names = Names(metalake)
        return other

    def with_timeout(self: Self, seconds: float | None) -> Self:
        """The same connection, with another time limit for each call."""
        other = copy.copy(self)
        other._transport = replace(self._transport, timeout=seconds)
        return other

    def close(self) -> None:
        """Closes the connection, also for the clients that `with_…` made from this one."""
        self._transport.channel.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r}, metalake={self.names.metalake_id!r})"
