"""The projections that every append updates in its own transaction, because decisions and reads depend on them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from stilltrue.domain.events import Event
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.infra.db.schema import projections
from stilltrue.projections.aliases import Aliases
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.flags import Flags
from stilltrue.projections.keys import AccessKeys
from stilltrue.projections.records import Records
from stilltrue.projections.threads import Threads
from stilltrue.projections.timeline import Timeline
from stilltrue.projections.views import create_views

BUILT_IN: tuple[Projection, ...] = (Records(), Timeline(), Flags(), Aliases(), Threads(), AccessKeys())
_RECORDED = ("recorded_at", "recorded_from", "recorded_until", "flagged_at", "closed_at", "created_at", "revoked_at")


def apply_built_in(connection: Connection, projection: Projection, tables: Tables, events: Sequence[Event]) -> None:
    """Apply events. A reset of the clock brings back every recorded time that its tenant has beyond it."""
    start = 0
    for end, event in enumerate(events, 1):
        if type(event) is ClockReset:
            projection.apply(connection, tables, events[start:end])
            start, at = end, event.recorded_at
            for table in tables.values():
                for column in (column for column in table.columns if column.name in _RECORDED):
                    connection.execute(
                        table.update().where(table.c.tenant == event.tenant, column > at).values({column: at})
                    )
    projection.apply(connection, tables, events[start:])


def create_built_in(connection: Connection) -> None:
    """Make the empty tables and views of a new ledger. A null position means always at the head."""
    if connection.execute(projections.select().limit(1)).first():
        return
    for projection in BUILT_IN:
        for table in projection.tables:
            table.create(connection)
        connection.execute(projections.insert().values(name=projection.name, version=projection.version))
    create_views(connection)
