"""What the steps of one compaction share."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, Select

from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.claims import Entry
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.holds import Hold, hold_on
from stilltrue.domain.instants import Instant
from stilltrue.domain.policy import Policy
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.infra.db.database import Database
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.settings import Settings
from stilltrue.projections.governance import policy_of, standing_holds
from stilltrue.projections.records import records
from stilltrue.projections.repository import SqlRepository
from stilltrue.services.compaction.jobs import Lease, note, progress

Rows: TypeAlias = list[Row[*tuple[Any, ...]]]

BY = "compaction"
PAGE = 500


class StoppedError(UnavailableError):
    """The process is shutting down. What was committed stands, and the next run does the rest."""


@dataclass(frozen=True)
class Step:
    """One tenant in one transaction. With no unit of work it is a snapshot, which holds up no writer."""

    tenant: str
    connection: Connection
    identity_map: IdentityMap
    policy: Policy
    uow: UnitOfWork | None = None

    @cached_property
    def _holds(self) -> list[Hold]:
        return standing_holds(self.connection, self.tenant)

    def is_on_hold(self, entry: Entry) -> bool:
        return hold_on(entry, self._holds, self.identity_map) is not None


@dataclass
class Run:
    ingest: Ingest
    settings: Settings
    now: Instant
    lease: Lease | None
    """None in a dry run."""
    stop: threading.Event
    done: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each tenant, how often each thing was done."""
    problems: list[str] = field(default_factory=list)
    without_model: bool = False

    @property
    def dry(self) -> bool:
        return self.lease is None

    @property
    def database(self) -> Database:
        return self.ingest.writer.log.database

    def carry_on(self) -> None:
        if self.stop.is_set():
            raise StoppedError("compaction was stopped")
        if self.lease:
            self.lease.keep()

    def head(self) -> int:
        with self.database.reading() as connection:
            return read_head(connection).position

    @contextmanager
    def looking(self, tenant: str) -> Iterator[Step]:
        self.carry_on()
        with self.database.reading() as connection:
            policy = policy_of(connection, tenant, self.ingest.writer.unrecorded)
            yield Step(tenant, connection, IdentityMap(SqlRepository(tenant, lambda: connection)), policy)

    @contextmanager
    def changing(self, tenant: str) -> Iterator[Step]:
        """Under the ledger's lock, unless this is a dry run. The book is stale once anything was removed."""
        if self.lease is None:
            with self.looking(tenant) as step:
                yield step
            return
        self.carry_on()
        with self.ingest.writer.unit_of_work() as uow:
            self.lease.renew(uow.connection)
            decider = uow.decider(tenant)
            yield Step(tenant, uow.connection, decider.identity_map, decider.terms.policy, uow)

    def pages(self, query: Select[*tuple[Any, ...]], after: int = 0) -> Iterator[tuple[str, Rows]]:
        """The rows of a query on `records`, a page and a tenant at a time. Each page is a read of its own."""
        query = query.add_columns(records.c.position, records.c.tenant).order_by(records.c.position).limit(PAGE)
        while True:
            self.carry_on()
            with self.database.reading() as connection:
                rows = connection.execute(query.where(records.c.position > after)).all()
            for tenant, its in groupby(sorted(rows, key=lambda row: row.tenant), key=lambda row: row.tenant):
                yield tenant, list(its)
            if len(rows) < PAGE:
                return
            after = rows[-1].position

    def reached(self, chore: str) -> int:
        with self.database.reading() as connection:
            return progress(connection, chore)[0]

    def reach(self, chore: str, position: int) -> None:
        if not self.dry:
            with self.database.writing() as connection:
                note(connection, chore, done_through=position)

    def problem(self, message: str) -> None:
        if message not in self.problems:
            self.problems.append(message)
