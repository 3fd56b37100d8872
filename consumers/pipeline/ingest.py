"""The one ingest path: parse, screen and resolve; then decide, append and project in one transaction."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache, partial
from typing import TypeAlias

from stilltrue.consumers.pipeline.delivery import Advance, Delivery
from stilltrue.consumers.pipeline.ids import derived_id
from stilltrue.consumers.pipeline.intake import Intake
from stilltrue.consumers.pipeline.resolution.resolver import Resolver
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork, Writer
from stilltrue.consumers.pipeline.validation import Refused, admit
from stilltrue.domain.admission import Admitted
from stilltrue.domain.instants import shifted
from stilltrue.domain.records import Result
from stilltrue.domain.screen import Screen
from stilltrue.infra.collector import collector_paused
from stilltrue.infra.db.offsets import Offset, forget_offsets, read_offsets, swap_offsets
from stilltrue.infra.db.rows import execute_many

BATCH = 500

Eraser: TypeAlias = Callable[[UnitOfWork, str, list[str], str], None]
"""Erases a tenant's stored records that turn out to be unfit, for a reason."""

_TALLY = (
    "INSERT INTO tallies (tenant, status, count) VALUES (?, ?, ?) "
    "ON CONFLICT (tenant, status) DO UPDATE SET count = tallies.count + excluded.count"
)


class Ingest:
    """Every adapter hands its deliveries to this."""

    def __init__(self, writer: Writer, screen: Screen, resolver: Resolver, eraser: Eraser) -> None:
        self.writer = writer
        self.screen = screen
        self._resolver, self._eraser = resolver, eraser

    def submit(self, deliveries: Sequence[Delivery], advances: Sequence[Advance] = ()) -> list[Result]:
        """Store one batch and move its offsets: all of it, or none."""
        return self.store(self.prepare(deliveries), advances)

    def prepare(self, deliveries: Sequence[Delivery]) -> list[Admitted | Refused]:
        """The half of `submit` that needs no lock."""
        return self.resolve(self.validate(deliveries))

    def validate(self, deliveries: Sequence[Delivery]) -> list[Admitted | Refused]:
        name, policy_of = partial(derived_id, self.writer.log.hasher), cache(self.writer.policy)
        with collector_paused():
            return [admit(delivery, self.screen, name, policy_of) for delivery in deliveries]

    def resolve(self, batch: list[Admitted | Refused]) -> list[Admitted | Refused]:
        self._resolver.resolve([one for one in batch if isinstance(one, Admitted) and "ruling" not in one.content])
        return batch

    def store(self, batch: Sequence[Admitted | Refused], advances: Sequence[Advance] = ()) -> list[Result]:
        """The half of `submit` under the lock. It joins a unit of work that is already open."""
        with self.writer.unit_of_work(ticks=len(batch)) as uow, collector_paused():
            if advances:
                moves = (
                    (a.topic, a.partition, a.expected, Offset(a.topic_id, a.next_offset, a.last)) for a in advances
                )
                swap_offsets(uow.connection, moves)
            self._resolver.confirm(uow, [one for one in batch if isinstance(one, Admitted)])
            results = self._decide(uow, batch)
            uow.flush()
            return results

    def offsets(self) -> dict[tuple[str, int], Offset]:
        with self.writer.log.database.reading() as connection:
            return read_offsets(connection)

    def reset_offsets(self, topic: str) -> None:
        with self.writer.unit_of_work() as uow:
            forget_offsets(uow.connection, topic)

    def _decide(self, uow: UnitOfWork, batch: Sequence[Admitted | Refused]) -> list[Result]:
        by_tenant: dict[str, list[Admitted | Refused]] = {}
        for one in batch:
            by_tenant.setdefault(one.tenant, []).append(one)
        intakes = {
            tenant: Intake(uow, self.writer.repository(tenant), tenant, its) for tenant, its in by_tenant.items()
        }
        results, counts = [], Counter[tuple[str, str]]()
        for ahead, one in enumerate(batch, 1 - len(batch)):
            if isinstance(one, Refused):
                result = intakes[one.tenant].refuse(one)
            else:
                time = one.time or shifted(uow.now, timedelta(microseconds=ahead))
                result = intakes[one.tenant].take(one, time)
            results.append(result)
            counts[one.tenant, result.status] += 1
        execute_many(uow.connection, _TALLY, [(*key, count) for key, count in counts.items()])
        unfit = [(tenant, why, ids) for tenant, intake in intakes.items() for why, ids in intake.unfit().items()]
        for tenant, why, ids in unfit:
            self._eraser(uow, tenant, sorted(set(ids)), why)
        return results
