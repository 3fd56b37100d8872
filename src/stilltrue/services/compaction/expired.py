"""Which timed content has had its time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, and_, exists, or_, select

from stilltrue.domain.claims import Entry, kind_of
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.policy import SCRATCH_KINDS, Policy
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.run import Step

PURGED_KINDS = SCRATCH_KINDS | {"metric"}
BASELINE = "baseline-"
"""How the id of every baseline begins."""

_STATING = ("asserted", "message")
_r, _p = records.c, placements.c
IS_BASELINE = and_(_r.id.startswith(BASELINE), _r.type == "asserted", _r.derived_from.is_not(None))
HEADS = (
    select(_r.id)
    .join_from(records, placements, _p.position == _r.position)
    .where(_r.removed.is_(None), _p.recorded_until.is_(None), _p.memory == _p.id)
)


@dataclass(frozen=True)
class Spent:
    """A timed memory with its restatements, corrections and expiries: what is purged together or not at all."""

    entries: list[Entry]

    @property
    def threads(self) -> set[str]:
        stated = [entry.fields for entry in self.entries if entry.fields]
        named = [fields.get("thread") for fields in stated]
        return {name for name in (*named, *(f["subject"] for f in stated if f.get("scope") == "episode")) if name}

    @property
    def heads(self) -> list[Entry]:
        return [e for e in self.entries if e.content and (e.placement.memory == e.id or _is_held_claim(e))]


def candidates(now: Instant) -> list[Select[*tuple[Any, ...]]]:
    """Queries that find one record at least of all that may be spent."""
    own_timer = exists().where(contents.c.position == _r.position, contents.c.body.contains('"expires_at"'))
    ended = HEADS.where(_p.valid_until <= now, ~IS_BASELINE)
    held = select(_r.id).where(
        _r.status.in_(("quarantined", "reverted")), _r.type.in_(_STATING), ~_r.replaced, _r.removed.is_(None)
    )
    return [ended.where(or_(_r.kind.in_(sorted(PURGED_KINDS)), own_timer)), held]


def spent(step: Step, ids: list[str], now: Instant) -> Iterator[Spent]:
    """Of the memories that these records begin, those whose every claim is past its own timer."""
    step.identity_map.load(ids=ids, names=ids)
    firsts = step.identity_map.all(ids)
    members = members_of(step.connection, step.tenant, [entry.id for entry in firsts if entry.placement.restated])
    step.identity_map.load(ids=(named := [one for its in members.values() for one in its]), names=named)
    for first in firsts:
        whole = Spent(_whole(step, first, members))
        # Several of the records may lead to the same whole. It counts for the earliest.
        leads = first is min(whole.heads, key=lambda entry: entry.placement.position, default=None)
        if leads and all(_kept_until(entry, step.policy) <= now for entry in whole.entries):
            yield whole


def members_of(connection: Connection, tenant: str, memories: list[str]) -> dict[str, list[str]]:
    """The later claims of each memory."""
    members: dict[str, list[str]] = {memory: [] for memory in memories}
    query = select(_p.memory, _p.id).where(_p.tenant == tenant, among(_p.memory, memories), _p.memory != _p.id)
    for memory, claim in connection.execute(query.where(_p.recorded_until.is_(None))) if memories else ():
        members[memory].append(claim)
    return members


def is_baseline(entry: Entry) -> bool:
    """A publisher can choose an id, but cannot say what a plain assertion was derived from."""
    derived = bool(entry.claim.derived_from) if entry.claim else "derived_from" in (entry.content or {})
    return derived and entry.id.startswith(BASELINE) and entry.header.type == "asserted"


def _whole(step: Step, first: Entry, members: dict[str, list[str]]) -> list[Entry]:
    whole, seen = [first], {first}
    for entry in whole:
        placement = entry.placement
        if placement.restated and entry.id not in members:
            members |= members_of(step.connection, step.tenant, [entry.id])
        near: Iterable[str | None] = (placement.memory, placement.struck_by, *placement.struck)
        related = step.identity_map.all([name for name in (*near, *members.get(entry.id, ())) if name])
        changes = (e for e in step.identity_map.referrers(entry.id) if e.header.type in ("corrected", "expired"))
        for other in (*related, *(change for change in changes if change.header.target == entry.id)):
            if other not in seen:
                seen.add(other)
                whole.append(other)
    return whole


def _is_held_claim(entry: Entry) -> bool:
    return bool(entry.header.held or entry.header.reverted) and entry.header.type in _STATING


def _kept_until(entry: Entry, policy: Policy) -> Instant:
    """When a record's own timer runs out, however early it was closed. Never, for what lasts."""
    claim, fields = entry.claim, entry.fields
    own_timer = "expires_at" in fields if fields else bool(claim and claim.timed)
    if (claim and claim.kind not in PURGED_KINDS and not own_timer) or is_baseline(entry):
        return FOREVER
    if fields is None:
        return ""
    if claim:
        timer = policy.end(claim.kind, claim.valid_from, None, fields.get("expires_at"))
        return max(timer or FOREVER, claim.valid_until or FOREVER)
    if _is_held_claim(entry) and ((kind := kind_of(fields)) in PURGED_KINDS or own_timer):
        start = fields.get("valid_from") or entry.header.time
        return policy.end(kind, start, None, fields.get("expires_at")) or FOREVER
    # A correction in quarantine may yet make the memory permanent.
    return FOREVER if _is_held_claim(entry) or fields.get("kind", "task") not in PURGED_KINDS else ""
