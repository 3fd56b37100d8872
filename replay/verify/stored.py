"""The log's rows as they are stored, read a page at a time from one snapshot."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection

from stilltrue.domain.events import EVENT_TYPES, Event
from stilltrue.domain.events.removal import Removal
from stilltrue.infra.eventstore.mapper import UnreadableEventError, decode, topic_of
from stilltrue.replay.verify.report import DamagedError, Problem

PAGE = 2000
PAGE_BYTES = 4 * 1024 * 1024
REMOVAL_TOPICS = tuple(topic_of(kind) for kind in EVENT_TYPES.values() if issubclass(kind, Removal))

Stored: TypeAlias = tuple[int, str, int, str, bytes, bytes, bytes | None, bytes | None]
"""Position, stream, version, topic, state, node, salt and body."""
OnProgress: TypeAlias = Callable[[int, int | None], None]
"""Told how many events are done, and of how many."""


def unwatched(done: int, of: int | None) -> None:
    pass


def stored_page(connection: Connection, after: int | None, limit: int = PAGE) -> list[Stored]:
    # As bytes, since those are what is hashed, and a driver's complaint about bad text would quote it.
    raw = "CAST({} AS BLOB)" if connection.dialect.name == "sqlite" else "convert_to({}, 'UTF8')"
    start = "" if after is None else f"WHERE e.position > {after:d}"
    page: list[Any] = []
    size = 0
    with connection.exec_driver_sql(
        f"SELECT e.position, stream, version, topic, {raw.format('state')}, node, salt, {raw.format('body')} "
        f"FROM events e LEFT JOIN contents c ON c.position = e.position {start} ORDER BY e.position LIMIT {limit:d}"
    ) as result:
        while size < PAGE_BYTES and (rows := result.fetchmany(100)):
            page += rows
            size += sum(len(row[4] or b"") + len(row[7] or b"") for row in rows)
    return page


def stored_pages(connection: Connection, after: int | None = None) -> Iterator[list[Stored]]:
    """By default every row, even one at a position that no event should have."""
    while page := stored_page(connection, after):
        yield page
        after = page[-1][0]


def decoded(page: Sequence[Stored]) -> list[Event]:
    events: list[Event] = []
    try:
        for row in page:
            events.append(decode(row[4], row[7]))  # type: ignore[arg-type]
    except UnreadableEventError:
        message = "the event cannot be read: it is damaged, or from a later stilltrue"
        raise DamagedError(Problem("log", message, page[len(events)][0])) from None
    return events
