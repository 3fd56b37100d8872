"""What a file leaves unsaid: the fields given by option, and ids that are the same on every run."""

import hashlib
import json
import uuid
from collections import Counter
from dataclasses import dataclass
from typing import Any

from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import canonical
from stilltrue.domain.names import folded
from stilltrue.domain.parser import TYPE_PREFIX, with_usual_names
from stilltrue.domain.records import MAX_NAME

IMPORT_SCOPE = "client"
"""The scope of another product's memories, when neither they nor an option give one."""


def fold(name: object) -> str:
    """Any value as a name to compare; empty if it cannot be one."""
    return folded(name) if isinstance(name, str) and len(name) < MAX_NAME else ""


@dataclass(frozen=True, slots=True)
class Defaults:
    scope: str | None = None
    subject: str | None = None
    tenant: str | None = None
    thread: str | None = None

    @property
    def about(self) -> dict[str, str] | None:
        return {self.scope or IMPORT_SCOPE: self.subject} if self.subject else None

    def fill(self, body: dict[str, Any]) -> dict[str, Any]:
        """A record with its absent fields filled in. A change gets the tenant alone: the rest is its target's."""
        if "specversion" in body:
            data = body.get("data")
            kind = str(body.get("type"))
            return {**body, "data": self._fill(data, kind)} if isinstance(data, dict) else body
        return self._fill(body, "asserted")

    def _fill(self, body: dict[str, Any], kind: str) -> dict[str, Any]:
        given = {fold(name): value for name, value in with_usual_names(body).items() if value not in (None, "")}
        wanted: dict[str, Any] = {"tenant": self.tenant}
        match fold(given.get("type", kind)).removeprefix(TYPE_PREFIX):
            case "asserted":
                wanted |= {"scope": self.scope, "subject": self.subject, "thread": self.thread}
            case "message":
                wanted |= {"thread": self.thread, "about": self.about}
            case "threadclosed" | "taskcompleted" | "contextcompacted":
                wanted |= {"thread": self.thread}
        added = {name: value for name, value in wanted.items() if value and name not in given}
        return {name: value for name, value in body.items() if fold(name) not in added} | added


def present(**fields: Any) -> dict[str, Any]:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, "", {}, [])}


def derived_id(*parts: object) -> str:
    """A UUID that depends on `parts` alone. A part that is a record counts without its secrets."""
    safe = [_without_secrets(part) if isinstance(part, dict) else part for part in parts]
    digest = hashlib.sha256(json.dumps(safe, sort_keys=True).encode()).digest()
    return str(uuid.UUID(bytes=digest[:16], version=5))


def with_derived_id(body: dict[str, Any], times_seen: Counter[str] | None = None) -> dict[str, Any]:
    """Every field goes into the id, so one id never means two records. `times_seen` tells repeats apart."""
    key = derived_id(body)
    if times_seen is not None:
        times_seen[key] += 1
        key = derived_id(key, times_seen[key])
    return {"id": key, **body}


def _without_secrets(body: dict[str, Any]) -> dict[str, Any] | None:
    """A redacted turn is stored beside its id. Were the id a hash of the whole, trying each number would undo that."""
    from stilltrue.domain.screen import Screen

    try:
        canonical(body)
    except BadRecordError:
        return None  # past the limits, so it will be rejected under any id
    screen = Screen()
    return screen.redact(body) if screen.secret(body) else body
