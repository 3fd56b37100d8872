"""What a thread was shown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar, cast

from sqlalchemy import Connection, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.usage import Asked, Served
from stilltrue.domain.instants import moment_of
from stilltrue.domain.memory import Memory
from stilltrue.domain.names import KeyedHasher
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents, events, head
from stilltrue.infra.eventstore.application import events_at
from stilltrue.infra.eventstore.encoding import decode, topic_of
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.records import mentions

E = TypeVar("E", bound=Event)

_PAGE = 1000
_e = events.c
_EVENTS = select(_e.state, contents.c.body).outerjoin(contents, contents.c.position == _e.position)


@dataclass(frozen=True, slots=True)
class Serving:
    """One briefing or recall, with its memories as they stood then."""

    position: int
    served_at: datetime
    agent: str | None
    memories: list[Memory]
    removed: list[str]
    """The ids of those since erased or purged."""
    question: str | None = None
    """That of a recall, or a briefing's task."""


def served_in(connection: Connection, tenant: str, thread: str) -> list[str]:
    """The ids of the memories that a thread was shown, in the order first shown."""
    return list(dict.fromkeys(name for event in served_to(connection, tenant, thread) for name in event.ids))


def servings(reader: Reader, thread: str) -> Iterator[Serving]:
    served = served_to(reader.connection, reader.selection.tenant, thread)
    asked = questions(reader.connection, served)
    for event in served:
        then = replace(reader.selection, valid_at=event.valid_at, known_at=event.known_at)
        found = Reader(reader.connection, then, event.valid_at).named(event.ids)
        yield Serving(
            event.position,
            moment_of(event.recorded_at),
            (event.content or {}).get("agent"),
            [found[name] for name in event.ids if name in found],
            [name for name in event.ids if name not in found],
            asked.get(event.position),
        )


def questions(connection: Connection, served: Iterable[Served]) -> dict[int, str]:
    """By position, what these servings answered, unless that was erased."""
    following = events_at(connection, [event.position + 1 for event in served])
    return {e.serving: next(iter(e.content.values())) for e in following if isinstance(e, Asked) and e.content}


def newest_first(connection: Connection, tenant: str, event_type: type[E]) -> Iterator[E]:
    """A tenant's events of one type."""
    query = _EVENTS.where(_e.stream == tenant, _e.topic == topic_of(event_type)).order_by(_e.version.desc())
    rest = query = query.limit(_PAGE)
    while page := [cast("E", decode(state, body)) for state, body in connection.execute(rest).all()]:
        yield from page
        if len(page) < _PAGE:
            return
        rest = query.where(_e.version < page[-1].position)


def hasher_of(connection: Connection) -> KeyedHasher:
    return KeyedHasher(connection.execute(select(head.c.blinding_key)).scalar_one())


def served_to(connection: Connection, tenant: str, thread: str) -> list[Served]:
    # Each of these events concerns its thread, so that erasing the thread finds it. So does this.
    hasher, m = hasher_of(connection), mentions.c
    concerning = select(m.position).where(m.tenant == tenant, m.name == hasher.subject(tenant, thread, "episode"))
    query = _EVENTS.where(among(_e.position, connection.scalars(concerning).all()), _e.topic == topic_of(Served))
    found = (decode(state, body) for state, body in connection.execute(query.order_by(_e.position)).all())
    return [event for event in found if isinstance(event, Served) and event.thread == hasher.thread(tenant, thread)]
