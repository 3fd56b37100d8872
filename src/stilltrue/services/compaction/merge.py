"""Making two memories that say the same into one, where nothing that is served would be lost."""

from sqlalchemy import select

from stilltrue.domain.claims import Entry, Ruling, named_by
from stilltrue.domain.timeline.commands import Rule
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.expired import members_of
from stilltrue.services.compaction.run import BY, Step

_p = placements.c
_SERVED_ONCE = ("evidence", "rationale", "boundary")


def merge(step: Step, older: Entry, newer: Entry) -> bool:
    """Move the side that has no attribute into the other's slot. Says whether that was safe."""
    if not _alike(older, newer):
        return False
    for moving, staying in ((newer, older), (older, newer)):
        members = members_of(step.connection, step.tenant, [moving.id])[moving.id]
        claims = [moving, *step.identity_map.all(members)]
        # Leaving a slot would revive what it superseded there, and arriving early would close something too soon.
        arrives_early = claim_of(moving).valid_from < claim_of(staying).valid_from or moving is older
        if not all(_is_free(step, claim) for claim in claims) or not _is_alone(step, moving):
            continue
        if arrives_early and not _is_alone(step, staying):
            continue
        if step.uow:
            ruling = Ruling(outcome="restate", by=f"{BY}: a duplicate", target=staying.id)
            for claim in claims:
                step.uow.decide(step.tenant, Rule(claim.id, ruling))
        return True
    return False


def _alike(one: Entry, other: Entry) -> bool:
    """A memory has one kind, one end, and one value for each detail."""
    if any(side.placement.memory != side.id or side.placement.valid_until for side in (one, other)):
        return False
    details = []
    for fields in (one.fields or {}, other.fields or {}):
        metadata = {f"metadata.{key}": value for key, value in fields.get("metadata", {}).items() if key != "extractor"}
        details.append(metadata | {name: fields[name] for name in _SERVED_ONCE if name in fields})
    agree = all(details[0][name] == details[1][name] for name in details[0].keys() & details[1].keys())
    return agree and one.placement.kind == other.placement.kind and not one.placement.flags + other.placement.flags


def _is_free(step: Step, entry: Entry) -> bool:
    """It names no attribute, is tied to no other record, and no person has ruled on it."""
    ruling = entry.content.get("ruling") if entry.content else None
    tied = any(named_by(entry.header)) or step.identity_map.referrers(entry.id) or entry.placement.flags
    ruled = ruling is not None and ruling["by"] == "review"
    return bool(entry.fields and not entry.fields.get("attribute") and not tied and not ruled)


def _is_alone(step: Step, head: Entry) -> bool:
    others = select(_p.id).where(_p.slot == claim_of(head).slot, _p.slot.is_not(None), _p.recorded_until.is_(None))
    return step.connection.execute(others.where(_p.id != head.id).limit(1)).first() is None
