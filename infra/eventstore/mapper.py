"""Events to stored bytes and back. Content is split off, and the event keeps only its salted hash."""

import os
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson
from eventsourcing.persistence import Mapper, Notification, StoredEvent, Transcoder

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import EVENT_TYPES, Event

SALT_SIZE = 16


@dataclass(frozen=True)
class SealedEvent(StoredEvent):
    """An event on its way into the log, with the content that goes beside it."""

    salt: bytes | None
    body: str | None


@dataclass(frozen=True)
class LoggedEvent(Notification):
    """An event as the log holds it. `node` is its subtree's hash; `salt` and `body` are gone once removed."""

    node: bytes
    salt: bytes | None
    body: bytes | None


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


def decode(state: bytes | str, body: bytes | str | None) -> Event:
    try:
        fields = orjson.loads(state)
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


class OrjsonTranscoder(Transcoder):
    """Plain JSON. Unlike the stock transcoder, it gives no key a special meaning, so any metadata reads back."""

    def encode(self, obj: Any) -> bytes:
        return orjson.dumps(obj, default=compact)

    def decode(self, data: bytes) -> Any:
        return orjson.loads(data)


class EventMapper(Mapper[str]):
    def to_stored_event(self, domain_event: Any) -> SealedEvent:
        topic = topic_of(type(domain_event))
        state = {"topic": topic, **state_of(domain_event)}
        salt = body = None
        if domain_event.content is not None:
            salt, encoded = os.urandom(SALT_SIZE), self.transcoder.encode(domain_event.content)
            state["content_hash"], body = content_hash(salt, encoded), encoded.decode()
        encoded = self.transcoder.encode(state)
        return SealedEvent(domain_event.tenant, domain_event.position, topic, encoded, salt, body)

    def to_domain_event(self, stored_event: StoredEvent) -> Event:
        return decode(stored_event.state, getattr(stored_event, "body", None))
