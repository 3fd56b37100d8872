"""Bringing a database to this version's format. Alembic loads only when there is something to do."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from stilltrue.domain.errors import NotFoundError, StilltrueError, UnavailableError
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.engines import BUSY_SECONDS, SCHEMA
from stilltrue.infra.db.schema import FORMAT

VERSION_TABLE = "ledger_format"
_MIGRATION_LOCK = 0x7374696C6C

_GRANTEES = text(
    "SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END "
    "FROM pg_namespace, aclexplode(nspacl) WHERE nspname = :name AND grantee <> nspowner"
)
_alembic = threading.Lock()
"""Alembic keeps the connection that it works on in a module's globals."""


def migrate(database: Database, *, create: bool, then: Callable[[Connection], None]) -> None:
    """Create or upgrade the schema, and run `then` in the same transaction if anything was done."""
    with database.reading() as connection:
        current = _format(database, connection, create=create) == FORMAT
    # A backup made by VACUUM INTO comes without WAL, and each reader of it would hold up the writers.
    if database.path and (not current or (create and not database.sealed and os.access(database.path, os.W_OK))):
        _use_wal(database)
    if current:
        return
    with database.writing() as connection:
        if not database.path:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        if (found := _format(database, connection, create=create)) != FORMAT:
            if found is None and not database.path:
                _make_schema(database, connection)
            _upgrade(connection)
            then(connection)


def _format(database: Database, connection: Connection, *, create: bool) -> int | None:
    tables = inspect(connection).get_table_names()
    if VERSION_TABLE in tables:
        found = int(connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar_one())
        if found > FORMAT:
            raise StilltrueError(
                f"{database.name} has format {found}, and this stilltrue reads up to {FORMAT}: upgrade it"
            )
        return found
    if tables and database.path:
        raise StilltrueError(f"{database.name} is some other SQLite database, not a ledger")
    if not create:
        raise NotFoundError(f"there is no ledger at {database.name}: check --db, or make one with `stilltrue ingest`")
    if not database.path and (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise StilltrueError(f"{database.name} stores {encoding}, and a ledger holds any text: create it as UTF8")
    return None


def _make_schema(database: Database, connection: Connection) -> None:
    """Whatever default privileges give away of the tables, no one can use them without the schema."""
    if connection.scalar(
        text("SELECT current_setting('search_path') <> :name OR current_schema() IS NOT NULL"), {"name": SCHEMA}
    ):
        return
    if not connection.scalar(
        text("SELECT has_database_privilege(current_database(), 'CREATE') AND to_regnamespace(:name) IS NULL"),
        {"name": SCHEMA},
    ):
        raise StilltrueError(
            f"this role can neither make nor use the schema {SCHEMA} in {database.name}. For a new ledger, have the "
            f"database's owner run CREATE SCHEMA {SCHEMA} AUTHORIZATION and the role's name. For one that is there, "
            "have them grant USAGE on it"
        )
    connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")
    for grantee in connection.scalars(_GRANTEES, {"name": SCHEMA}).all():
        connection.exec_driver_sql(f"REVOKE ALL ON SCHEMA {SCHEMA} FROM {grantee}".replace("%", "%%"))


def _use_wal(database: Database) -> None:
    # This is the one statement that does not wait its turn when another process has the file open.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            with database.outside_transaction() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            return
        except UnavailableError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _alembic:
        command.upgrade(config, str(FORMAT))
