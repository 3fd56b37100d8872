"""A stored record as a reviewer sees it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stilltrue.domain.claims import Entry
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.timeline.identity_map import IdentityMap

_DETAILS = ("evidence", "rationale", "reason", "thread", "speaker", "metadata")
_LINKS = ("supersedes", "superseded_by")


@dataclass(frozen=True, slots=True)
class Restatement:
    fact: str
    time: datetime
    agent: str | None
    source: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Side:
    """One record of a review item. What it does not have, or no longer has, is None."""

    id: str
    memory: str | None
    type: str
    scope: str | None
    subject: str | None
    attribute: str | None
    fact: str | None
    kind: str | None
    time: datetime
    valid_from: datetime | None
    valid_until: datetime | None
    source: str | None
    agent: str | None
    boundary: str | None
    target: str | None
    state: str
    """A memory's state, or `quarantined`, `waiting`, `reverted`, `erased`, `purged`, or for a bare change `applied`."""
    details: dict[str, Any]
    restated: Restatement | None = None
    """The last time that its memory was said again."""


def sources_of(entry: Entry) -> tuple[str, ...]:
    """What a record was derived from, whether or not it has taken effect."""
    return (
        entry.claim.derived_from
        if entry.claim
        else tuple(entry.content.get("derived_from", ()) if entry.content else ())
    )


def place_of(identity_map: IdentityMap, entry: Entry) -> tuple[str | None, str | None]:
    """A record's scope and subject. A change that gives none is where its target is."""
    scope = subject = None
    current: Entry | None = entry
    seen = set()
    while current and current not in seen and not (scope and subject):
        seen.add(current)
        fields = current.fields or {}
        scope, subject = scope or fields.get("scope"), subject or fields.get("subject")
        target = identity_map.get(current.header.target)
        current = target if target and current.reaches(target) else None
    return scope, subject


def is_covered(identity_map: IdentityMap, entry: Entry | None, grant: Grant) -> bool:
    return not grant.confined or (entry is not None and grant.covers(*place_of(identity_map, entry)))


def side_of(identity_map: IdentityMap, entry: Entry, now: Instant, grant: Grant) -> Side:
    fields, header, head = entry.fields or {}, entry.header, identity_map.get(entry.placement.memory)
    start = entry.claim.valid_from if entry.claim else fields.get("valid_from")
    end = head.placement.valid_until if head else fields.get("valid_until")
    scope, subject = place_of(identity_map, entry) if fields else (None, None)
    links = [name for name in _LINKS if is_covered(identity_map, identity_map.get(fields.get(name)), grant)]
    return Side(
        id=entry.id,
        memory=entry.placement.memory,
        type=header.type,
        scope=scope,
        subject=subject,
        attribute=fields.get("attribute"),
        fact=fields.get("fact"),
        kind=entry.claim.kind if entry.claim else fields.get("kind"),
        time=moment_of(header.time),
        valid_from=moment_of(start) if start else None,
        valid_until=moment_of(end) if end else None,
        source=fields.get("source") or (entry.content.get("origin") if entry.content else None),
        agent=fields.get("agent"),
        boundary=fields.get("boundary"),
        target=header.target if is_covered(identity_map, identity_map.get(header.target), grant) else None,
        state=_state(entry, head, now),
        details={name: fields[name] for name in (*_DETAILS, *links) if fields.get(name)},
    )


def _state(entry: Entry, head: Entry | None, now: Instant) -> str:
    if entry.content is None:
        return "erased" if entry.erased else "purged"
    if entry.header.reverted:
        return "reverted"
    if head is None:
        return "quarantined" if entry.header.held else "waiting" if entry.header.waiting else "applied"
    start, end, ending = head.placement.valid_from or now, head.placement.valid_until, head.placement.ending
    if ending == "corrected" and not head.placement.struck_by:
        return "superseded" if head.placement.successor else "expired"  # a verdict may yet bring it back
    if ending and (ending == "corrected" or (end and end <= max(now, start))):
        return ending
    return "future" if start > now else "current"
