"""A ledger's changes, to a Kafka topic: keyed by tenant and memory, in order, at least once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

import orjson
from kafka import errors

from stilltrue.api.ledger import Ledger
from stilltrue.consumers.kafka.cluster import Cluster
from stilltrue.consumers.kafka.subscription import check_topic_name
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.infra.kafka import KafkaSettings, explain
from stilltrue.infra.kafka.producer import open_producer
from stilltrue.projections.queries.changes import MemoryChange
from stilltrue.services.compaction.jobs import Cursor

log = logging.getLogger("stilltrue.feed")

POLL_SECONDS, RETRY_SECONDS, EXPIRY_SECONDS = 0.2, 2.0, 60.0
_HEADERS = [("content-type", b"application/cloudevents+json")]


def messages(change: MemoryChange, ledger_id: str) -> Iterator[tuple[bytes, bytes | None]]:
    """A CloudEvent under the key of each memory that it touched. A tombstone follows that of one that was removed."""
    line = {name: getattr(change, name) for name in ("position", "tenant", "recorded_at", "id", "change")}
    for name, memory in change.states.items():
        key, own = orjson.dumps([change.tenant, name]), name == change.id
        event = {
            "specversion": "1.0",
            "id": f"{change.position}/{change.id}/{name}",
            "source": f"/stilltrue/{ledger_id}",
            "type": f"stilltrue.memory.{change.change if own else 'affected'}",
            "subject": name,
            "time": change.recorded_at,
            "data": line
            | {"before": change.before if own else None, "after": change.after if own else None, "memory": memory},
        }
        yield key, orjson.dumps(event, option=orjson.OPT_UTC_Z)
        if memory is None and name in change.forget:
            yield key, None


class Feed:
    """Of several that feed one topic, one works and the others stand by. `stop` may be called from a signal handler."""

    def __init__(self, ledger: Ledger, settings: KafkaSettings, topic: str, tenant: str | None = None) -> None:
        self._ledger, self._settings, self._tenant = ledger, settings, tenant
        self._topic = check_topic_name(topic)
        self._stopping = threading.Event()
        self.sent = 0
        """Changes, in this run."""

    def stop(self) -> None:
        self._stopping.set()

    def run(self, *, until_idle: bool = False) -> None:
        if self._topic in {topic for topic, _ in self._ledger.offsets()}:
            raise StilltrueError(f"the ledger consumes topic {self._topic}: feed another")
        while not self._stopping.is_set():
            try:
                self._connect_and_feed(until_idle)
            except UnavailableError as error:
                if until_idle:
                    raise
                log.warning("%s. Trying again", error)
                self._stopping.wait(RETRY_SECONDS)

    def _connect_and_feed(self, until_idle: bool) -> None:
        try:
            with closing(Cluster(self._settings)) as cluster:
                topic_id = cluster.compacted_topic(self._topic)
                # A topic that was made anew has another id, and so is filled from the start.
                cursor = self._ledger.cursor(f"feed {self._topic} {topic_id} {self._tenant or ''}")
                while not cursor.acquire():
                    if until_idle:
                        raise StilltrueError(f"another process feeds topic {self._topic}")
                    if self._stopping.wait(RETRY_SECONDS):
                        return
                producer = open_producer(self._settings)
                try:
                    self._feed(
                        cursor,
                        producer,
                        lambda: set(cluster.topic_ids([self._topic]).values()) == {topic_id},
                        until_idle,
                    )
                finally:
                    with suppress(errors.KafkaError):
                        producer.close(0)
                    with suppress(UnavailableError):
                        cursor.release()
        except errors.KafkaError as error:
            raise explain(error, self._settings) from None

    def _feed(self, cursor: Cursor, producer: Any, is_same_topic: Callable[[], bool], until_idle: bool) -> None:
        position, expiries_due = cursor.position(), 0.0
        while not self._stopping.is_set():
            if time.monotonic() >= expiries_due:
                self._ledger.note_expiries()
                expiries_due = time.monotonic() + EXPIRY_SECONDS
            page = self._ledger.change_page(position, tenant=self._tenant)
            cursor.keep()
            if page.position == position:
                self._stopping.set() if until_idle else self._stopping.wait(POLL_SECONDS)
                continue
            if not is_same_topic():
                return
            outgoing = (one for change in page.items for one in messages(change, self._ledger.ledger_id))
            for sent in [
                producer.send(self._topic, value, key, _HEADERS if value else None) for key, value in outgoing
            ]:
                sent.get(self._settings.timeout * 4)
            cursor.move(position := page.position)
            self.sent += len(page.items)
