"""From gRPC's errors to ours."""

from typing import cast

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from .errors import TarnError, UnavailableError, UnreachableError, Violation

_BY_CODE = {it.code: it for it in TarnError.__subclasses__() if it.code != TarnError.code}


def translated(failure: grpc.RpcError, url: str) -> TarnError:
    # Every error that a channel raises is also its call.
    call = cast(grpc.Call, failure)
    values = dict([*(call.initial_metadata() or ()), *(call.trailing_metadata() or ())])
    info, request = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    details = values.get("grpc-status-details-bin")
    try:
        status = status_pb2.Status.FromString(details if isinstance(details, bytes) else b"")
        for detail in status.details:
            # Each unpacks only its own type.
            detail.Unpack(info)
            detail.Unpack(request)
    except DecodeError:
        # The code and the message still stand.
        info.Clear()

    kind = _BY_CODE.get(failure.code(), TarnError)
    message = failure.details() or failure.code().name
    reason = info.reason if info.domain == "tarn" else ""
    if kind is UnavailableError and not reason:
        kind, message = UnreachableError, f"cannot reach Tarn at {url}: {message}"
    violations = [Violation(it.field, it.description) for it in request.field_violations]
    return kind(message, reason, violations, str(values.get("x-request-id", "")))
