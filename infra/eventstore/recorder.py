"""The `eventsourcing` recorder, on SQLAlchemy Core."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from eventsourcing.persistence import ApplicationRecorder, IntegrityError, StoredEvent, Subscription
from sqlalchemy import Connection, select

from stilltrue.infra.db.database import ConflictError, Database
from stilltrue.infra.db.dialects import as_bytes
from stilltrue.infra.db.rows import execute_many, insert_rows
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.eventstore.mapper import LoggedEvent, SealedEvent

PAGE = 1000
PAGE_BYTES = 4 * 1024 * 1024
POLL_SECONDS = 0.1

_e = events.c
_LOGGED = select(
    _e.stream,
    _e.version,
    _e.topic,
    as_bytes(_e.state),
    _e.position,
    _e.node,
    contents.c.salt,
    as_bytes(contents.c.body),
).outerjoin_from(events, contents, contents.c.position == _e.position)


@dataclass(frozen=True)
class Joined:
    """Stands for the database, where the log is to be read in a transaction that is already open."""

    connection: Connection

    def reading(self) -> AbstractContextManager[Connection]:
        return nullcontext(self.connection)

    writing = reading


class Recorder(ApplicationRecorder):
    """A selection ends early once it holds `PAGE_BYTES`, so read on until one is empty."""

    def __init__(self, database: Database | Joined) -> None:
        self._database = database

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        """Joins the thread's open transaction, if any. Its owner passes the `head` it locked, and `recorded_at`."""
        try:
            with self._database.writing() as connection:
                last = kwargs.get("head") or read_head(connection, lock=True)
                tree = Frontier(last.position, last.frontier)
                event_rows, content_rows = [], []
                for position, event in enumerate(stored_events, last.position + 1):
                    node = tree.append(leaf_hash(event.state))
                    stream = (str(event.originator_id), event.originator_version)
                    event_rows.append((position, *stream, event.topic, event.state.decode(), node))
                    if isinstance(event, SealedEvent) and event.body is not None:
                        content_rows.append((position, event.salt, event.body))
                insert_rows(connection, events, event_rows)
                insert_rows(connection, contents, content_rows)
                moved = (tree.size, kwargs.get("recorded_at", last.recorded_at), bytes(tree))
                execute_many(connection, "UPDATE head SET position = ?, recorded_at = ?, frontier = ?", [moved])
        except ConflictError as error:
            raise IntegrityError(str(error)) from None
        return list(range(last.position + 1, tree.size + 1))

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[LoggedEvent]:
        query = _LOGGED.where(events.c.stream == str(originator_id)).limit(limit)
        if gt is not None:
            query = query.where(events.c.version > gt)
        if lte is not None:
            query = query.where(events.c.version <= lte)
        return self._select(query.order_by(events.c.version.desc() if desc else events.c.version))

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[LoggedEvent]:
        query = _LOGGED.order_by(events.c.position).limit(limit)
        if start is not None:
            query = query.where(events.c.position >= start + (not inclusive_of_start))
        if stop is not None:
            query = query.where(events.c.position <= stop)
        if topics:
            query = query.where(events.c.topic.in_(topics))
        return self._select(query)

    def max_notification_id(self) -> int | None:
        with self._database.reading() as connection:
            return read_head(connection).position or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Subscription[ApplicationRecorder]:
        return PollingSubscription(self, gt, topics)

    def _select(self, query: Any) -> list[LoggedEvent]:
        page, size = list[LoggedEvent](), 0
        with self._database.reading() as connection, connection.execute(query) as result:
            while size < PAGE_BYTES and (rows := [LoggedEvent(*row) for row in result.fetchmany(100)]):
                page += rows
                size += sum(len(one.state or b"") + len(one.body or b"") for one in rows)
        return page


class PollingSubscription(Subscription[Recorder]):
    """Positions have no gaps and commit in order, so asking for what follows the last one misses nothing."""

    def __init__(self, recorder: Recorder, gt: int | None, topics: Sequence[str]) -> None:
        super().__init__(recorder, gt, topics)
        self._page: deque[LoggedEvent] = deque()

    def __next__(self) -> LoggedEvent:
        while not self._has_been_stopped:
            if self._page:
                self._last_notification_id = self._page[0].id
                return self._page.popleft()
            after = self._last_notification_id or 0
            self._page.extend(self._recorder.select_notifications(after + 1, PAGE, topics=self._topics))
            if not self._page:
                time.sleep(POLL_SECONDS)
        raise StopIteration
