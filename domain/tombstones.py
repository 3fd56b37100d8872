"""Tombstones: what an erasure leaves, so that ingest refuses records that would bring the erased back."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Protocol

from stilltrue.domain.claims import Content, own_fields
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import KeyedHasher

TENANT_KEY = "tenant"
"""What the erasure of a whole tenant bars."""
HIDDEN = "hidden:"


class StoredTombstones(Protocol):
    """Those of one tenant."""

    def bars(self, keys: Collection[str]) -> dict[str, Instant]: ...
    def has_bars(self) -> bool: ...
    def mentions(self, name: str) -> bool: ...

    def receipt_keys(self) -> list[str]: ...


def subjects_of(fields: Mapping[str, Any]) -> list[tuple[str | None, str]]:
    """The scopes and subjects that a record is about: its own, and a turn's speaker, thread and `about`."""
    found: list[tuple[str | None, Any]] = [
        (fields.get("scope"), fields.get("subject")),
        ("collaborator", fields.get("speaker")),
        *fields.get("about", {}).items(),
    ]
    if "subject" not in fields and "target" not in fields:
        found.append(("episode", fields.get("thread")))
    return [(scope, subject) for scope, subject in found if subject]


def subject_keys(hasher: KeyedHasher, tenant: str, subjects: Iterable[tuple[str | None, str]]) -> list[str]:
    """Every key under which an erasure of one of these subjects, with its scope or without, is filed."""
    return list(
        dict.fromkeys(
            hasher.subject(tenant, subject, within) for scope, subject in subjects for within in (None, scope)
        )
    )


def saying_key(hasher: KeyedHasher, tenant: str, fields: Mapping[str, Any], said: Instant) -> str:
    """How a record with no id of its own is known again. It tells nothing of what the record said."""
    place = (fields.get("scope"), fields.get("subject"), fields.get("attribute"), fields.get("speaker"))
    return hasher.saying(tenant, said, *(name or "" for name in place), *filter(None, [fields.get("target")]))


def delivery_key(hasher: KeyedHasher, tenant: str, content: Content, said: Instant) -> str:
    """How a restored backup knows a record that had no id. It opens with the time, to be looked up by."""
    origin = content.get("origin", "")
    return f"{said}/{hasher.saying(tenant, origin, saying_key(hasher, tenant, own_fields(content), said))}"


def id_key(record_id: str) -> str:
    """How an id is barred in a restored backup that never held it."""
    return f"id:{record_id}"


def receipt_hasher(key: str) -> KeyedHasher:
    return KeyedHasher(bytes.fromhex(key))


def hidden_id(hasher: KeyedHasher, tenant: str, record_id: str) -> str:
    """How a receipt names a record whose id it must not show."""
    return HIDDEN + hasher.saying(tenant, "id", record_id)


class Tombstones:
    """What has been erased of one tenant, and when. The subjects of one batch are fetched together."""

    def __init__(
        self, repository: StoredTombstones, hasher: KeyedHasher, tenant: str, batch: Iterable[Mapping[str, Any]]
    ) -> None:
        self._repository, self._tenant = repository, tenant
        self._any = repository.has_bars()
        self._hashers = [hasher, *map(receipt_hasher, repository.receipt_keys())] if self._any else []
        self._erased: dict[str, Instant | None] = {}
        self.refused: set[str] = set()
        """The ids that this batch turned away."""
        if self._any:
            self.fetch([TENANT_KEY, *self._keys({subject for fields in batch for subject in subjects_of(fields)})])

    def _keys(self, places: Collection[tuple[str | None, str]]) -> list[str]:
        return [key for hasher in self._hashers for key in subject_keys(hasher, self._tenant, places)]

    def against_tenant(self, said: Instant | None) -> bool:
        return bool((at := self._erased.get(TENANT_KEY)) and (said is None or said < at))

    def fetch(self, keys: Iterable[str]) -> None:
        if self._any and (unknown := [key for key in keys if key not in self._erased]):
            self._erased |= {**dict.fromkeys(unknown), **self._repository.bars(unknown)}

    def against(self, fields: Mapping[str, Any], said: Instant | None) -> list[str]:
        """The record's subjects that were erased after it was said, or at all if it does not say when."""
        if not self._any:
            return []
        keys = {key: place[1] for place in subjects_of(fields) for key in self._keys([place])}
        self.fetch(keys)
        return [name for key, name in keys.items() if (at := self._erased[key]) and (said is None or said < at)]

    def turn_away(self, record_id: str) -> str:
        """Note that a record was refused for its subject. Gives the name for its reject to be filed under."""
        self.refused.add(record_id)
        return f"barred:{record_id}"

    def turned_away(self, record_id: str) -> bool:
        return self._any and (record_id in self.refused or self._repository.mentions(f"barred:{record_id}"))

    def sayings_of(self, content: Content, said: Instant) -> list[str]:
        """The keys under which a record with no id would have been erased."""
        if not self._any:
            return []
        own = saying_key(self._hashers[0], self._tenant, own_fields(content), said)
        return [own, *(delivery_key(hasher, self._tenant, content, said) for hasher in self._hashers)]

    def was_erased(self, content: Content, said: Instant) -> bool:
        self.fetch(keys := self.sayings_of(content, said))
        return any(said < (self._erased[key] or "") for key in keys)

    def of_id(self, record_id: str) -> Instant | None:
        """When this id was erased, in the ledger that this one is a backup of."""
        self.fetch(keys := self.keys_of_id(record_id))
        return next(filter(None, map(self._erased.get, keys)), None)

    def keys_of_id(self, record_id: str) -> list[str]:
        hidden = [hidden_id(hasher, self._tenant, record_id) for hasher in self._hashers[1:]]
        return list(map(id_key, (record_id, *hidden))) if self._any else []


def without(names: Iterable[str], text: str | None) -> str | None:
    """Text, such as a file's name, with erased names taken out."""
    for name in names:
        text = text and re.sub(re.escape(name), "[erased]", text, flags=re.IGNORECASE)
    return text
