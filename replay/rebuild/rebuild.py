"""Rebuilding projections from the log: beside the live tables, which serve until the switch."""

from collections.abc import Sequence

from sqlalchemy import Connection, inspect, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.tables import drop
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.base import Projection
from stilltrue.projections.runner import SHADOW_SUFFIX, enrol, owned
from stilltrue.replay.rebuild.catch_up import Track, advance, insist_on_no_newer, positions
from stilltrue.replay.rebuild.copies import create_copies, is_built_in
from stilltrue.replay.rebuild.switch import switch
from stilltrue.replay.verify.report import DamagedError
from stilltrue.replay.verify.stored import OnProgress, unwatched
from stilltrue.replay.verify.verifier import insist_on_log


def rebuild_tables(
    database: Database, projections: Sequence[Projection], progress: OnProgress = unwatched, *, resume: bool = False
) -> None:
    """With `resume`, join a rebuild that is under way or was cut short. Without, start from the first event."""
    built_in = [projection for projection in projections if is_built_in(projection)]
    if built_in or not resume:
        # The live tables may be the last good copy of what a damaged log has lost.
        try:
            insist_on_log(database, lambda done, of: progress(0, of))
        except DamagedError as error:
            raise DamagedError(error.problem, "Nothing was rebuilt: restore the log from a backup or export") from None
    # Users' projections go one at a time, and last, so that a failing one holds up no other.
    for group in ([built_in] if built_in else []) + [[one] for one in projections if one not in built_in]:
        shadows = [Track.shadow(projection) for projection in group]
        _start(database, shadows, resume=resume)
        advance(database, shadows, progress)
        switch(database, shadows)
        with database.reading() as connection:
            if len(positions(connection, [Track.live(projection) for projection in group])) < len(group):
                raise StilltrueError("a rebuild of another version, or a drop, overtook this one: run it again")


def retire(database: Database, name: str) -> None:
    """Drop a user's projection, with any unfinished rebuild of it."""
    with database.writing() as connection:
        read_head(connection, lock=True)
        p = schema.projections.c
        trailing = schema.projections.delete().where(p.name.in_([name, name + SHADOW_SUFFIX]), p.position.is_not(None))
        if name not in connection.scalars(trailing.returning(p.name)).all():
            raise StilltrueError(f"the ledger has no projection of your own named `{name}`: see `stilltrue status`")
        for owner in (name, name + SHADOW_SUFFIX):
            drop(connection, _tables_of(connection, owner))
            connection.execute(owned.delete().where(owned.c.projection == owner))


def _start(database: Database, shadows: Sequence[Track], *, resume: bool) -> None:
    with database.writing() as connection:
        read_head(connection, lock=True)
        schema.projections.create(connection, checkfirst=True)
        owned.create(connection, checkfirst=True)
        under_way, present = positions(connection, shadows, lock=True), set(inspect(connection).get_table_names())
        for name, projection, tables in shadows:
            insist_on_no_newer(connection, projection)
            names = {table.name for table in tables.values()}
            if not (resume and name in under_way and names <= present):
                drop(connection, names.union(_tables_of(connection, name)))
                create_copies(connection, tables.values())
                enrol(connection, name, projection.version, tables.values())


def _tables_of(connection: Connection, owner: str) -> Sequence[str]:
    return connection.scalars(select(owned.c.name).where(owned.c.projection == owner)).all()
