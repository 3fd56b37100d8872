"""Getting deleted bytes out of the database's files."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from stilltrue.infra.db import free_pages
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.engines import BUSY_SECONDS

REWRITE_BYTES = 32 * 2**20
"""A smaller file is written anew, which also shrinks it. A larger one is wiped in place."""

_TURN_SECONDS = 0.25
_SQLITE = "The file system or the drive may keep freed blocks until it reuses them."
_POSTGRES = (
    "PostgreSQL keeps deleted rows in its pages until the space is reused or VACUUM FULL is run, "
    "and in its write-ahead log, archives and replicas until they are recycled."
)
_NOT_OWNER = (
    "This role does not own the ledger's tables, so it cannot vacuum them: pg_stats may show samples of the erased "
    "text until their owner runs VACUUM (ANALYZE)."
)
_OWNS = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'contents'::regclass"
# ANALYZE leaves the samples of a table that is now empty. Giving a column its own type again drops them.
_RETYPINGS = """
    SELECT format('ALTER TABLE %%s ALTER %%I TYPE %%s COLLATE %%s',
                  c.oid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), a.attcollation::regcollation)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attcollation <> 0
    JOIN pg_stats s ON (s.schemaname, s.tablename, s.attname) = (n.nspname, c.relname, a.attname)
    WHERE c.oid = ANY(%s::text[]::regclass[]) AND c.reltuples = 0 AND pg_has_role(c.relowner, 'USAGE')
"""


def vacuum(database: Database, tables: Sequence[str], patience: float) -> bool:
    """False if a reader is still in the way after `patience` seconds."""
    with database.outside_transaction() as connection:
        if database.path:
            return _scrub_sqlite(connection, database.path, patience)
        _vacuum_postgres(connection, tables)
    return True


def leftovers(connection: Connection) -> list[str]:
    """Where deleted bytes may outlast `vacuum`. PostgreSQL passes over another role's tables with only a warning."""
    if connection.dialect.name == "sqlite":
        return [_SQLITE]
    return [_POSTGRES] if connection.exec_driver_sql(_OWNS).scalar_one() else [_POSTGRES, _NOT_OWNER]


def _scrub_sqlite(connection: Connection, path: Path, patience: float) -> bool:
    # `secure_delete` zeroes a row where it is now. It misses the copies left behind whenever the row moved
    # between pages, in their unused middles, so all pages have to be seen to.
    if not _empty_wal(connection, patience):
        return False
    deadline, large = time.monotonic() + patience, path.stat().st_size >= REWRITE_BYTES
    while (outcome := _wipe(path) if large else free_pages.UNSUITED) == free_pages.BUSY:
        if time.monotonic() >= deadline:
            return False
        time.sleep(_TURN_SECONDS)
    if outcome != free_pages.WIPED:
        connection.exec_driver_sql("VACUUM").close()
    return _empty_wal(connection, max(patience, _TURN_SECONDS))


def _wipe(path: Path) -> str:
    """An embedded or frozen interpreter has no Python to start, and Windows locks part of the file against reading."""
    if os.name != "posix" or not Path(sys.executable or "").name.lower().startswith("python"):
        return free_pages.UNSUITED
    command = [sys.executable, "-I", "-S", free_pages.__file__, str(path), str(BUSY_SECONDS)]
    try:
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout.strip()
    except OSError:
        return free_pages.UNSUITED


def _empty_wal(connection: Connection, patience: float) -> bool:
    """A checkpoint keeps writers out while it waits for readers, so it waits in short turns."""
    deadline = time.monotonic() + patience
    with _waiting(connection, min(patience, _TURN_SECONDS)):
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
    return True


@contextmanager
def _waiting(connection: Connection, seconds: float) -> Iterator[None]:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {int(seconds * 1000)}").close()
    try:
        yield
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}").close()


def _vacuum_postgres(connection: Connection, names: Sequence[str]) -> None:
    """The planner's statistics hold sample values, so they are gathered again too."""
    exists, quote = inspect(connection).has_table, connection.dialect.identifier_preparer.quote
    tables = list(map(quote, filter(exists, names)))
    connection.exec_driver_sql(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {', '.join(tables)}").close()
    for retyping in connection.exec_driver_sql(_RETYPINGS, (tables,)).scalars().all():
        # A long reader or somebody's view is in the way. The next scrub tries again, and new rows renew the samples.
        with suppress(DBAPIError):
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '1s'; {retyping}".replace("%", "%%")).close()
