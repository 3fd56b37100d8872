"""A change ends its target's whole memory, with the repeats that start after the change does."""

from stilltrue.domain.claims import Cut, Entry
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.links import Links, Said
from stilltrue.domain.timeline.retractions import as_formed
from stilltrue.domain.timeline.slot import Slot, standing


def covering(identity_map: IdentityMap, slot: Slot, gist: str) -> dict[Entry, list[Cut]]:
    """The cuts that reach each claim of a fact through another claim of its memory, as formed when they were said."""
    links, found = Links(identity_map), dict[Entry, list[Cut]]()
    for target in [one for one in slot.facts[gist] if one.placement.cut and standing(one)]:
        for cut in links.supersessions(target):
            members = as_formed(identity_map, target, Links(identity_map, Said(cut.said))).members if cut.said else []
            for member in members:
                begins = max(member.group.start, target.group.start)
                if (
                    _is_a_repeat(member)
                    and member.id != cut.successor
                    and member.group.time < cut.said
                    and begins > cut.at
                ):
                    found.setdefault(member, []).append(cut)
    return found


def _is_a_repeat(entry: Entry) -> bool:
    """One that says what it replaces is a change back to the old fact."""
    return standing(entry) and entry.header.type != "superseded" and not entry.header.supersedes
