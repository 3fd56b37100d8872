"""Slots after a subject's erasure."""

from stilltrue.domain.claims import SUBJECT_ERASED, Entry
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.lineup import line_up
from stilltrue.domain.timeline.slot import BY_KEY, Slot, standing


def empty(identity_map: IdentityMap, slot: Slot) -> None:
    """Take the erased claims out of valid time, so that they close nothing that is said afterwards."""
    claims = _standing(slot)
    _take_out(identity_map, [entry for entry in claims if entry.erased])
    if not all(entry.erased for entry in claims):
        line_up(identity_map, slot, claims)


def regroup(identity_map: IdentityMap, slot: Slot) -> None:
    """Form anew the memories that lost some of their claims. An erased first claim still closes what it closed."""
    claims = _standing(slot)
    memories = {entry.placement.memory for entry in claims if not entry.erased}
    if lost := [entry for entry in claims if entry.erased and entry.placement.memory in memories]:
        _take_out(identity_map, [entry for entry in lost if entry.placement.memory != entry.id])
        line_up(identity_map, slot, claims)


def _standing(slot: Slot) -> list[Entry]:
    return sorted((entry for same in slot.facts.values() for entry in same if standing(entry)), key=BY_KEY)


def _take_out(identity_map: IdentityMap, entries: list[Entry]) -> None:
    for entry in entries:
        identity_map.place(entry, entry.placement._replace(struck_by=SUBJECT_ERASED))
