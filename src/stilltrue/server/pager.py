"""Pages that stay true to the first one while writes go on."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeAlias, TypeVar

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import Instant, instant, present
from stilltrue.server.parameters import Paging

T = TypeVar("T")
Place: TypeAlias = tuple[list[str], str]
"""What a listing is sorted by, as far as an item shows it, and the item's id."""

_EARLIEST: Instant = "1000-01-01T00:00:00.000000Z"


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    """`next_cursor` is null on the last page."""

    items: list[T]
    next_cursor: str | None


class Pager:
    """One page of one listing.

    A cursor is encrypted, since it holds a subject's name and the time of the ledger's last write, and travels in
    URLs. It is bound to its listing and to the caller's reach.
    """

    def __init__(self, view: Ledger, listing: str, asked: Paging) -> None:
        self._view, self._limit, self._cipher = view, asked.limit, AESSIV(view.cursor_key())
        grant = view.grant
        self._bound = [orjson.dumps([listing, asked.given("limit"), grant.tenant, grant.scopes, grant.subjects])]
        self._state: dict[str, Any] = {} if asked.cursor is None else self._opened(asked.cursor)

    @property
    def head(self) -> Instant:
        """The recorded time of the first page. Whatever is written from then on is recorded later."""
        if "head" not in self._state:
            self._state["head"] = max(self._view.last_recorded(), _EARLIEST)
        return str(self._state["head"])

    @property
    def now(self) -> Instant:
        return str(self._state.setdefault("now", present(instant(self._view.clock()), self.head)))

    def clocks(self, valid_at: Instant | None, known_at: Instant | None) -> dict[str, Any]:
        """The clocks that were asked for, stopped where they stood for the first page."""
        return {"valid_at": valid_at or known_at or self.now, "known_at": min(known_at or self.head, self.head)}

    def by_offset(self, read: Callable[[int, int], list[T]], place: Callable[[T], Place]) -> Page[T]:
        """`read` takes an offset and a limit."""
        start, last = self._state.get("offset", 0), self._state.get("last", [])
        items = read(max(start - 1, 0), self._limit + 1 + bool(start))
        if start and items and list(place(items[0])) == last:
            del items[0]
        elif start:
            # Removed items have shifted the rest. If the last one seen has gone too, its equals in the order are
            # given again, and none is skipped.
            items = read(0, start + self._limit + 1)
            places = [place(item) for item in items]
            sorted_before = sum(order < last[0] for order, _ in places)
            start = next((at for at, one in enumerate(places, 1) if list(one) == last), sorted_before)
            del items[:start]
        return self._page(items, lambda item: {"offset": start + self._limit, "last": place(item)})

    def by_position(self, read: Callable[[int], Iterable[T]], after: int, position: Callable[[T], int]) -> Page[T]:
        """`read` gives what follows a position of the log."""
        items = list(islice(read(self._state.get("after", after)), self._limit + 1))
        return self._page(items, lambda item: {"after": position(item)})

    def _page(self, items: list[T], mark: Callable[[T], dict[str, Any]]) -> Page[T]:
        if len(items) <= self._limit:
            return Page(items, None)
        sealed = self._cipher.encrypt(orjson.dumps(self._state | mark(items[self._limit - 1])), self._bound)
        return Page(items[: self._limit], urlsafe_b64encode(sealed).decode().rstrip("="))

    def _opened(self, cursor: str) -> dict[str, Any]:
        try:
            return dict(orjson.loads(self._cipher.decrypt(urlsafe_b64decode(f"{cursor}=="), self._bound)))
        except (ValueError, InvalidTag):
            raise StilltrueError(
                "`cursor` is not from this listing: send it whole, with the parameters of the first page"
            ) from None
