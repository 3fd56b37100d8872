"""The part of a thread that one consolidation reads: what is unread, and enough of the rest to make sense of it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, exists, select

from stilltrue.domain.claims import Entry
from stilltrue.domain.extraction import Turn
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.infra.db.dialects import among
from stilltrue.projections.records import records
from stilltrue.projections.repository import SqlRepository
from stilltrue.projections.threads import PASSED_OVER, boundaries, unread
from stilltrue.projections.usage import served_in

UNREAD_AT_ONCE = 500
CONTEXT_TURNS = 20
DISTILLED = "distilled-"
"""How the id of every record that consolidation writes begins."""

_r, _u, _b = records.c, unread.c, boundaries.c


@dataclass(frozen=True)
class Excerpt:
    tenant: str
    thread: str
    positions: list[int]
    """The unread turns and boundaries that it covers."""
    turns: list[Turn]
    entries: dict[str, Entry]
    """The stored record of each turn."""
    fresh: frozenset[str]
    """The turns that no consolidation has read."""
    served: list[str]
    boundary: str | None
    """The type of the thread's latest boundary."""
    tasks_ended: Instant | None

    def is_current(self, connection: Connection, identity_map: IdentityMap) -> bool:
        """Whether no turn has since been read by another runner, corrected or erased."""
        waiting = connection.scalars(select(_u.position).where(among(_u.position, self.positions))).all()
        then = self.entries
        return len(waiting) == len(self.positions) and all(
            _stands(entry) and entry.placement == then[entry.id].placement for entry in identity_map.all(then)
        )


def read_excerpt(connection: Connection, tenant: str, thread: str, through: int, *, again: bool) -> Excerpt | None:
    """None when the thread has nothing unread up to a position. `again` takes in the turns that were passed over."""
    waiting = select(_r.position, _r.id, _r.valid_from).join_from(unread, records, _r.position == _u.position)
    waiting = waiting.where(_u.tenant == tenant, _u.thread == thread, _u.position <= through)
    waiting = waiting if again else waiting.where(~PASSED_OVER)
    rows = connection.execute(waiting.order_by(_u.time, _u.position).limit(UNREAD_AT_ONCE)).all()
    if not rows:
        return None
    identity_map = IdentityMap(SqlRepository(tenant, lambda: connection))
    said = [row for row in rows if row.valid_from]
    fresh = list(filter(_stands, identity_map.all([row.id for row in said])))
    context = list(filter(_stands, identity_map.all(_context(connection, tenant, thread, said)))) if fresh else []
    new = set(fresh)
    entries = sorted({*fresh, *context}, key=lambda entry: _order(identity_map, entry))
    reached = select(_b.type, _b.time).where(_b.tenant == tenant, _b.thread == thread)
    reached = reached.order_by(_b.time.desc(), _b.position.desc()).limit(1)
    ended = connection.execute(reached.where(_b.type != "context_compacted")).first()
    return Excerpt(
        tenant,
        thread,
        sorted(row.position for row in rows),
        [_turn(identity_map, entry, read=entry not in new) for entry in entries],
        {entry.id: entry for entry in entries},
        frozenset(entry.id for entry in fresh),
        _served(connection, tenant, thread) if fresh else [],
        connection.scalar(reached),
        ended.time if ended else None,
    )


def _stands(entry: Entry) -> bool:
    return entry.claim is not None and entry.content is not None and entry.placement.struck_by is None


def _context(connection: Connection, tenant: str, thread: str, said: list[Row[*tuple[Any, ...]]]) -> list[str]:
    """Turns already read: those on either side of the first new one, and the last to say `about`."""
    of_thread = (_r.tenant == tenant, _r.subject == thread, _r.scope == "episode", ~_r.replaced)
    turns = select(_r.id).where(*of_thread, _r.kind == "transcript", ~exists().where(_u.position == _r.position))
    first = min(row.valid_from for row in said)
    before = turns.where(_r.valid_from <= first).order_by(_r.valid_from.desc(), _r.position.desc())
    queries: list[Select[Any]] = [
        before.limit(CONTEXT_TURNS),
        before.where(_r.details.contains('"about":')).limit(1),
        turns.where(_r.valid_from > first).order_by(_r.valid_from, _r.position).limit(CONTEXT_TURNS),
    ]
    return list({turn for query in queries for turn in connection.scalars(query)})


def _original(identity_map: IdentityMap, entry: Entry) -> Entry:
    """The turn that a correction replaced. It has the role and the place in the thread."""
    seen = {entry}
    while entry.header.type == "corrected" and (target := identity_map.get(entry.header.target)) and target not in seen:
        seen.add(entry := target)
    return entry


def _order(identity_map: IdentityMap, entry: Entry) -> tuple[Instant, int]:
    return claim_of(entry).time, _original(identity_map, entry).placement.position


def _turn(identity_map: IdentityMap, entry: Entry, *, read: bool) -> Turn:
    fields, original = entry.fields or {}, _original(identity_map, entry)
    # Only a message says who spoke. Any other transcript may hold tool output, which must author nothing.
    role = original.fields.get("role") if original.fields and original.header.type == "message" else "unknown"
    said = moment_of(claim_of(entry).time)
    return Turn(entry.id, fields.get("speaker"), role, fields["fact"], said, fields.get("about", {}), read)


def _served(connection: Connection, tenant: str, thread: str) -> list[str]:
    """The facts that the thread was shown. Being shown its own turns and notes makes no echo of them."""
    if not (ids := served_in(connection, tenant, thread)):
        return []
    query = select(_r.fact).where(_r.tenant == tenant, among(_r.id, ids), ~_r.replaced, _r.fact.is_not(None))
    return list(connection.scalars(query.where((_r.scope != "episode") | (_r.subject != thread)).order_by(_r.position)))
