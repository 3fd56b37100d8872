"""Telling a database that is out of reach from a fault in a statement, and carrying on after the latter."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

_SQLITE_OUTAGES = ("BUSY", "LOCKED", "NOMEM", "READONLY", "IOERR", "FULL", "CANTOPEN", "INTERRUPT")
# Connection, transaction state, rollback, resources, lock, shutdown, system; then a missing privilege.
_POSTGRES_OUTAGES = ("08", "25", "40", "53", "55", "57", "58", "42501")


def is_outage(error: BaseException) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, sqlite3.Error):
        return getattr(cause, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_SQLITE_OUTAGES)
    state = getattr(cause, "sqlstate", "")
    return type(cause).__name__ == "OperationalError" if state is None else str(state).startswith(_POSTGRES_OUTAGES)


@contextmanager
def survivable(connection: Connection) -> Iterator[None]:
    """Statements whose failure leaves the transaction usable. Only PostgreSQL gives one up at its first error."""
    if connection.dialect.name == "sqlite":
        yield
        return
    connection.exec_driver_sql("SAVEPOINT attempt")
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            connection.exec_driver_sql("ROLLBACK TO attempt; RELEASE attempt")
        raise
    connection.exec_driver_sql("RELEASE attempt")
