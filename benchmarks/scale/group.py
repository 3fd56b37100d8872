"""Consumers in one group, each a process of its own, on a topic that already holds the records."""

import multiprocessing
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient

from benchmarks.soak.rig import new_topic, until
from stilltrue import Ledger, Publisher
from stilltrue.consumers.kafka.consumer import Consumer
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.consumers.pipeline.delivery import Advance, Delivery
from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.domain.records import Result
from stilltrue.infra.db.offsets import StaleOffsetError
from stilltrue.infra.deploy.broker import Broker
from stilltrue.infra.kafka import KafkaSettings
from stilltrue.services.erasure.unfit import UnfitEraser

PARTITIONS = 4
_WARM_UP = [{"scope": "org", "subject": "warm-up", "fact": fact} for fact in ("It is warm", "It is getting warmer")]


@dataclass(frozen=True)
class Batch:
    records: int
    began: float
    locked: float
    ended: float


@dataclass(frozen=True)
class Rate:
    per_second: float
    locked_share: float
    """Of the time from the first batch to the last, the part in which some consumer held the lock."""
    busy_consumers: int


class Timed(Ingest):
    """The ingest path, held back until `start` is set, and noting when each batch had the lock."""

    def __init__(self, ledger: Ledger, start: Any, batches: Any) -> None:
        parts = ledger.parts
        super().__init__(parts.writer, parts.screen, parts.resolver, UnfitEraser(parts.writer))
        self._start, self._batches = start, batches
        self.show, self.consumer_group, self.note_lag = ledger.show, ledger.consumer_group, ledger.note_lag

    def submit(self, deliveries: Sequence[Delivery], advances: Sequence[Advance] = ()) -> list[Result]:
        if not deliveries:
            return super().submit(deliveries, advances)
        if not self._start.is_set():
            time.sleep(0.2)
            raise StaleOffsetError  # the consumer then reads the batch again, and stays in its group
        began, batch = time.monotonic(), self.prepare(deliveries)
        with self.writer.unit_of_work(ticks=len(batch)):
            locked, results = time.monotonic(), self.store(batch, advances)
        self._batches.put((multiprocessing.current_process().pid, Batch(len(batch), began, locked, time.monotonic())))
        return results


def filled_topic(broker: Broker, records: Iterable[dict[str, Any]]) -> str:
    topic = new_topic(broker, PARTITIONS)
    with Publisher(broker.bootstrap, topic) as publisher:
        assert {one.status for one in publisher.publish(records)} == {"published"}
    return topic


def consume(broker: Broker, topic: str, db: str, consumers: int, records: int) -> Rate:
    """Start-up, the model's loading and the group's forming are left out of the time."""
    Ledger(db).close()
    processes = multiprocessing.get_context("spawn")
    start, stop, batches = processes.Event(), processes.Event(), processes.Queue()
    group = f"{topic}-{time.time_ns()}"
    arguments = (broker.bootstrap, topic, db, group, start, stop, batches)
    members = [processes.Process(target=_member, args=arguments, daemon=True) for _ in range(consumers)]
    for member in members:
        member.start()
    with closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap)) as admin:
        until("the group to form", lambda: _members(admin, group) == consumers, pause=0.5)
    time.sleep(1)
    start.set()
    done: list[tuple[int, Batch]] = []
    while sum(batch.records for _, batch in done) < records:
        done.append(batches.get(timeout=300))
    stop.set()
    for member in members:
        member.join()
    seconds = max(batch.ended for _, batch in done) - min(batch.began for _, batch in done)
    locked = sum(batch.ended - batch.locked for _, batch in done)
    return Rate(records / seconds, locked / seconds, len({pid for pid, _ in done}))


def _members(admin: Any, group: str) -> int:
    if group not in {one["group_id"] for one in admin.list_groups()}:
        return 0
    described = admin.describe_groups([group])[group]
    return len(described["members"]) if described["group_state"] == "Stable" else 0


def _member(bootstrap: str, topic: str, db: str, group: str, start: Any, stop: Any, batches: Any) -> None:
    with Ledger(db) as ledger:
        with ledger.parts.writer.dry_run():
            ledger.ingest(_WARM_UP)
        consumer = Consumer(
            Timed(ledger, start, batches), KafkaSettings(bootstrap=bootstrap), Subscription([topic]), group=group
        )
        threading.Thread(target=lambda: (stop.wait(), consumer.stop()), daemon=True).start()
        consumer.run()
