"""Saying things to a ledger through Kafka."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Self

from kafka import errors

from stilltrue.api.threads import InThreads, awaited
from stilltrue.api.verbs import Verbs
from stilltrue.consumers.kafka.messages import coordinates
from stilltrue.consumers.kafka.outgoing import Outgoing, Publication, gives, prepare
from stilltrue.consumers.kafka.subscription import check_topic_name
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.screen import Screen
from stilltrue.infra.kafka import explain
from stilltrue.infra.kafka.producer import open_producer
from stilltrue.infra.settings import Settings, load_settings

BATCH = 500


class Publisher(Verbs[Publication]):
    """Each call returns once the brokers have acknowledged. It connects on first use, and threads may share it."""

    def __init__(
        self, bootstrap: str | None = None, topic: str | None = None, *, settings: Settings | None = None
    ) -> None:
        settings = settings or load_settings()
        self.topic = check_topic_name(settings.kafka.topic if topic is None else topic)
        self._kafka = settings.kafka.at(bootstrap)
        self._screen = Screen(settings.screen.secret_patterns, settings.screen.personal_patterns)
        self._producer: Any = None
        self._connecting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._connecting:
            producer, self._producer = self._producer, None
        if producer is not None:
            with suppress(errors.KafkaError):
                producer.close(self._kafka.timeout)

    def publish(self, records: Iterable[Mapping[str, Any]]) -> list[Publication]:
        """Send records in order, with one result for each. A record with no id is given one."""
        if isinstance(records, Mapping | str | bytes):
            raise StilltrueError("`publish` takes a list of records: put a single one in brackets")
        deliveries = (
            Delivery(dict(record)) if isinstance(record, Mapping) else Delivery(problem="a record must be an object")
            for record in records
        )
        results: list[Publication] = []
        while batch := list(islice(deliveries, BATCH)):
            results += self.submit(batch)
        return results

    def submit(self, deliveries: Sequence[Delivery]) -> list[Publication]:
        """Send one batch, and wait for all of it."""
        batch = [prepare(delivery, self._screen) for delivery in deliveries]
        try:
            sent = [self._send(one) if isinstance(one, Outgoing) else None for one in batch]
            return [
                self._acknowledged(one, future) if isinstance(one, Outgoing) else one
                for one, future in zip(batch, sent, strict=True)
            ]
        except errors.KafkaError as error:
            cause = explain(error, self._kafka)
            if isinstance(cause, UnavailableError):
                problem = f"{cause}, and that topic {self.topic} exists and takes writes"
            else:
                self.close()  # after a refusal, the client fails every later send with it
                too_large = isinstance(error, errors.MessageSizeTooLargeError)
                problem = f"a record is over the max.message.bytes of topic {self.topic}" if too_large else str(cause)
            raise type(cause)(
                f"{problem}. Some records may have arrived; one that carries its own id is safe to send again"
            ) from None

    def _say(self, record: dict[str, Any]) -> Publication:
        # With the caller's own id, the time travels as the message's timestamp: a retry is then the same record.
        if not gives(record, "id") and not gives(record, "time"):
            record = record | {"time": datetime.now(UTC)}
        return self.publish([{name: value for name, value in record.items() if value is not None}])[0]

    def _send(self, message: Outgoing) -> Any:
        with self._connecting:
            if self._producer is None:
                self._producer = open_producer(self._kafka)
            producer = self._producer
        try:
            return producer.send(self.topic, message.value, message.key, message.headers)
        except ValueError:
            raise StilltrueError(f"topic {self.topic} has no partition that takes writes") from None

    def _acknowledged(self, message: Outgoing, future: Any) -> Publication:
        stored = future.get(self._kafka.timeout * 4)
        where = coordinates(stored.topic, stored.partition, stored.offset)
        return Publication(message.id, "published", message.remark, where)


class AsyncPublisher(InThreads[Publisher]):
    """It takes the arguments of `Publisher`, and has its methods as coroutines."""

    def __init__(
        self, bootstrap: str | None = None, topic: str | None = None, *, settings: Settings | None = None
    ) -> None:
        super().__init__(lambda: Publisher(bootstrap, topic, settings=settings))

    publish = awaited(lambda: Publisher.publish)
    remember = awaited(lambda: Publisher.remember)
    supersede = awaited(lambda: Publisher.supersede)
    correct = awaited(lambda: Publisher.correct)
    expire = awaited(lambda: Publisher.expire)
    promote = awaited(lambda: Publisher.promote)
