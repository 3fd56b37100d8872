"""A fact that names its attribute and one that does not, where one replaces the other."""

from stilltrue.domain.admission import Admitted
from stilltrue.domain.claims import Entry, kind_of
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import KEYED
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.domain.timeline.identity_map import IdentityMap


def may_link(one: Admitted) -> bool:
    """Whether it is a lasting fact with an attribute, which may replace one that came with none."""
    record = one.record
    plain = (
        "attribute" in record and record["type"] == "asserted" and not (record.get("many") or "supersedes" in record)
    )
    return plain and kind_of(one.fields) in PERMANENT_KINDS


def is_free(entry: Entry | None, start: Instant) -> bool:
    """Whether it is still an open memory with no attribute."""
    return entry is not None and _is_open(entry, start) and not (entry.fields or {}).get("attribute")


def takes_over(identity_map: IdentityMap, one: Admitted, replaced: str, time: Instant) -> bool:
    """Whether a fact with no attribute takes that of the open memory it supersedes, for the next value to close."""
    record, target = one.record, identity_map.get(replaced)
    if record["type"] != "asserted" or "attribute" in record or record.get("many") or "ruling" in one.content:
        return False
    start = record.get("valid_from", time)
    if not (target and (claim := target.claim) and _is_open(target, start)):
        return False
    if claim.valid_from == start or claim.slot.startswith(KEYED):
        return False
    # In its target's slot it would close by position what the link does not: a tie's other side, or a circle.
    may_circle = "superseded_by" in record or identity_map.referrers(one.id)
    if may_circle or any(flag.reason == "tie" for flag in target.placement.flags):
        return False
    fields = target.fields or {}
    same_subject = (fields.get("scope"), fields.get("subject")) == (record["scope"], record["subject"])
    return same_subject and "attribute" in fields and kind_of(one.fields) in PERMANENT_KINDS


def _is_open(entry: Entry, start: Instant) -> bool:
    if entry.claim is None or entry.claim.many:
        return False
    placed = entry.placement
    lasting = placed.kind in PERMANENT_KINDS and placed.valid_until is None and placed.struck_by is None
    return lasting and entry.claim.valid_from <= start
