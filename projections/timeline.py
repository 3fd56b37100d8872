"""Where every record has stood, on both clocks. It holds ids and dates, and no content."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import Boolean, Column, Connection, Index, MetaData, Table, Text

from stilltrue.domain.claims import Cut, Flag, Placement
from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Change, Placed
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION, WITHOUT_ROWID, among, is_remote, only
from stilltrue.infra.db.rows import execute_many, insert_rows
from stilltrue.infra.db.statistics import TENANT
from stilltrue.projections.base import Projection, Tables

metadata = MetaData()


placements = Table(
    "placements",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("event", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", TENANT, nullable=False),
    Column("id", NAME, nullable=False),
    Column("memory", NAME),
    Column("slot", NAME),
    Column("kind", Text),
    Column("valid_from", INSTANT),
    Column("valid_until", INSTANT),
    Column("ending", Text),
    Column("successor", NAME),
    Column("restated", Boolean, nullable=False),
    Column("reach", INSTANT),
    Column("struck_by", NAME),
    Column("notes", Text),
    Column("recorded_from", INSTANT, nullable=False),
    Column("recorded_until", INSTANT),
    Index("placements_by_slot", "slot", "reach", **only("recorded_until IS NULL AND slot IS NOT NULL")),
    Index("placements_by_memory", "tenant", "memory", **only("memory != id")),
    Index("placements_by_successor", "tenant", "successor", **only("successor IS NOT NULL")),
    **WITHOUT_ROWID,
)

_PLAIN = ("id", "memory", "slot", "kind", "valid_from", "valid_until", "ending", "successor", "restated")
_plain = attrgetter(*_PLAIN)
PLACEMENT_COLUMNS = ("position", *_PLAIN, "reach", "struck_by", "notes")


class Timeline(Projection):
    """One row for each placement of each row of `records`, believed from `recorded_from` until `recorded_until`."""

    name = "timeline"
    tables = (placements,)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        rows: list[list[Any]] = []
        latest: dict[int, list[Any]] = {}
        closed: list[tuple[Instant, int]] = []

        def close(position: int, at: Instant) -> None:
            if position in latest:
                latest.pop(position)[-1] = at
            elif position < events[0].position:
                closed.append((at, position))

        for event in events:
            if not isinstance(event, Placed):
                continue
            if isinstance(event, Change) and event.replaces:
                close(event.replaces, event.recorded_at)
            for placement in event.placements:
                close(placement.position, event.recorded_at)
                rows.append(row := _row(event, placement))
                latest[placement.position] = row
        table = tables["placements"]
        _close(connection, table, closed)
        insert_rows(connection, table, list(map(tuple, rows)))


def _close(connection: Connection, table: Table, closed: list[tuple[Instant, int]]) -> None:
    # A batch closes all its rows at one time, and a server takes that faster as one statement.
    if len(closed) > 10 and is_remote(connection) and closed[0][0] == closed[-1][0]:
        rows = among(table.c.position, [position for _, position in closed])
        connection.execute(
            table.update().where(rows, table.c.recorded_until.is_(None)), {"recorded_until": closed[0][0]}
        )
    else:
        statement = f"UPDATE {table.fullname} SET recorded_until = ? WHERE position = ? AND recorded_until IS NULL"
        execute_many(connection, statement, closed)


def _row(event: Event, p: Placement) -> list[Any]:
    reach = p.slot and (p.reach or p.valid_until or FOREVER)
    notes = None
    if p.cut or p.rank or p.flags or p.struck:
        notes = orjson.dumps([p.cut, p.struck, p.rank, p.flags], default=list).decode()
    return [p.position, event.position, event.tenant, *_plain(p), reach, p.struck_by, notes, event.recorded_at, None]


def placement_from(row: Sequence[Any]) -> Placement:
    """The placement that a row of `PLACEMENT_COLUMNS` stores."""
    *first, valid_until, ending, successor, restated, reach, struck_by, notes = row
    plain = (*first, valid_until, ending, successor, restated)
    beyond = None if reach == (valid_until or FOREVER) else reach
    if notes is None:
        return Placement._make((*plain, beyond, None, struck_by, (), None, ()))
    cut, struck, rank, flags = orjson.loads(notes)
    marks = (cut and Cut(*cut), struck_by, tuple(struck), rank and tuple(rank), tuple(Flag(*flag) for flag in flags))
    return Placement._make((*plain, beyond, *marks))
