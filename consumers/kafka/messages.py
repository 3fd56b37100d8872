"""A Kafka message as deliveries: plain JSON, a CloudEvent in either mode, or a batch of OTLP spans."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from stilltrue.consumers.formats.binary_events import binary_event
from stilltrue.consumers.formats.json_record import delivery_from_json
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import message_id

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MILLISECOND = 253_402_300_799_999
_OTLP_JSON = re.compile(rb'\s*\{\s*"resourceSpans"\s*:')


def coordinates(topic: str, partition: int, offset: int) -> str:
    return f"{topic}[{partition}]@{offset}"


def deliveries_from_message(message: Any, tenant: str | None = None, *, otlp: bool = False) -> list[Delivery]:
    """What a ConsumerRecord holds. A message that holds no record gives one delivery that says why."""
    origin = coordinates(message.topic, message.partition, message.offset)
    deliveries = _read(message, origin, otlp)
    # A producer may send no timestamp, or one in the wrong unit that no calendar reaches.
    sent = _EPOCH + timedelta(milliseconds=message.timestamp) if 0 <= message.timestamp <= _LAST_MILLISECOND else None
    for number, delivery in enumerate(deliveries):
        if sent:
            delivery.default_id = message_id(message.timestamp, origin, str(number))
        delivery.time = delivery.time or sent
        delivery.tenant = tenant
    return deliveries


def _read(message: Any, origin: str, otlp: bool) -> list[Delivery]:
    if message.headers:
        headers = {name.lower(): value for name, value in message.headers if value is not None}
        structured = headers.get("content-type", b"").lower().startswith(b"application/cloudevents")
        if "ce_specversion" in headers and not structured:
            return [_binary_cloudevent(headers, message.value, origin)]
    if message.value is not None and (otlp or _OTLP_JSON.match(message.value)):
        from stilltrue.consumers.formats.otlp import deliveries_from_otlp

        return deliveries_from_otlp(message.value, origin)
    return [_json(message.value, origin)]


def _json(value: bytes | None, origin: str) -> Delivery:
    if value is None:
        return Delivery(origin=origin, problem="the message is a tombstone: it has no value, and it deletes nothing")
    return delivery_from_json(value, origin)


def _binary_cloudevent(headers: dict[str, bytes], value: bytes | None, origin: str) -> Delivery:
    try:
        event = {name[3:]: text.decode() for name, text in headers.items() if name.startswith("ce_")}
    except UnicodeDecodeError:
        return Delivery(origin=origin, problem="a ce_ header of the CloudEvent is not UTF-8 text")
    return binary_event(event, _json(value, origin))
