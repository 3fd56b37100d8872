"""The event store's notifications, read a page at a time from one snapshot."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from sqlalchemy import Connection

from stilltrue.domain.events import EVENT_TYPES, Event
from stilltrue.domain.events.removal import Removal
from stilltrue.infra.eventstore.encoding import UnreadableEventError, topic_of
from stilltrue.infra.eventstore.mapper import EventMapper, LoggedEvent, OrjsonTranscoder
from stilltrue.infra.eventstore.recorder import Joined, Recorder
from stilltrue.replay.verify.report import DamagedError, Problem

PAGE = 2000
REMOVAL_TOPICS = tuple(topic_of(kind) for kind in EVENT_TYPES.values() if issubclass(kind, Removal))
_MAPPER = EventMapper(OrjsonTranscoder())

OnProgress: TypeAlias = Callable[[int, int | None], None]
"""Told how many events are done, and of how many."""


def unwatched(done: int, of: int | None) -> None:
    pass


def stored_page(connection: Connection, after: int | None, limit: int = PAGE) -> Sequence[LoggedEvent]:
    return Recorder(Joined(connection)).select_notifications(after, limit, inclusive_of_start=False)


def stored_pages(connection: Connection, after: int | None = None) -> Iterator[Sequence[LoggedEvent]]:
    """By default every row, even one at a position that no event should have."""
    while page := stored_page(connection, after):
        yield page
        after = page[-1].id


def decoded(page: Sequence[LoggedEvent]) -> list[Event]:
    events: list[Event] = []
    try:
        for row in page:
            events.append(_MAPPER.to_domain_event(row))
    except UnreadableEventError:
        message = "the event cannot be read: it is damaged, or from a later stilltrue"
        raise DamagedError(Problem("log", message, page[len(events)].id)) from None
    return events
