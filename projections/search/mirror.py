"""One filter's memories, kept in this process and brought up to the log's head before every search."""

import threading
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from stilltrue.domain.events.changes import Change, Placed
from stilltrue.domain.events.removal import Erased, Purged, Removal
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.infra.db.schema import events, head
from stilltrue.infra.eventstore.encoding import decode, topic_of
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding
from stilltrue.projections.queries.statements import Query, Shape, marked, parameters_of, shape_of
from stilltrue.projections.search.corpus import Corpus
from stilltrue.projections.search.ranking.column import Column
from stilltrue.projections.search.rows import searchable
from stilltrue.projections.timeline import placements

SPARE_ROWS = 50_000
"""How many rows that have ended may be kept, beyond as many as hold."""
MAX_EVENTS = 500
"""Further behind than this, reading all the dates again is quicker than reading the log."""

_e, _p = events.c, placements.c
_MARK = (_e.position, _e.node, select(head.c.generation).scalar_subquery())
_LAST = select(*_MARK).order_by(_e.position.desc()).limit(1)
_SINCE = (
    select(*_MARK, _e.stream, _e.state).where(_e.position >= bindparam("start")).order_by(_e.position).limit(MAX_EVENTS)
)


class Mirror:
    """Hold `lock` from before the snapshot is taken, so that the mirror is never ahead of the snapshot."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.corpus, self._most = Corpus(), 0
        # The last event seen. Its hash tells it from one that took its position after a rollback or a restore,
        # and the generation tells whether the tables have been rebuilt since.
        self._seen: tuple[Any, ...] | None = None
        # Dates are kept for whatever had not ended by this time. None until they have been read.
        self._horizon: Instant | None = None
        self._from, self._until = Column(np.int64), Column(np.int64)

    def visible(self, reader: Reader) -> NDArray[np.bool_]:
        """Which rows of `corpus` hold at the reader's clocks."""
        if len(self.corpus.ids) > 2 * self._most + SPARE_ROWS:
            self.clear()
        moved = self._follow(reader.connection, reader.selection.tenant)
        if moved is None:
            self._horizon = None
        elif moved and self._horizon:
            self._read_dates(reader, moved)
        if reader.selection.known_at or reader.selection.valid_at:
            query = searchable(reader.selection, _p.position).where(holding(reader.valid_at))
            visible = self.corpus.only(self.corpus.rows(reader.connection, reader.connection.scalars(query).all()))
        else:
            if self._horizon is None or reader.valid_at < self._horizon:
                self._horizon = reader.valid_at
                self._read_dates(reader)
            self._make_room()
            [at] = _microseconds([reader.valid_at])
            visible = (self._from.values <= at) & (at < self._until.values)
        self._most = max(self._most, int(np.count_nonzero(visible)))
        return visible

    def _follow(self, connection: Connection, tenant: str) -> set[int] | None:
        """The positions of the records that have moved since the last search. None if that could be any."""
        since = fetch_rows(connection, _SINCE, start=self._seen[0]) if self._seen else []
        if since and tuple(since[0][:3]) == self._seen:
            if len(since) < MAX_EVENTS:
                own = [decode(event.state, None) for event in since[1:] if event.stream == tenant]
                if not any(isinstance(event, Removal) for event in own):
                    self._seen = tuple(since[-1][:3])
                    moved = {each.position for event in own if isinstance(event, Placed) for each in event.placements}
                    return moved | {event.replaces for event in own if isinstance(event, Change) and event.replaces}
                self.clear()
            elif connection.scalar(select(func.count()).where(_removals(tenant, since[0].position))):
                self.clear()
        else:
            self.clear()
        self._seen = next(map(tuple, fetch_rows(connection, _LAST)), None)
        return None

    def _read_dates(self, reader: Reader, moved: Collection[int] | None = None) -> None:
        """Of the records that moved, or of all."""
        selection = reader.selection
        query = _dates(shape_of(replace(selection, known_at=None)), moved is not None)
        found = fetch_rows(reader.connection, query, **parameters_of(selection), horizon=self._horizon, moved=moved)
        rows = self.corpus.rows(reader.connection, [position for position, _, _ in found])
        self._make_room()
        row_of = self.corpus.row_of
        stale = slice(None) if moved is None else [row_of[position] for position in moved if position in row_of]
        self._from.values[stale] = self._until.values[stale] = 0
        self._from.values[rows] = _microseconds([start for _, start, _ in found])
        self._until.values[rows] = _microseconds([end or FOREVER for _, _, end in found])

    def _make_room(self) -> None:
        for column in (self._from, self._until):
            column.fill_to(len(self.corpus.ids))


@lru_cache(maxsize=256)
def _dates(shape: Shape, some: bool) -> Query:
    query = searchable(marked(shape), _p.position, _p.valid_from, _p.valid_until).where(_p.struck_by.is_(None))
    query = query.where(or_(_p.valid_until.is_(None), _p.valid_until > bindparam("horizon")))
    return query.where(among(_p.position, "moved")) if some else query


def _removals(tenant: str, after: int) -> ColumnElement[bool]:
    return (_e.stream == tenant) & (_e.version > after) & _e.topic.in_([topic_of(Erased), topic_of(Purged)])


def _microseconds(instants: list[Instant]) -> NDArray[np.int64]:
    return np.array([at.removesuffix("Z") for at in instants], "datetime64[us]").astype(np.int64)
