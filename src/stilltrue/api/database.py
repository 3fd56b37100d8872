"""From what a user names as the database to one that is ready for use."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import inspect, select
from sqlalchemy.exc import InvalidRequestError

from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database, Frozen, NotADatabaseError
from stilltrue.infra.db.engines import locate
from stilltrue.infra.db.migrations import migrate
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.base import Projection
from stilltrue.projections.builtin import BUILT_IN, create_built_in
from stilltrue.projections.views import LATER, create_views


def open_database(target: str | os.PathLike[str], *, create: bool) -> Database:
    """An export is opened as a private copy. Built-in projections that are missing or outdated are rebuilt."""
    found = open_as_found(target, create=create, briefly=False)
    if isinstance(found, Path):
        from stilltrue.replay.transfer.offline import ExportCopy

        return ExportCopy(found)
    with _closed_on_error(found):
        if outdated := _outdated(found):
            _rebuild(found, outdated)
        if create and not found.sealed:
            _add_views(found)
    return found


def open_as_found(target: str | os.PathLike[str], *, create: bool = False, briefly: bool = True) -> Database | Path:
    """The database with its projections untouched, or the path of an export."""
    place = locate(target)
    if isinstance(place, Path) and _is_frozen(place, briefly=briefly):
        database: Database = Frozen(place)
    else:
        database = Database(target, create=create)
    try:
        with _closed_on_error(database):
            migrate(database, create=create, then=create_built_in)
    except (InvalidRequestError, ValueError):
        raise StilltrueError(f"{database.name} is damaged: the table that gives its format is malformed") from None
    except NotADatabaseError:
        from stilltrue.replay.transfer.offline import holds_export

        if database.path and holds_export(database.path):
            return database.path
        raise
    return database


def _is_frozen(path: Path, *, briefly: bool) -> bool:
    """Whether the file is to be read without locks: we cannot write there, and no one else is doing so."""
    if not path.is_file() or (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        return False
    # Its owner could start to write at any time, which only a short check can afford to ignore.
    no_one_can = not path.stat().st_mode & 0o222 or os.statvfs(path).f_flag & os.ST_RDONLY
    return bool(briefly or no_one_can) and not Path(f"{path.resolve()}-wal").exists()


def _outdated(database: Database) -> list[Projection]:
    p = schema.projections.c
    with database.reading() as connection:
        present = set(inspect(connection).get_table_names())
        rows = connection.execute(select(p.name, p.version)).all() if schema.projections.name in present else []
    versions = {row.name: row.version for row in rows}
    for projection in BUILT_IN:
        if versions.get(projection.name, 0) > projection.version:
            raise StilltrueError(
                f"{database.name} has version {versions[projection.name]} of the projection `{projection.name}`, "
                f"and this stilltrue has {projection.version}: upgrade it"
            )
    return [
        projection
        for projection in BUILT_IN
        if versions.get(projection.name) != projection.version or projection.live_tables().keys() - present
    ]


def _add_views(database: Database) -> None:
    with database.reading() as connection:
        if set(LATER) <= set(inspect(connection).get_view_names()):
            return
    # A role that may not create views can use the ledger all the same.
    with suppress(UnavailableError), database.writing() as connection:
        read_head(connection, lock=True)
        create_views(connection)


def _rebuild(database: Database, projections: list[Projection]) -> None:
    from stilltrue.replay.rebuild.rebuild import rebuild_tables

    names = ", ".join(projection.name for projection in projections)
    if database.sealed:
        raise StilltrueError(f"{database.sealed}, and its projections ({names}) need a rebuild: open a writable copy")
    logging.getLogger("stilltrue.projections").warning("rebuilding what is missing or outdated from the log: %s", names)
    try:
        rebuild_tables(database, projections, resume=True)
    except UnavailableError:
        # Another process that opened the ledger at the same time may have switched the tables under this one.
        if _outdated(database):
            raise


@contextmanager
def _closed_on_error(database: Database) -> Iterator[None]:
    try:
        yield
    except BaseException:
        database.close()
        raise
