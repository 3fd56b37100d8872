"""A CloudEvent in its structured form, to the record that it carries."""

import base64
from typing import Any

import orjson

from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import canonical
from stilltrue.domain.names import fingerprint, folded
from stilltrue.domain.parser import TYPE_PREFIX, record_type, with_usual_names


def unwrap(event: dict[str, Any]) -> tuple[dict[str, Any], str | None] | None:
    """The record, and its producer if the id came from the envelope. None when the event is not one of ours."""
    name = event.get("type")
    if not isinstance(name, str) or not name.casefold().startswith(TYPE_PREFIX):
        return None
    if (kind := record_type({"type": name})) is None:
        return None
    canonical(event)
    body = {key: value for key, value in _data(event).items() if value is not None and value != ""}
    given = {folded(key) for key in with_usual_names(body)}
    if "type" in given and record_type(body) != kind:
        raise BadRecordError("the CloudEvent's type and the `type` in its data differ")
    for field, attribute in (("id", "id"), ("time", "time"), ("agent", "source")):
        if field not in given:
            body[field] = event.get(attribute)
    if "type" not in given:
        body["type"] = kind
    return body, None if "id" in given else fingerprint(str(event.get("source")))[:8]


def qualified(record_id: str, producer: str) -> str:
    """The id that an event gets when another producer has already used its CloudEvent id."""
    return f"{record_id}~{producer}"


def _data(event: dict[str, Any]) -> dict[str, Any]:
    data = event.get("data")
    try:
        if isinstance(encoded := event.get("data_base64"), str):
            data = base64.b64decode(encoded, validate=True)
        if isinstance(data, str | bytes):
            data = orjson.loads(data)
    except ValueError:
        data = None
    if not isinstance(data, dict):
        raise BadRecordError("the CloudEvent's data must be a JSON object")
    canonical(data)
    return data
