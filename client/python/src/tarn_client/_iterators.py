"""What lists and streams return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
Page = TypeVar("Page")
Self = TypeVar("Self")


class Pager(Generic[Item, Page]):
    """The items of every page. A page after the first is fetched when a loop reaches it."""

    def __init__(
        self,
        first_page: Page,
        after: Callable[[Page], Page | None],
        items: Callable[[Page], Iterable[Item]],
    ) -> None:
        self.first_page = first_page
        """The first reply, which may have more than items, such as a search's facets."""
        self._after = after
        self._items = items

    def pages(self) -> Iterator[Page]:
        page: Page | None = self.first_page
        while page is not None:
            yield page
            page = self._after(page)

    def __iter__(self) -> Iterator[Item]:
        for page in self.pages():
            yield from self._items(page)


class Stream(Iterator[Item]):
    """Items as the server sends them. Closing it, or leaving its `with`, cancels the call."""

    def __init__(self, items: Iterator[Item], cancel: Callable[[], object]) -> None:
        self._items = items
        self._cancel = cancel
        self._is_closed = False

    def __next__(self) -> Item:
        try:
            if not self._is_closed:
                return next(self._items)
        except Exception:
            # Whatever closing made of a waiting loop is no news to the one who closed.
            if not self._is_closed:
                raise
        raise StopIteration

    def close(self) -> None:
        """Another thread may call it, to end a loop that is waiting."""
        self._is_closed = True
        self._cancel()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
