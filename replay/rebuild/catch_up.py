"""Moving trailing tables along the log. Rows and position commit together, so any number of processes may do it."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.infra.collector import collector_paused
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.faults import is_outage
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.runner import SHADOW_PREFIX, SHADOW_SUFFIX, copies
from stilltrue.replay.rebuild.copies import feed, is_built_in
from stilltrue.replay.rebuild.failure import what_failed
from stilltrue.replay.verify.stored import PAGE, REMOVAL_TOPICS, OnProgress, decoded, stored_page

_p = schema.projections.c


class Track(NamedTuple):
    """Tables that a projection fills, and the name under which their position is kept."""

    name: str
    projection: Projection
    tables: Tables

    @classmethod
    def live(cls, projection: Projection) -> "Track":
        return cls(projection.name, projection, projection.live_tables())

    @classmethod
    def shadow(cls, projection: Projection) -> "Track":
        return cls(projection.name + SHADOW_SUFFIX, projection, copies(projection, SHADOW_PREFIX))


class ProjectionError(StilltrueError):
    """A projection's code raised. The exception is this one's cause."""

    def __init__(self, projection: Projection, position: int, error: Exception) -> None:
        self.projection = projection
        self.summary = f"failed at position {position}: {what_failed(error)}"
        super().__init__(f"the projection `{projection.name}` {self.summary}")


def progress_rows(connection: Connection, names: Sequence[str], *, lock: bool = False) -> dict[str, Row[Any]]:
    """A removal locks these rows too, so it cannot come between the reading of an event and its commit."""
    query = select(schema.projections).where(_p.name.in_(names)).order_by(_p.name)
    return {row.name: row for row in connection.execute(query.with_for_update() if lock else query)}


def positions(connection: Connection, tracks: Sequence[Track], *, lock: bool = False) -> dict[str, int]:
    """Where each track is. One that another process has switched, dropped or upgraded is left out."""
    rows = progress_rows(connection, [track.name for track in tracks], lock=lock)
    return {t.name: row.position for t in tracks if (row := rows.get(t.name)) and row.version == t.projection.version}


def insist_on_no_newer(connection: Connection, projection: Projection) -> None:
    """An old process that is still running must not undo an upgrade, whether that is done or under way."""
    rows = progress_rows(connection, [projection.name, projection.name + SHADOW_SUFFIX]).values()
    if (newest := max((row.version for row in rows), default=0)) > projection.version:
        raise StilltrueError(
            f"the projection `{projection.name}` is at version {newest} in the ledger, and at {projection.version} "
            f"here: upgrade this code or, to go back, run `stilltrue rebuild --drop {projection.name}` first"
        )


def advance(database: Database, tracks: Sequence[Track], progress: OnProgress) -> None:
    """Apply events until the head is reached. A failing projection gets as far as the event that it fails on."""
    limit = PAGE
    while True:
        try:
            with collector_paused() if is_built_in(tracks[0].projection) else nullcontext():
                done, head = _step(database, tracks, limit)
        except ProjectionError:
            if limit == 1:
                raise
            limit //= 2
            continue
        if done >= head:
            return
        progress(done, head)


def finish(connection: Connection, tracks: Sequence[Track]) -> None:
    """Apply what is left in this transaction."""
    while at := positions(connection, tracks, lock=True):
        if not (events := decoded(stored_page(connection, min(at.values())))):
            return
        _apply(connection, tracks, at, events)


def _step(database: Database, tracks: Sequence[Track], limit: int) -> tuple[int, int]:
    # Reading and decoding happen outside the lock, which leaves the other writers their turn.
    with database.reading() as connection:
        at, head = positions(connection, tracks), read_head(connection).position
        page = stored_page(connection, min(at.values()), limit) if at else []
    if not page:
        return head, head
    events = decoded(page)
    with database.writing() as connection:
        now = positions(connection, tracks, lock=True)
        if now != at or _removed_after(connection, head):
            events = decoded(stored_page(connection, min(now.values()), limit)) if now else []
        if events:
            _apply(connection, tracks, now, events)
    return (events[-1].position if events else head), head


def _apply(connection: Connection, tracks: Sequence[Track], at: dict[str, int], events: Sequence[Event]) -> None:
    last = events[-1].position
    behind = [track for track in tracks if at.get(track.name, last) < last]
    for track in behind:
        due = [event for event in events if event.position > at[track.name]]
        try:
            feed(connection, track.projection, track.tables, due)
        except Exception as error:
            if is_outage(error):
                raise
            raise ProjectionError(track.projection, due[0].position, error) from error
    moved = schema.projections.update().where(_p.name.in_([track.name for track in behind]))
    connection.execute(moved.values(position=last, error=None))


def _removed_after(connection: Connection, position: int) -> bool:
    e = schema.events.c
    removals = select(e.position).where(e.position > position, e.topic.in_(REMOVAL_TOPICS))
    return connection.execute(removals.limit(1)).first() is not None
