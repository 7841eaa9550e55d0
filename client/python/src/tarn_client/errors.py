"""One exception for each status code. `reason` tells apart the errors that share a code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from grpc import StatusCode

from . import v1


class Violation(NamedTuple):
    """What is wrong with one field of a request, such as `sources[0].filter.include[1]`."""

    field: str
    description: str


class TarnError(Exception):
    """The base of every error that this package raises about Tarn."""

    code: ClassVar[StatusCode] = StatusCode.UNKNOWN

    def __init__(
        self,
        message: str,
        reason: str = "",
        violations: Sequence[Violation] = (),
        request_id: str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.reason = reason
        """Tarn's stable reason, such as `ETAG_MISMATCH`. Empty if the server did not say it."""
        self.violations = tuple(violations)
        self.request_id = request_id
        """What to look for in the server's log."""

    def __str__(self) -> str:
        return f"{self.message} ({self.reason})" if self.reason else self.message


class AbortedError(TarnError):
    """Another change came first. Read again, and then retry."""

    code = StatusCode.ABORTED


class AlreadyExistsError(TarnError):
    code = StatusCode.ALREADY_EXISTS


class CancelledError(TarnError):
    code = StatusCode.CANCELLED


class DataLossError(TarnError):
    code = StatusCode.DATA_LOSS


class DeadlineExceededError(TarnError, TimeoutError):
    """A time limit passed. A change may still have been made."""

    code = StatusCode.DEADLINE_EXCEEDED


class FailedPreconditionError(TarnError):
    code = StatusCode.FAILED_PRECONDITION


class InternalError(TarnError):
    code = StatusCode.INTERNAL


class InvalidArgumentError(TarnError, ValueError):
    """Also raised without a call, for a malformed name or setting."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(TarnError):
    code = StatusCode.NOT_FOUND


class OutOfRangeError(TarnError):
    code = StatusCode.OUT_OF_RANGE


class PermissionDeniedError(TarnError):
    code = StatusCode.PERMISSION_DENIED


class ResourceExhaustedError(TarnError):
    code = StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(TarnError):
    code = StatusCode.UNAUTHENTICATED


class UnavailableError(TarnError):
    """Tarn, or something that it needs, cannot answer now."""

    code = StatusCode.UNAVAILABLE


class UnimplementedError(TarnError):
    code = StatusCode.UNIMPLEMENTED


class UnreachableError(UnavailableError):
    """No answer came from Tarn itself."""


class RunError(TarnError):
    """A run failed, was cancelled, or did only part of its work."""

    def __init__(self, run: v1.Run) -> None:
        state = v1.RunState.Name(run.state).removeprefix("RUN_STATE_").lower()
        cause = f": {run.message}" if run.message else ""
        super().__init__(f"{run.name} ended as {state}{cause}")
        self.run = run

    def __reduce__(self) -> tuple[type[RunError], tuple[v1.Run]]:
        return type(self), (self.run,)
