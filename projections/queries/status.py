"""How the ledger stands: its head, its counts, and what it refused."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from stilltrue.domain.instants import Instant, is_far_ahead, moment_of
from stilltrue.domain.records import STATUSES
from stilltrue.infra.db import schema
from stilltrue.infra.db.lag import reported_lag
from stilltrue.infra.db.offsets import read_offsets
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.selection import IS_UNRESOLVED
from stilltrue.projections.records import records, rejects
from stilltrue.projections.threads import due_threads, passed_over

PAGE = 1000


@dataclass(frozen=True, slots=True)
class Partition:
    topic: str
    partition: int
    next_offset: int
    lag: int | None = None


@dataclass(frozen=True, slots=True)
class Progress:
    """A projection's place in the log."""

    name: str
    version: int
    position: int
    error: str | None


@dataclass(frozen=True, slots=True)
class Standing:
    format: int
    position: int
    recorded_at: datetime | None
    root: str
    received: dict[str, int]
    """Every delivery so far, by the status that it got on arrival."""
    waiting: int
    quarantined: int
    open_reviews: int
    partitions: list[Partition]
    projections: list[Progress]
    unresolved: int
    """Facts that were stored while the models were out of reach. They are served as unconfirmed."""
    unread: int
    """Turns that the built-in extractor could not read, and that wait for a language model."""
    threads_due: int
    """Those that consolidation would read now."""
    kafka_lag: int | None
    """The messages of all topics that were not stored yet when a consumer last said, at `kafka_lag_at`."""
    kafka_lag_at: datetime | None
    clock_ahead: bool
    """Whether `recorded_at` is far ahead of this machine's clock."""


@dataclass(frozen=True, slots=True)
class Reject:
    position: int
    tenant: str
    recorded_at: datetime
    id: str | None
    origin: str | None
    reason: str


def standing(connection: Connection, tenant: str | None, now: Instant) -> Standing:
    """Of one tenant, or with none given, of the whole ledger and its partitions."""
    head, t, r, f = read_head(connection), schema.tallies.c, records.c, flags.c
    tallied = select(t.status, func.sum(t["count"])).group_by(t.status)
    pending = select(func.count()).where(r.status == "waiting", ~r.replaced, r.removed.is_(None))
    items = select(f.tenant, f.item, f.reason).where(f.closed_at.is_(None)).distinct()
    unresolved = select(func.count()).where(*IS_UNRESOLVED)
    if tenant is not None:
        unresolved = unresolved.where(r.tenant == tenant)
        tallied, pending = tallied.where(t.tenant == tenant), pending.where(r.tenant == tenant)
        items = items.where(f.tenant == tenant)
    received = {status: int(count) for status, count in connection.execute(tallied)}
    queue = items.subquery()
    asked = {
        reason: int(n)
        for reason, n in connection.execute(select(queue.c.reason, func.count()).group_by(queue.c.reason))
    }
    offsets = read_offsets(connection) if tenant is None else {}
    return Standing(
        schema.FORMAT,
        head.position,
        moment_of(head.recorded_at) if head.position else None,
        head.root.hex(),
        {status: received.get(status, 0) for status in STATUSES},
        connection.execute(pending).scalar_one(),
        asked.get("quarantine", 0),
        sum(asked.values()),
        [Partition(*key, offset.next_offset) for key, offset in offsets.items()],
        [
            Progress(row.name, row.version, head.position if row.position is None else row.position, row.error)
            for row in connection.execute(select(schema.projections).order_by(schema.projections.c.name))
        ],
        connection.execute(unresolved).scalar_one(),
        len(passed_over(connection, tenant)),
        sum(tenant in (None, whose) for whose, _ in due_threads(connection, now)),
        *reported_lag(connection),
        is_far_ahead(head.recorded_at, now),
    )


def refusals(connection: Connection, tenant: str | None, after: int, newest_first: bool) -> Iterator[Reject]:
    """`after` goes by the order asked for."""
    at = rejects.c.position
    query = select(rejects).order_by(at.desc() if newest_first else at).limit(PAGE)
    if tenant is not None:
        query = query.where(rejects.c.tenant == tenant)
    while rows := connection.execute(query.where(at < after if newest_first and after else at > after)).all():
        yield from (Reject(r.position, r.tenant, moment_of(r.recorded_at), r.id, r.origin, r.reason) for r in rows)
        after = rows[-1].position
