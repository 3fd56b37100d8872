"""Telling a fault in the data or in a projection's code from a database that is out of reach."""

import sqlite3
import traceback
from pathlib import Path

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


def what_failed(error: BaseException) -> str:
    """An exception's type and place. Its message is left out, since that may quote a memory."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if frame.name == "apply"), frames[-1])
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
