"""Keeping users' projections up with the log, in transactions of their own, so that none can stop ingest."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from sqlalchemy import inspect

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.projections.base import Projection
from stilltrue.projections.runner import owned
from stilltrue.replay.rebuild.catch_up import ProjectionError, Track, advance
from stilltrue.replay.rebuild.failure import what_failed
from stilltrue.replay.rebuild.rebuild import rebuild_tables
from stilltrue.replay.rebuild.registration import install, is_current, load_projection
from stilltrue.replay.verify.stored import OnProgress

POLL_SECONDS = 1.0
RETRY_SECONDS = 30.0
PAGES_AFTER_COMMIT = 3
"""How much a writer does for a projection before it leaves the rest to the background."""

log = logging.getLogger("stilltrue.projections")


class _Paused(Exception):
    pass


class Follower:
    def __init__(self, database: Database, references: Sequence[str]) -> None:
        """`references` name projections as module:Class. They are imported on first need."""
        self._database = database
        self._references = list(references)
        self._projections: dict[str, Projection] = {}
        self._backlogged: set[str] = set()
        self._failed: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def projections(self) -> list[Projection]:
        """Raises if one that the settings name cannot be loaded. The others are loaded all the same."""
        with self._lock:
            failure = None
            for reference in list(self._references):
                try:
                    projection = load_projection(reference)
                except StilltrueError as error:
                    failure = error
                else:
                    self._projections.setdefault(projection.name, projection)
                    self._references.remove(reference)
            if failure:
                raise failure
            return list(self._projections.values())

    def add(self, projection: Projection) -> None:
        install(self._database, projection)
        with self._database.reading() as connection:
            is_current(connection, projection)
        self._projections[projection.name] = projection
        self.catch_up([projection])
        self._start()

    def discard(self, name: str) -> None:
        self._projections.pop(name, None)

    def catch_up(self, projections: Sequence[Projection]) -> None:
        for projection in projections:
            self._run(projection, self._until_closed)

    def after_commit(self) -> None:
        """Never raises."""
        if self._references and self._is_due(""):
            try:
                self.projections()
            except StilltrueError as error:
                self._fail("", str(error))
        for projection in list(self._projections.values()):
            if projection.name not in self._backlogged and projection.name not in self._failed:
                self._run(projection, _at_most(PAGES_AFTER_COMMIT))
        self._start()

    def close(self) -> None:
        self._closing.set()
        if self._thread:
            self._thread.join()

    def _run(self, projection: Projection, progress: OnProgress) -> None:
        database, name = self._database, projection.name
        try:
            fit = self._is_fit(projection)
            if not fit:
                install(database, projection)
            if fit or self._is_fit(projection):
                advance(database, [Track.live(projection)], progress)
            else:
                rebuild_tables(database, [projection], progress, resume=True)
        except _Paused:
            self._backlogged.add(name)
        except ProjectionError as error:
            self._fail(name, str(error))
            with suppress(StilltrueError), database.writing() as connection:
                row = schema.projections.update().where(schema.projections.c.name == name)
                connection.execute(row.values(error=f"version {projection.version} {error.summary}"))
        except Exception as error:
            said = str(error) if isinstance(error, StilltrueError) else what_failed(error)
            self._fail(name, f"the projection `{name}` is held up: {said}")
        else:
            self._backlogged.discard(name)
            self._failed.pop(name, None)

    def _is_fit(self, projection: Projection) -> bool:
        with self._database.reading() as connection:
            present = inspect(connection).get_table_names()
            current = owned.name in present and is_current(connection, projection)
            return current and all(table.name in present for table in projection.tables)

    def _fail(self, name: str, message: str) -> None:
        if self._failed.get(name, (0, ""))[1] != message:
            log.warning("%s", message)
        self._failed[name] = time.monotonic(), message

    def _is_due(self, name: str) -> bool:
        failed = self._failed.get(name)
        return failed is None or time.monotonic() > failed[0] + RETRY_SECONDS

    def _start(self) -> None:
        with self._lock:
            if self._thread is None and not self._closing.is_set():
                self._thread = threading.Thread(target=self._poll, name="stilltrue-projections", daemon=True)
                self._thread.start()

    def _poll(self) -> None:
        """Picks up what other processes write, long backlogs, and failures that may have passed."""
        while not self._closing.wait(POLL_SECONDS):
            self.catch_up([one for one in list(self._projections.values()) if self._is_due(one.name)])

    def _until_closed(self, done: int, of: int | None) -> None:
        if self._closing.is_set():
            raise _Paused


def _at_most(pages: int) -> OnProgress:
    counter = count(1)

    def progress(done: int, of: int | None) -> None:
        if next(counter) >= pages:
            raise _Paused

    return progress
