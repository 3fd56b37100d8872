"""The projections that trail the log, users' own and the copies of a rebuild, and how a removal reaches them."""

from collections.abc import Iterable

from sqlalchemy import BigInteger, Boolean, Column, Connection, MetaData, Table, Text, column, inspect, select, table

from stilltrue.domain.events.removal import Erased, Removal
from stilltrue.infra.db.dialects import NAME, among
from stilltrue.infra.db.schema import projections
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.builtin import BUILT_IN

SHADOW_PREFIX = "rebuilding_"
SHADOW_SUFFIX = " (rebuilding)"

owned = Table(
    "projection_tables",
    MetaData(),
    Column("name", NAME, primary_key=True),
    Column("projection", NAME, nullable=False),
    Column("event_column", Text),
    Column("stale", Boolean, nullable=False),
)
"""Enough about each trailing table to erase from it in a process that does not have its code. Made on first use."""


def copies(projection: Projection, prefix: str, schema: str | None = None) -> Tables:
    """The projection's tables under other names, keyed by their own."""
    metadata = MetaData()
    return {t.name: t.to_metadata(metadata, schema=schema, name=prefix + t.name) for t in projection.tables}  # type: ignore[arg-type]


def event_column(of: Table) -> str | None:
    """The column that names the one event from which a row comes, if the table has marked one."""
    return next((one.name for one in of.columns if one.info.get("event")), None)


def enrol(connection: Connection, name: str, version: int, tables: Iterable[Table], position: int = 0) -> None:
    """Note who owns some tables, and how far they have come. A new name needs the ledger's lock."""
    owned.create(connection, checkfirst=True)
    connection.execute(owned.delete().where(owned.c.projection == name))
    rows = [{"name": t.name, "projection": name, "event_column": event_column(t), "stale": False} for t in tables]
    connection.execute(owned.insert(), rows)
    progress = {"version": version, "position": position, "error": None}
    if not connection.execute(projections.update().where(projections.c.name == name).values(progress)).rowcount:
        connection.execute(projections.insert().values(name=name, **progress))


def forget(connection: Connection, removal: Removal) -> None:
    """Take removed content out of every trailing table, in the removal's own transaction. No user's code runs."""
    p = projections.c
    trailing = connection.execute(select(projections).where(p.position.is_not(None)).order_by(p.name).with_for_update())
    for name, version, position, _ in trailing.all():
        inspector = inspect(connection)
        listed = connection.execute(select(owned).where(owned.c.projection == name)).all()
        present = [row for row in listed if inspector.has_table(row.name)]
        # A stale table still holds purged text, which an erasure no longer lists.
        if position < min(removal.positions, default=position + 1) and not any(row.stale for row in listed):
            continue
        built_in = next((b for b in BUILT_IN if (b.name + SHADOW_SUFFIX, b.version) == (name, version)), None)
        if built_in and len(present) == len(built_in.tables):
            # The replay meets this event again in its turn, and adds the bars then.
            built_in.apply(connection, copies(built_in, SHADOW_PREFIX), [removal.model_copy(update={"bars": ()})])
        elif all(row.event_column in [c["name"] for c in inspector.get_columns(row.name)] for row in present):
            for row in present:
                source = column(row.event_column, BigInteger)
                connection.execute(table(row.name, source).delete().where(among(source, removal.positions)))
        elif isinstance(removal, Erased) or name.endswith(SHADOW_SUFFIX):
            for row in present:
                connection.execute(table(row.name).delete())
            connection.execute(projections.update().where(p.name == name).values(position=0))
            connection.execute(owned.update().where(owned.c.projection == name).values(stale=False))
        else:
            connection.execute(owned.update().where(owned.c.projection == name).values(stale=True))
