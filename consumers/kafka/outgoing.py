"""A record on its way to Kafka: checked and screened as the ledger would, since a topic cannot forget."""

from dataclasses import dataclass
from typing import Any, Literal

from stilltrue.consumers.formats.cursor import is_utf8
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import fresh_id
from stilltrue.consumers.pipeline.validation import Refused, admit
from stilltrue.domain.admission import Admitted
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import canonical
from stilltrue.domain.names import folded
from stilltrue.domain.reasons import Reason
from stilltrue.domain.screen import Screen


@dataclass(slots=True)
class Publication:
    """What became of one record at the publisher. What the ledger makes of it is decided later."""

    id: str | None
    status: Literal["published", "rejected", "skipped"]
    reason: str | None = None
    message: str | None = None
    """Where Kafka stored it, such as `activity[3]@17`."""


@dataclass(frozen=True, slots=True)
class Outgoing:
    id: str
    key: bytes
    value: bytes
    headers: list[tuple[str, bytes]]
    remark: str | None


def gives(record: dict[str, Any], field: str) -> bool:
    """Whether the record has a value for the field, in any spelling of its name."""
    values = (value for name, value in record.items() if isinstance(name, str) and folded(name) == field)
    return any(value is not None and str(value).strip() for value in values)


def prepare(delivery: Delivery, screen: Screen) -> Outgoing | Publication:
    """The message to send, or why there is none. Fields go as given, so that other adapters see the same record."""
    body = delivery.body or {}
    enveloped = "specversion" in body
    if body and not enveloped and not gives(body, "id"):
        body = body | {"id": fresh_id()}
    admitted = admit(Delivery(body, delivery.origin) if body else delivery, screen)
    if isinstance(admitted, Refused):
        result = admitted.result
        record_id = result.id if body is delivery.body else None
        return Publication(record_id, "skipped" if result.status == "skipped" else "rejected", result.reason)
    try:
        if enveloped:
            body = _cloudevent(body, admitted, screen)
        elif admitted.remark or not is_utf8(str(body.get("text"))):
            body = _redacted(admitted)
        value = canonical(body)
    except BadRecordError as error:
        return Publication(admitted.id, "rejected", str(error))
    record, remark = admitted.record, str(admitted.remark) if admitted.remark else None
    about = record.get("subject") or record.get("thread") or record.get("target")
    headers = [("content-type", b"application/cloudevents+json" if enveloped else b"application/json")]
    return Outgoing(admitted.id, f"{admitted.tenant}/{about}".encode(), value, headers, remark)


def _redacted(admitted: Admitted) -> dict[str, Any]:
    return {**admitted.record, "tenant": admitted.tenant} | ({} if admitted.producer else {"id": admitted.id})


def _cloudevent(event: dict[str, Any], admitted: Admitted, screen: Screen) -> dict[str, Any]:
    """The ledger ignores most of an envelope, but the topic would keep all of it."""
    carrier = "data_base64" if isinstance(event.get("data_base64"), str) else "data"
    envelope = {name: value for name, value in event.items() if name != carrier}
    if finding := screen.secret(envelope):
        raise BadRecordError(Reason("secret", "the CloudEvent's envelope", finding.label))
    return envelope | {"data": _redacted(admitted)} if admitted.remark else event
