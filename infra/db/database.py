"""Transactions on a ledger's database, with its faults put into our own words."""

import os
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, exc

from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.db.engines import BUSY_SECONDS, locate, postgres_engine, sqlite_engine

IDLE_CONNECTIONS = 4
_OUT_OF_SPACE = ("SQLITE_FULL", "SQLITE_IOERR")
_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT")


class Database:
    """One SQLite file or PostgreSQL database. It is safe to share between threads."""

    def __init__(self, target: str | os.PathLike[str], *, create: bool = True) -> None:
        place = locate(target)
        self.path = place if isinstance(place, Path) else None
        """The SQLite file, or None on PostgreSQL."""
        if isinstance(place, Path):
            self.engine, self.name = sqlite_engine(place, create=create), str(place)
        else:
            self.engine = postgres_engine(place)
            self.name = place.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
        self.sealed: str | None = None
        """Why nothing may be appended, when this is only a copy made for reading."""
        self._writer = threading.RLock()
        self._open = threading.local()
        self._idle: deque[Connection] = deque()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A snapshot. Inside this thread's `writing`, it is that transaction."""
        if connection := getattr(self._open, "connection", None):
            yield connection
            return
        with self._transaction("BEGIN" if self.path else "BEGIN ISOLATION LEVEL REPEATABLE READ") as connection:
            yield connection

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[Connection]:
        """A transaction, which a nested call joins. Without `keep`, it is rolled back at the end."""
        if connection := getattr(self._open, "connection", None):
            yield connection
            return
        # SQLite's waiting writers poll, and can starve. Those of one process queue here instead.
        with (
            self._writer if self.path else nullcontext(),
            self._transaction("BEGIN IMMEDIATE" if self.path else "BEGIN", keep=keep) as connection,
        ):
            self._open.connection = connection
            try:
                yield connection
            finally:
                self._open.connection = None

    @contextmanager
    def outside_transaction(self) -> Iterator[Connection]:
        """A connection for statements that no transaction may hold, such as VACUUM."""
        try:
            connection = self._connect()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            if self.path and len(self._idle) < IDLE_CONNECTIONS and not connection.invalidated:
                self._idle.append(connection)
            else:
                connection.close()
        except (exc.DBAPIError, exc.TimeoutError, self.engine.dialect.loaded_dbapi.Error) as error:
            if getattr(getattr(error, "orig", error), "sqlite_errorname", "").startswith(_OUT_OF_SPACE):
                self._give_back_log()
            raise self._explain(error) from None
        except OverflowError:
            raise StilltrueError("a number is too large: the most is 9,223,372,036,854,775,807") from None

    def _connect(self) -> Connection:
        """On SQLite, a turn through the pool takes longer than most reads."""
        try:
            return self._idle.pop()
        except IndexError:
            return self.engine.connect()

    def _give_back_log(self) -> None:
        """A write that ran out of space leaves its pages in the write-ahead log, which would keep the disk full."""
        with suppress(sqlite3.Error, exc.SQLAlchemyError), closing(self.engine.raw_connection()) as raw:
            raw.detach()
            raw.cursor().execute("PRAGMA busy_timeout = 1000").execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def briefly_writing(self, milliseconds: int) -> Iterator[Connection]:
        """A transaction that waits no longer for a lock. It is never the thread's open one, which may yet be undone."""
        with self.outside_transaction() as connection:
            run, driver = connection.exec_driver_sql, connection.connection.driver_connection
            assert driver is not None
            try:
                if self.path:
                    run(f"PRAGMA busy_timeout = {milliseconds}")
                run("BEGIN IMMEDIATE" if self.path else f"BEGIN; SET LOCAL lock_timeout = {milliseconds}")
                yield connection
                run("COMMIT")
            finally:
                driver.rollback()
                if self.path:
                    driver.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def close(self) -> None:
        while self._idle:
            self._connect().close()
        self.engine.dispose()

    @contextmanager
    def _transaction(self, begin: str, *, keep: bool = True) -> Iterator[Connection]:
        # Both drivers run in autocommit, so that the kind of transaction is ours to name.
        with self.outside_transaction() as connection:
            driver = connection.connection.driver_connection
            assert driver is not None
            try:
                driver.execute(begin)
                yield connection
                if keep and not self.path and driver.info.transaction_status.name == "INERROR":
                    raise UnavailableError(f"the transaction on {self.name} failed, and nothing was stored")
                driver.execute("COMMIT" if keep else "ROLLBACK")
            except BaseException:
                try:
                    driver.rollback()
                except Exception:
                    with suppress(Exception):
                        connection.invalidate()
                raise

    def _explain(self, error: Exception) -> StilltrueError:
        cause = getattr(error, "orig", None) or error
        # A server's further lines can quote the row.
        said = (str(cause).strip().splitlines() or [type(cause).__name__])[0]
        if isinstance(cause, sqlite3.Error) and getattr(cause, "sqlite_errorname", "").startswith(_DAMAGED):
            return NotADatabaseError(f"{self.name} is not a ledger, or is damaged: {said}")
        if isinstance(cause, self.engine.dialect.loaded_dbapi.IntegrityError):
            return ConflictError(f"the database at {self.name} refused a write: {said}")
        return UnavailableError(f"cannot use the database at {self.name}: {said}")


class Frozen(Database):
    """SQLite needs files beside a database even to read it, unless it is told that the database will not change."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, create=False)
        uri = f"{path.as_uri()}?immutable=1"
        self.engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, isolation_level=None, check_same_thread=False, uri=True),
            poolclass=NullPool,
            hide_parameters=True,
        )
        self.sealed = f"{path} is read-only"


class NotADatabaseError(StilltrueError):
    """SQLite cannot read the file."""


class ConflictError(StilltrueError):
    """What is stored does not allow a write."""
