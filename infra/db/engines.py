"""From a path or a URL to an engine that is set up for durability."""

import logging
import os
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.infra.paths import expanded

BUSY_SECONDS = 60
_POOL = {"pool_size": 8, "max_overflow": 32, "pool_timeout": BUSY_SECONDS, "pool_use_lifo": True}
_PRAGMAS = (
    "synchronous = FULL",
    "secure_delete = ON",
    "cache_size = -32000",
    "wal_autocheckpoint = 8000",
    "journal_size_limit = 67108864",
)
_CONNECTION = {
    "application_name": "stilltrue",
    "client_encoding": "utf8",
    "connect_timeout": "10",
    # Without these, a call to a server that has vanished waits for hours.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
}
_SESSION = (
    "TIME ZONE 'UTC'",
    "DateStyle = ISO",
    "default_transaction_isolation = 'read committed'",
    "jit = off",
    # At the default, meant for spinning disks, a look-up by a list of keys becomes a table scan.
    "random_page_cost = 1.1",
)


SCHEMA = "stilltrue"
# A ledger that is found elsewhere on the search path stays there. So does a new one whose URL sets the path.
_IN_OWN_SCHEMA = f"""
    SELECT coalesce(
        (SELECT relnamespace::regnamespace::text = '{SCHEMA}' FROM pg_class WHERE oid = to_regclass('ledger_format')),
        (SELECT source <> 'client' FROM pg_settings WHERE name = 'search_path'))
"""
LEAST_SQLITE = (3, 35)


def locate(target: str | os.PathLike[str]) -> Path | URL:
    """A SQLite file, or a PostgreSQL URL."""
    name = os.fspath(target)
    if "://" in name:
        try:
            url = make_url(name)
        except (ArgumentError, ValueError):
            raise StilltrueError("the database URL cannot be read: expected postgresql://user@host/name") from None
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite":
            raise StilltrueError(f"a ledger lives in SQLite or PostgreSQL, not in {url.get_backend_name()}")
        name = url.database or ""
    if name in ("", ":memory:"):
        raise StilltrueError("a ledger has to be durable: give a file, such as stilltrue.db, or a PostgreSQL URL")
    return expanded(name).absolute()


def sqlite_engine(path: Path, *, create: bool) -> Engine:
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise StilltrueError(
            f"a ledger needs SQLite {'.'.join(map(str, LEAST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}: use a newer Python, or PostgreSQL"
        )
    if not path.is_file():
        if not create or path.exists():
            raise NotFoundError(f"there is no ledger at {path}: check --db, or make one with `stilltrue ingest`")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Closing any descriptor of a file drops the process's locks on it, so never open one that exists.
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            pass
        except OSError as error:
            raise StilltrueError(f"cannot create {path}: {error.strerror}") from None

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode=rw", BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True, **_POOL)


def postgres_engine(url: URL) -> Engine:
    try:
        engine = create_engine(
            url.set(query={**_CONNECTION, **url.query}),
            hide_parameters=True,
            pool_pre_ping=True,
            isolation_level="AUTOCOMMIT",
            **_POOL,
        )
    except ImportError:
        raise StilltrueError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'") from None

    # After a failed batch the driver logs the server's whole message, which can quote a row.
    logging.getLogger("psycopg").setLevel(logging.ERROR)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: Any) -> None:
        connection.execute("; ".join(f"SET {setting}" for setting in _SESSION))
        if connection.execute(_IN_OWN_SCHEMA).fetchone()[0]:
            connection.execute(f"SET search_path = {SCHEMA}")

    from stilltrue.infra.db.stalls import StallWatch

    StallWatch(engine)
    return engine
