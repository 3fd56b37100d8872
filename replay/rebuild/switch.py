"""The last step of a rebuild: in one transaction, the rebuilt rows become the live ones."""

from collections.abc import Sequence
from contextlib import ExitStack

from sqlalchemy import Connection, Table, exists, inspect, or_, select

from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.tables import drop, same_shape, swap, swaps_safely
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.builtin import BUILT_IN
from stilltrue.projections.runner import enrol, owned
from stilltrue.projections.views import definitions
from stilltrue.replay.rebuild.catch_up import Track, advance, finish, insist_on_no_newer, positions, progress_rows
from stilltrue.replay.rebuild.copies import is_built_in
from stilltrue.replay.verify.compare import compare, same_key, unlike
from stilltrue.replay.verify.guards import restore_guards
from stilltrue.replay.verify.report import Findings
from stilltrue.replay.verify.stored import unwatched


def switch(database: Database, shadows: Sequence[Track]) -> None:
    """`shadows` are built-in projections, or one of a user's."""
    built_in = is_built_in(shadows[0].projection)
    right = _already_right(database, shadows) if built_in and not swaps_safely(database.engine) else set()
    with database.writing() as connection:
        if built_in:
            read_head(connection, lock=True)
        progress_rows(
            connection, [name for track in shadows for name in (track.name, track.projection.name)], lock=True
        )
        finish(connection, shadows)
        reached = positions(connection, shadows)
        for name, projection, tables in (track for track in shadows if track.name in reached):
            insist_on_no_newer(connection, projection)
            for live in projection.tables:
                _replace(connection, live, tables[live.name], right=live.name in right, under_views=built_in)
            connection.execute(owned.delete().where(owned.c.projection == name))
            connection.execute(schema.projections.delete().where(schema.projections.c.name == name))
            if built_in:
                connection.execute(schema.projections.delete().where(schema.projections.c.name == projection.name))
                connection.execute(schema.projections.insert().values(name=projection.name, version=projection.version))
            else:
                before = connection.scalars(select(owned.c.name).where(owned.c.projection == projection.name)).all()
                drop(connection, set(before) - tables.keys())
                enrol(connection, projection.name, projection.version, projection.tables, reached[name])
        if built_in and reached:
            connection.execute(schema.head.update().values(generation=schema.head.c.generation + 1))
            if {t.name for p in BUILT_IN for t in p.tables} <= set(inspect(connection).get_table_names()):
                restore_guards(connection)


def _replace(connection: Connection, live: Table, shadow: Table, *, right: bool, under_views: bool) -> None:
    """Where a swap is not safe, the live table stays if it can, and only the rows that differ are written."""
    if not swaps_safely(connection) and same_shape(connection, live, shadow):
        if not right:
            identical = exists().where(same_key(live, shadow), ~or_(*unlike(live, shadow).values()))
            connection.execute(live.delete().where(~identical))
            lacking = select(shadow).where(~exists().where(same_key(live, shadow)))
            connection.execute(live.insert().from_select(list(live.columns), lacking))
        indexed = [index["column_names"] for index in inspect(connection).get_indexes(live.name)]
        for index in live.indexes:
            if [column.name for column in index.columns] not in indexed:
                index.create(connection, checkfirst=True)
        drop(connection, [shadow.name])
        return
    swap(connection, live.name, shadow.name, list(definitions(connection.dialect)) if under_views else [])


def _already_right(database: Database, shadows: Sequence[Track]) -> set[str]:
    """The live tables that equal their copies. Equal at one position, they stay so, and need no work under the lock."""
    with ExitStack() as stack:
        with database.outside_transaction() as gate:
            gate.exec_driver_sql("BEGIN")
            try:
                read_head(gate, lock=True)
                advance(database, shadows, unwatched)
                connection = stack.enter_context(database.reading())
                reached = positions(connection, shadows)
            finally:
                gate.exec_driver_sql("ROLLBACK")
        pairs = [(live, t.tables[live.name]) for t in shadows if t.name in reached for live in t.projection.tables]
        return {
            live.name
            for live, shadow in pairs
            if same_shape(connection, live, shadow) and compare(connection, live, shadow, Findings())
        }
