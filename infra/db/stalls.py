"""Keeps a frozen or vanished process from holding a PostgreSQL ledger's lock for ever.

The server ends a transaction whose client has been silent too long, and a thread speaks up for each transaction of a
living process, so a long job survives. The server's timer does not run in the middle of a statement, such as a COPY,
nor after a message that gets no answer, such as a pipeline's flush. There, whoever is kept waiting ends the silent
session.
"""

import threading
import time
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.pq import PipelineStatus, TransactionStatus
from sqlalchemy import Engine, NullPool, create_engine, event, exc

SILENCE_MS = 30_000
_LOOKS = 5
"""How often the thread looks within that time."""

# A value given for this connection, role or database stands. One for the whole server can only shorten ours.
_LIMIT_SILENCE = f"""
SELECT set_config(name, ms::text, false), ms FROM pg_settings, LATERAL (
    SELECT CASE WHEN source IN ('client', 'user', 'database', 'database user') THEN setting::int
    ELSE least(nullif(setting::int, 0), {SILENCE_MS}) END AS ms
) AS chosen WHERE name = 'idle_in_transaction_session_timeout'
"""
_IN_THE_WAY = """
SELECT pid, state_change, bytes_processed FROM pg_stat_activity LEFT JOIN pg_stat_progress_copy USING (pid)
WHERE backend_type = 'client backend' AND wait_event_type = 'Client' AND usename = current_user
AND starts_with(application_name, 'stilltrue') AND pid IN (
    SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
)
"""
_END = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s AND state_change = %s"


class StallWatch:
    """Its thread runs only while connections of the engine are in use."""

    def __init__(self, engine: Engine) -> None:
        self._aside = create_engine(engine.url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        self._seconds = 0.0
        self._in_use: dict[Any, tuple[psycopg.Connection, float]] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._silent_since: dict[tuple[Any, ...], float] = {}
        event.listen(engine, "connect", self._limit)
        event.listen(engine, "checkout", self._taken)
        event.listen(engine, "checkin", self._returned)

    def _limit(self, connection: psycopg.Connection, _: Any) -> None:
        self._seconds = connection.execute(_LIMIT_SILENCE).fetchall()[0][1] / 1000

    def _taken(self, connection: psycopg.Connection, record: Any, _: Any) -> None:
        with self._lock:
            self._in_use[record] = (connection, time.monotonic())
            if self._seconds and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._watch, name="stilltrue-stalls", daemon=True)
                self._thread.start()

    def _returned(self, _: Any, record: Any) -> None:
        self._in_use.pop(record, None)

    def _watch(self) -> None:
        while True:
            pause = self._seconds / _LOOKS
            time.sleep(pause)
            with self._lock:
                if not (in_use := self._in_use.copy()) or not pause:
                    self._thread = None
                    return
            old = [connection for connection, since in in_use.values() if time.monotonic() - since > pause]
            if [connection for connection in old if not _speak_up(connection)]:
                with suppress(exc.DBAPIError):
                    self._end_the_silent()

    def _end_the_silent(self) -> None:
        with self._aside.connect() as connection:
            now, before = time.monotonic(), self._silent_since
            self._silent_since = {
                tuple(row): before.get(tuple(row), now) for row in connection.exec_driver_sql(_IN_THE_WAY)
            }
            for (pid, state_change, _), since in self._silent_since.items():
                if now - since >= self._seconds:
                    connection.exec_driver_sql(_END, (pid, state_change))


def _speak_up(connection: psycopg.Connection) -> bool:
    """False if the connection is waiting for the server."""
    if not connection.lock.acquire(blocking=False):
        return False
    try:
        with suppress(psycopg.Error):
            wire = connection.pgconn
            if wire.transaction_status == TransactionStatus.INTRANS and wire.pipeline_status == PipelineStatus.OFF:
                wire.exec_(b"")
    finally:
        connection.lock.release()
    return True
