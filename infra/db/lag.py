"""Each topic's lag as a consumer last saw it, for readers that have no way to the brokers."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from stilltrue.domain.instants import Instant, moment_of
from stilltrue.infra.db.rows import execute_many
from stilltrue.infra.db.schema import chores

ABANDONED = timedelta(minutes=5)
"""A topic that was last reported this long before the others is no longer consumed."""

_PREFIX = "lag of "
_NOTE = (
    "INSERT INTO chores (name, done_through, done_at) VALUES (?, ?, ?) "
    "ON CONFLICT (name) DO UPDATE SET done_through = excluded.done_through, done_at = excluded.done_at"
)


def report_lag(connection: Connection, by_topic: Mapping[str, int], now: Instant) -> None:
    execute_many(connection, _NOTE, [(_PREFIX + topic, lag, now) for topic, lag in sorted(by_topic.items())])


def reported_lag(connection: Connection) -> tuple[int | None, datetime | None]:
    query = select(chores.c.done_through, chores.c.done_at).where(chores.c.name.startswith(_PREFIX))
    reports = [(lag, moment_of(at)) for lag, at in connection.execute(query)]
    if not reports:
        return None, None
    last = max(at for _, at in reports)
    return sum(lag for lag, at in reports if last - at < ABANDONED), last
