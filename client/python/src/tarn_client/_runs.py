"""Short methods for starting runs and waiting for them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from . import v1
from ._following import Following
from ._iterators import Stream
from ._session import Session
from .api import Api
from .errors import DeadlineExceededError, NotFoundError, RunError

_UNDER_WAY = (v1.RUN_STATE_UNSPECIFIED, v1.RUN_STATE_QUEUED, v1.RUN_STATE_RUNNING)


class Runs(Session):
    def ingest(
        self,
        name: str,
        *sources: v1.IngestionSource,
        timeout: float | None = None,
        check: bool = True,
    ) -> v1.Run:
        """Runs an ingestion, and waits. Given sources, it first saves them as its only ones."""
        item = self.names.of("ingestions", name)
        if sources:
            self._save_sources(item, sources)
        return self.run(item, timeout=timeout, check=check)

    def run(
        self,
        item: str,
        *,
        parameters: Mapping[str, str] | None = None,
        timeout: float | None = None,
        check: bool = True,
    ) -> v1.Run:
        """Starts the ingestion, flow or tap with this resource name, and waits."""
        started = self.api.start_run(item=item, parameters=parameters)
        return self.wait(started, timeout=timeout, check=check)

    def wait(
        self, run: v1.Run | str, *, timeout: float | None = None, check: bool = True
    ) -> v1.Run:
        """Returns the ended run. With `check`, one that did not wholly succeed is a RunError.

        After `timeout` seconds it raises DeadlineExceededError, and the run goes on.
        """
        name = self._run_name(run)
        try:
            with self._watch(name, timeout) as updates:
                *_, ended = (it for it in updates if it.state not in _UNDER_WAY)
        except DeadlineExceededError:
            if timeout is None:
                raise
            raise DeadlineExceededError(f"{name} has not ended after {timeout:g} s") from None
        if check and ended.state != v1.RUN_STATE_SUCCEEDED:
            raise RunError(ended)
        return ended

    def watch_run(self, run: v1.Run | str) -> Stream[v1.Run]:
        """The run now and whenever it changes, until it ends, also across a server's restart."""
        return self._watch(self._run_name(run), None)

    def _watch(self, name: str, timeout: float | None) -> Stream[v1.Run]:
        deadline = None if timeout is None else time.monotonic() + timeout

        def open_stream(_: v1.Run | None) -> Stream[v1.Run]:
            left = None if deadline is None else max(0, deadline - time.monotonic())
            return Api(replace(self._transport, stream_timeout=left)).watch_run(name=name)

        following = Following(open_stream)

        def until_ended() -> Iterator[v1.Run]:
            for run in following:
                yield run
                if run.state not in _UNDER_WAY:
                    return

        return Stream(until_ended(), following.close)

    def _run_name(self, run: v1.Run | str) -> str:
        return self.names.of("runs", run) if isinstance(run, str) else run.name

    def _save_sources(self, name: str, sources: tuple[v1.IngestionSource, ...]) -> None:
        # An update replaces everything, so the comment, label and schedule are sent back.
        try:
            ingestion = self.api.get_ingestion(name=name)
        except NotFoundError:
            ingestion = v1.Ingestion(name=name)
        del ingestion.sources[:]
        ingestion.sources.extend(sources)
        self.api.update_ingestion(ingestion=ingestion, allow_missing=True)
