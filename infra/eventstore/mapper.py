"""Events to stored bytes and back. Content is split off, and the event keeps only its salted hash."""

import os
from dataclasses import dataclass
from typing import Any

import orjson
from eventsourcing.persistence import Mapper, Notification, StoredEvent, Transcoder

from stilltrue.domain.events import Event
from stilltrue.infra.eventstore.encoding import compact, content_hash, decode, state_of, topic_of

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
