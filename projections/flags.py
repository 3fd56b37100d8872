"""The review queue: which records were in which item, and when."""

from collections.abc import Sequence

from sqlalchemy import Column, Connection, Index, MetaData, Table, Text, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.review import Cleared, Flagged, Reopened, Settled
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION, among, only
from stilltrue.infra.db.rows import insert_rows
from stilltrue.infra.db.statistics import TENANT
from stilltrue.projections.base import Projection, Tables

metadata = MetaData()

flags = Table(
    "flags",
    metadata,
    Column("tenant", TENANT, primary_key=True),
    Column("item", NAME, primary_key=True),
    Column("id", NAME, primary_key=True),
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("reason", Text, nullable=False),
    Column("flagged_at", INSTANT, nullable=False),
    Column("closed_at", INSTANT),
    Column("verdict", Text),
    Index("flags_by_id", "tenant", "id"),
    Index("flags_open", "tenant", "position", "item", **only("closed_at IS NULL")),
)


class Flags(Projection):
    """An item is open while it has a row with no `closed_at`. `verdict` is set only where a person settled it."""

    name = "review"
    tables = (flags,)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        table = tables["flags"]
        raised: list[Flagged] = []
        for event in events:
            if isinstance(event, Flagged):
                raised.append(event)
            elif isinstance(event, Cleared | Settled | Reopened):
                _raise(connection, table, raised)
                raised = []
                _close(connection, table, event)
        _raise(connection, table, raised)


def _raise(connection: Connection, table: Table, events: Sequence[Flagged]) -> None:
    """What a person has settled is not asked again. A quarantine is, since nothing else would release it."""
    if not events:
        return
    c = table.c
    asked = (among(c.tenant, {e.tenant for e in events}), among(c.item, {e.item for e in events}))
    query = select(c.tenant, c.item, c.id).where(*asked, c.verdict.is_not(None), c.reason != "quarantine")
    settled = {tuple(row) for row in connection.execute(query)}
    rows = []
    for e in events:
        if any((e.tenant, e.item, record_id) not in settled for record_id in e.ids):
            rows += [(e.tenant, e.item, one, e.position, e.reason, e.recorded_at, None, None) for one in set(e.ids)]
    insert_rows(connection, table, rows)


def _close(connection: Connection, table: Table, event: Cleared | Settled | Reopened) -> None:
    c = table.c
    if isinstance(event, Reopened):
        its = table.update().where(c.tenant == event.tenant, c.item == event.item, c.position < event.settled)
        connection.execute(its.values(verdict=None))
        return
    close = table.update().where(c.tenant == event.tenant, c.item == event.item, c.closed_at.is_(None))
    if isinstance(event, Cleared):
        connection.execute(close.where(among(c.id, event.ids)).values(closed_at=event.recorded_at))
    else:
        connection.execute(close.values(closed_at=event.recorded_at, verdict=event.verdict))
