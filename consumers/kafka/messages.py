"""A Kafka message as deliveries: a record, a CloudEvent in either mode, OTLP data, or an event that is mapped."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from stilltrue.consumers.formats.binary_events import binary_event
from stilltrue.consumers.formats.json_file import BUNDLE_TOO_BIG, MAX_BUNDLE
from stilltrue.consumers.formats.json_record import as_object
from stilltrue.consumers.kafka.lessons import Lessons, Show
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.consumers.kafka.values import Values
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import message_id
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.infra.kafka import KafkaSettings
from stilltrue.infra.settings.mappings import TopicMapping

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MILLISECOND = 253_402_300_799_999
_STRUCTURED = b"application/cloudevents"
_OTLP_JSON = re.compile(rb'\s*\{\s*"resource(?:Spans|Logs)"\s*:')


def coordinates(topic: str, partition: int, offset: int) -> str:
    return f"{topic}[{partition}]@{offset}"


class Messages:
    """Reads the messages of a subscription."""

    def __init__(
        self, subscription: Subscription, settings: KafkaSettings, mappings: Sequence[TopicMapping], show: Show
    ) -> None:
        self._subscription, self._values, self._show = subscription, Values(settings), show
        self._mappings_of = cache(lambda topic: [one for one in mappings if fnmatchcase(topic, one.topic)])

    def deliveries(self, messages: Iterable[Any]) -> list[Delivery]:
        """What ConsumerRecords hold. A message that holds no record gives one delivery that says why."""
        found, lessons = [], Lessons(self._show)
        for message in messages:
            origin, stamp = coordinates(message.topic, message.partition, message.offset), message.timestamp
            # A producer may send no timestamp, or one in the wrong unit that no calendar reaches.
            sent = lessons.time = _EPOCH + timedelta(milliseconds=stamp) if 0 <= stamp <= _LAST_MILLISECOND else None
            tenant = lessons.tenant = self._subscription.tenant_of(message.topic)
            for number, delivery in enumerate(self._read(message, origin, lessons)):
                delivery.time, delivery.tenant = delivery.time or sent, tenant
                if sent and "id" not in (delivery.body or ()):
                    delivery.default_id = message_id(stamp, origin, str(number))
                found.append(delivery)
        return found

    def _read(self, message: Any, origin: str, lessons: Lessons) -> list[Delivery]:
        headers = {name.lower(): value for name, value in message.headers or () if value is not None}
        if mappings := self._mappings_of(message.topic):
            from stilltrue.consumers.kafka.mappings import mapped

            try:
                return mapped(mappings, self._as_data(message, headers, lessons.time), origin, lessons)
            except BadRecordError as error:
                return [Delivery(origin=origin, problem=str(error))]
        if "ce_specversion" in headers and not headers.get("content-type", b"").lower().startswith(_STRUCTURED):
            return [_binary_cloudevent(headers, self._record(message.value, headers, origin))]
        if message.value is not None and (message.topic in self._subscription.otlp or _OTLP_JSON.match(message.value)):
            from stilltrue.consumers.formats.otlp import deliveries_from_otlp

            return deliveries_from_otlp(message.value, origin)
        return [self._record(message.value, headers, origin)]

    def _record(self, value: bytes | None, headers: dict[str, bytes], origin: str) -> Delivery:
        try:
            if value is None:
                raise BadRecordError("the message is a tombstone: it has no value, and it deletes nothing")
            if len(value) > 2 * MAX_BYTES:  # a wrapping takes room too
                raise BadRecordError(TOO_BIG)
            return Delivery(as_object(self._values.read(value, headers.get("__value_schema_id"))), origin)
        except BadRecordError as error:
            return Delivery(origin=origin, problem=str(error))

    def _as_data(self, message: Any, headers: dict[str, bytes], sent: datetime | None) -> dict[str, Any]:
        """What a mapping sees. A key or a value that is neither JSON nor framed is text."""
        if len(message.value or b"") > MAX_BUNDLE:
            raise BadRecordError(BUNDLE_TOO_BIG)
        data: dict[str, Any] = {"topic": message.topic, "timestamp": sent and sent.isoformat()}
        data["value"] = self._values.data_or_text(message.value, headers.get("__value_schema_id"))
        try:
            data["key"] = self._values.data_or_text(message.key, headers.get("__key_schema_id"))
        except BadRecordError:  # a number as Java writes it, for one
            data["key"] = message.key.hex()
        return data | {"headers": {name: value.decode(errors="replace") for name, value in headers.items()}}


def _binary_cloudevent(headers: dict[str, bytes], data: Delivery) -> Delivery:
    try:
        event = {name[3:]: text.decode() for name, text in headers.items() if name.startswith("ce_")}
    except UnicodeDecodeError:
        return Delivery(origin=data.origin, problem="a ce_ header of the CloudEvent is not UTF-8 text")
    return binary_event(event, data)
