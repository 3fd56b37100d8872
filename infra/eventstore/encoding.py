"""An event's stored form. Reading one needs nothing of the event store."""

from hashlib import sha256
from typing import Any

import orjson

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import EVENT_TYPES, Event


class UnreadableEventError(StilltrueError):
    """Stored bytes are not an event that this version knows."""


def content_hash(salt: bytes, body: bytes) -> str:
    return sha256(salt + body).hexdigest()


def topic_of(event_type: type[Event]) -> str:
    return f"stilltrue.{event_type.name}.v{event_type.version}"


def state_of(event: Event) -> dict[str, Any]:
    """An event's fields, less its content and whatever is empty."""
    return {name: value for name, value in vars(event).items() if value not in (None, ()) and name != "content"}


def compact(part: Any) -> dict[str, Any]:
    """A named tuple as a JSON object. Every default is empty, false or zero, and is left out."""
    return {name: value for name, value in zip(part._fields, part, strict=False) if value}


def decode(state: bytes | str, body: bytes | str | None, *, placed: bool = True) -> Event:
    """Without `placed` it has no placements, which are most of the work."""
    try:
        fields = orjson.loads(state)
        if not placed:
            fields.pop("placements", None)
        _, name, stored = fields["topic"].split(".")
        event_type, version = EVENT_TYPES[name], int(stored[1:])
        if version > event_type.version:
            raise KeyError(stored)
        fields["content"] = None if body is None else orjson.loads(body)
        for old in range(version, event_type.version):
            fields = event_type.upcast(fields, old)
        return event_type.model_validate(fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UnreadableEventError(
            "an event cannot be read: it is damaged (run `stilltrue verify`), or from a later stilltrue (upgrade)"
        ) from None
