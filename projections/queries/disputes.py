"""The review items that a memory was in, and how each ended."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from stilltrue.domain.events import Event
from stilltrue.domain.events.review import Cleared, Reopened, Settled
from stilltrue.domain.instants import moment_of
from stilltrue.domain.review import UNREAD
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import events
from stilltrue.infra.eventstore.application import events_at
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Reader

_f = flags.c
_ENDINGS = [topic_of(one) for one in (Cleared, Settled, Reopened)]


@dataclass(frozen=True, slots=True)
class Verdict:
    """How an item ended: a person's verdict, `reopened`, or `cleared` where later records answered it."""

    position: int
    verdict: str
    kept: str | None
    by: str | None
    reason: str | None
    at: datetime


@dataclass(frozen=True, slots=True)
class Dispute:
    item: str
    reason: str
    flagged_at: datetime
    rivals: list[str]
    """The other sides."""
    verdicts: list[Verdict]
    """In order. Empty while it has been open all along."""
    positions: list[int]
    """Of all the item's events."""


def disputes(reader: Reader, ids: Collection[str]) -> list[Dispute]:
    """Those of these records, as known at the reader's time. A confined grant sees only those wholly inside it."""
    connection, selection = reader.connection, reader.selection
    known = [_f.tenant == selection.tenant, *([_f.flagged_at <= selection.known_at] if selection.known_at else [])]
    items = set(connection.scalars(select(_f.item).where(*known, among(_f.id, list(ids)), _f.item != UNREAD)))
    rows = connection.execute(select(flags).where(*known, among(_f.item, items)).order_by(_f.position)).all()
    found = []
    for item in dict.fromkeys(row.item for row in rows):
        its = [row for row in rows if row.item == item]
        rivals = sorted({row.id for row in its}.difference(ids))
        if selection.grant.confined and len(reader.named(rivals)) < len(rivals):
            continue
        ended = _endings(reader, item, its[0].position) if any(row.closed_at for row in its) else []
        verdicts = [_verdict(event) for event in ended if not isinstance(event, Cleared) or set(event.ids) & set(ids)]
        positions = sorted({*(row.position for row in its), *(event.position for event in ended)})
        found.append(Dispute(item, its[0].reason, moment_of(its[0].flagged_at), rivals, verdicts, positions))
    return found


def _endings(reader: Reader, item: str, after: int) -> list[Event]:
    e, selection = events.c, reader.selection
    query = select(e.position).where(e.stream == selection.tenant, e.version > after, e.topic.in_(_ENDINGS))
    positions = reader.connection.scalars(query.where(e.state.contains(f'"item":"{item}"', autoescape=True))).all()
    return [one for one in events_at(reader.connection, positions) if one.recorded_at <= (selection.known_at or "~")]


def _verdict(event: Event) -> Verdict:
    said, at = event.content or {}, moment_of(event.recorded_at)
    verdict, kept = (event.verdict, event.kept) if isinstance(event, Settled) else (event.name, None)
    return Verdict(event.position, verdict, kept, said.get("by"), said.get("reason"), at)
