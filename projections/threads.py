"""What consolidation has yet to read, and the boundaries that make a thread due."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Column, Connection, Index, MetaData, Table, Text, exists, func, or_, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Change
from stilltrue.domain.events.removal import Removal
from stilltrue.domain.events.upkeep import Consolidated
from stilltrue.domain.instants import Instant, shifted
from stilltrue.domain.records import BOUNDARIES
from stilltrue.domain.review import UNREAD
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION, among
from stilltrue.infra.db.rows import insert_rows
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.flags import flags
from stilltrue.projections.records import records

metadata = MetaData()

unread = Table(
    "unread",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", NAME, nullable=False),
    Column("thread", NAME, nullable=False),
    Column("time", INSTANT, nullable=False),
    Index("unread_by_thread", "tenant", "thread"),
)

boundaries = Table(
    "boundaries",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", NAME, nullable=False),
    Column("thread", NAME, nullable=False),
    Column("time", INSTANT, nullable=False),
    Column("type", Text, nullable=False),
    Index("boundaries_by_thread", "tenant", "thread"),
)

_HEARD = BOUNDARIES | {"message", "corrected"}
QUIET = timedelta(minutes=30)
_turn = records.alias("turn")
PASSED_OVER = exists().where(
    _turn.c.position == unread.c.position,
    flags.c.tenant == _turn.c.tenant,
    flags.c.item == UNREAD,
    flags.c.id == _turn.c.id,
)
"""The rows of `unread` that the built-in extractor has met and could not read."""


class Threads(Projection):
    """A turn, a turn's replacement or a boundary is `unread` until a consolidation lists its position."""

    name = "threads"
    tables = (unread, boundaries)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        heard: list[tuple[Any, ...]] = []
        reached: list[tuple[Any, ...]] = []
        read: list[int] = []
        gone: list[int] = []
        for event in events:
            if isinstance(event, Change):
                if event.record.type not in _HEARD:
                    continue
                if event.replaces:
                    gone.append(event.replaces)
                if row := _row(event):
                    heard.append(row)
                    if event.record.type in BOUNDARIES:
                        reached.append((*row, event.record.type))
            elif isinstance(event, Consolidated):
                read += event.read
            elif isinstance(event, Removal):
                gone += event.positions
        for table, rows, done in ((tables["unread"], heard, read + gone), (tables["boundaries"], reached, gone)):
            insert_rows(connection, table, rows)
            if done:
                connection.execute(table.delete().where(among(table.c.position, done)))


def _row(event: Change) -> tuple[Any, ...] | None:
    fields, claim = event.fields, event.claim
    if fields and event.record.type in BOUNDARIES and not event.record.reverted:
        return event.position, event.tenant, fields["thread"], event.record.time
    if claim and claim.kind == "transcript" and fields.get("scope") == "episode":
        return event.position, event.tenant, fields["subject"], claim.time
    return None


def due_threads(connection: Connection, now: Instant, after: int = 0, *, again: bool = False) -> list[tuple[str, str]]:
    """The tenants and threads with something unread after a position, oldest first, that are due.

    A thread goes on after most boundaries, so what is said later waits for the next one, or for the thread to go quiet.
    A closed thread has no next. With `again`, the turns that were passed over count too.
    """
    u, b = unread.c, boundaries.c
    covers = or_(b.position >= u.position, b.time >= u.time, b.type == "thread_closed")
    bounded = exists().where(b.tenant == u.tenant, b.thread == u.thread, covers)
    query = select(u.tenant, u.thread).where(u.position > after).group_by(u.tenant, u.thread)
    query = query.having(or_(func.count().filter(bounded) > 0, func.max(u.time) <= shifted(now, -QUIET)))
    query = query if again else query.where(~PASSED_OVER)
    return [(tenant, thread) for tenant, thread in connection.execute(query.order_by(func.min(u.position)))]


def unread_threads(
    connection: Connection, tenant: str, threads: Collection[str], through: int, *, again: bool = False
) -> set[str]:
    """Those of the threads that have anything unread up to a position."""
    u = unread.c
    query = select(u.thread).where(u.tenant == tenant, among(u.thread, list(threads)), u.position <= through)
    return set(connection.scalars((query if again else query.where(~PASSED_OVER)).distinct()))


def passed_over(connection: Connection, tenant: str | None = None) -> dict[int, Instant]:
    """The position and time of each turn that waits for an extractor that can read it."""
    f = flags.c
    query = select(unread.c.position, unread.c.time).where(unread.c.position == _turn.c.position)
    query = query.where(f.item == UNREAD, f.tenant == _turn.c.tenant, f.id == _turn.c.id)
    return dict(connection.execute(query if tenant is None else query.where(f.tenant == tenant)).all())


def no_longer_unread(connection: Connection, tenant: str) -> list[str]:
    """The turns that are still in review as unread, though they have been read or removed since."""
    f = flags.c
    waits = exists().where(_turn.c.tenant == f.tenant, _turn.c.id == f.id, unread.c.position == _turn.c.position)
    query = select(f.id).where(f.tenant == tenant, f.item == UNREAD, f.closed_at.is_(None), ~waits)
    return list(connection.scalars(query.order_by(f.id)))
