"""The channel to a server, and the four shapes of a call."""

from __future__ import annotations

import copy
import ssl
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from ._iterators import Pager, Stream
from ._settings import Settings
from ._status import translated
from ._uploads import Source, Upload
from .errors import InvalidArgumentError

Request = TypeVar("Request", bound=Message)
Reply = TypeVar("Reply", bound=Message)
Item = TypeVar("Item")

_OPTIONS = {
    "grpc.max_receive_message_length": 512 << 20,
    # Field violations travel in a header, and a long list of them outgrows the default.
    "grpc.max_metadata_size": 4 << 20,
    # A stream may be quiet for hours. Pings notice a server that went silent.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
    # Calls fail at once between attempts to connect, so those must not grow minutes apart.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.service_config_disable_resolution": 1,
    "grpc.primary_user_agent": "tarn-client-python",
}


def filled(kind: type[Request], request: Request | None, fields: Mapping[str, object]) -> Request:
    """A copy of `request`, in which each field that is not None replaces its own."""
    if request is not None and not isinstance(request, kind):
        given_type = type(request).__name__
        raise TypeError(f"expected a {kind.__name__} or its fields by name, not a {given_type}")
    given = {name: value for name, value in fields.items() if value is not None}
    for name, value in given.items():
        # Protobuf would take it for a list of letters.
        if isinstance(value, str) and hasattr(getattr(kind(), name), "append"):
            raise TypeError(f"{name} takes a list, not one string")
    merged = kind() if request is None else copy.deepcopy(request)
    for name in given:
        merged.ClearField(name)
    merged.MergeFrom(kind(**given))
    return merged


def _trusted(ca_cert: str) -> bytes | None:
    # gRPC's own list, which None stands for, lacks what was added to the system's.
    file = ca_cert or ssl.get_default_verify_paths().cafile
    if not file:
        return None
    try:
        pem = Path(file).read_bytes()
    except OSError as error:
        raise InvalidArgumentError(f"cannot read {file}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise InvalidArgumentError(f"{file} holds no certificate in PEM form")
    return pem


def _serialized(message: Message) -> bytes:
    return message.SerializeToString()


@dataclass(frozen=True)
class Transport:
    channel: grpc.Channel
    url: str
    metadata: tuple[tuple[str, str], ...] = field(repr=False)
    # For a call with one request and one reply.
    timeout: float | None = None
    # For a stream, from its start to its end.
    stream_timeout: float | None = None

    @classmethod
    def open(cls, settings: Settings, timeout: float | None) -> Transport:
        origin = settings.origin
        target = f"dns:///{origin.authority}"
        options = [*_OPTIONS.items(), ("grpc.enable_http_proxy", int(not origin.is_loopback))]
        if origin.is_secure:
            credentials = grpc.ssl_channel_credentials(_trusted(settings.ca_cert))
            channel = grpc.secure_channel(target, credentials, options)
        else:
            channel = grpc.insecure_channel(target, options)
        metadata = (("authorization", f"Bearer {settings.token}"),) if settings.token else ()
        return cls(channel, origin.url, metadata, timeout)

    def unary(self, path: str, request: Message, reply: type[Reply]) -> Reply:
        method = self.channel.unary_unary(path, _serialized, reply.FromString)
        try:
            return method(request, timeout=self.timeout, metadata=self.metadata)
        except grpc.RpcError as failure:
            raise translated(failure, self.url) from None

    def paged(
        self,
        path: str,
        request: Message,
        reply: type[Reply],
        items: Callable[[Reply], Iterable[Item]],
    ) -> Pager[Item, Reply]:
        def after(page: Any) -> Reply | None:
            if not page.next_page_token:
                return None
            following = filled(type(request), request, {"page_token": page.next_page_token})
            return self.unary(path, following, reply)

        return Pager(self.unary(path, request, reply), after, items)

    def stream(self, path: str, request: Message, reply: type[Reply]) -> Stream[Reply]:
        method = self.channel.unary_stream(path, _serialized, reply.FromString)
        call = method(request, timeout=self.stream_timeout, metadata=self.metadata)

        def replies() -> Iterator[Reply]:
            try:
                yield from call
            except grpc.RpcError as failure:
                raise translated(failure, self.url) from None

        return Stream(replies(), call.cancel)

    def upload(self, path: str, request: Message, reply: type[Reply], source: Source) -> Reply:
        method = self.channel.stream_unary(path, _serialized, reply.FromString)
        with Upload(request, source) as upload:
            call = method.future(upload.messages(), metadata=self.metadata)
            try:
                return call.result()
            except grpc.RpcError as failure:
                raise upload.failure or translated(failure, self.url) from None
            finally:
                # After Ctrl-C, the upload must not go on behind the caller's back.
                call.cancel()
