"""Supersession, restatement and ties: placing again the memories around a claim that came, went or changed."""

from bisect import bisect_left
from collections.abc import Sequence

from stilltrue.domain.claims import Entry, Group, Placement
from stilltrue.domain.instants import FOREVER
from stilltrue.domain.names import fingerprint
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.runs import Run, claim_of, runs
from stilltrue.domain.timeline.slot import BY_GROUP, BY_KEY, FACES, LANES, PERMANENT, Slot, standing


def item_id(*parts: str) -> str:
    """The id of a review item, which is the same whichever of its records came first."""
    return "r" + fingerprint(*parts)[:11]


def line_up(identity_map: IdentityMap, slot: Slot, changed: Sequence[Entry], *, fresh: bool = False) -> None:
    """Place all that `changed` can affect. They are in order; `fresh` says that the only one was just added."""
    spans: dict[str, tuple[Group, Group]] = {}
    for entry in changed:
        gists = [entry.gist] if entry.lane is None else [entry.gist, *(other.gist for other in slot.before(entry))]
        for gist in [*gists, *(one.gist for one in slot.shared)]:
            spans[gist] = (spans[gist][0] if gist in spans else entry.group, entry.group)
    if fresh and (_join_open_memory(identity_map, slot, changed[0]) or _prolong(identity_map, slot, changed[0])):
        del spans[changed[0].gist]
    for gist, (first, last) in spans.items():
        claims = slot.facts[gist]
        following = map(claims.__getitem__, range(_memory_before(claims, first), len(claims)))
        for run in runs(slot, following, standing):
            place_run(identity_map, run)
            # From a claim that began a memory before and still does, nothing can differ.
            if run.following and run.following.group > last and run.following.placement.memory == run.following.id:
                break
    for entry in changed:
        if entry.lane is not None and not entry.group.arrival:
            _flag_ties(identity_map, slot, entry, fresh)


def place_run(identity_map: IdentityMap, run: Run, struck_by: str | None = None, *, amended: bool = False) -> None:
    """A memory that is only `amended` names its correction as the memory that it is now a part of."""
    head = run.members[0]
    claim, old = claim_of(head), head.placement
    until, ending, successor = run.close()
    if struck_by:
        ending, successor = "corrected", None
    reach = run.reach() if until and run.reach() > until else None
    restated = len(run.members) > 1
    dates = (claim.valid_from, until, ending, successor, restated, reach)
    marks = (old.cut, old.struck_by, old.struck, old.rank, old.flags)
    identity_map.place(
        head, Placement(old.position, head.id, struck_by if amended else head.id, claim.slot, run.kind, *dates, *marks)
    )
    if claim.story:
        wanted = head.content is not None and ending not in ("superseded", "corrected") and not run.cut
        identity_map.flag(head, "story", [item_id("story", head.id)] if wanted else [])
    for member in run.members[1:]:
        _join(identity_map, member, head.id)


def unplaced(placement: Placement, memory: str | None = None) -> Placement:
    """The placement less a memory's dates."""
    p, flags = placement, tuple(flag for flag in placement.flags if flag.reason != "story")
    return Placement(
        p.position, p.id, memory, cut=p.cut, struck_by=p.struck_by, struck=p.struck, rank=p.rank, flags=flags
    )


def _join(identity_map: IdentityMap, entry: Entry, memory: str) -> None:
    if entry.placement.memory != memory or entry.placement.slot:
        identity_map.place(entry, unplaced(entry.placement, memory))


def _memory_before(claims: list[Entry], group: Group) -> int:
    """Where the last standing memory that begins ahead of `group` begins."""
    start = bisect_left(claims, group, key=BY_GROUP)
    if start and claims[start - 1].group.start == group.start and any(one.placement.cut for one in claims):
        # A memory that an expiry ends at this very moment may be followed by any claim that begins at it.
        start = bisect_left(claims, Group(group.start), key=BY_GROUP)
    for index in range(start - 1, -1, -1):
        if claims[index].placement.memory == claims[index].id and standing(claims[index]) and not claims[index].void:
            return index
    return start


def _join_open_memory(identity_map: IdentityMap, slot: Slot, entry: Entry) -> bool:
    """An open-ended claim after another like it changes no date, so a fact said thousands of times stays cheap."""
    claims = slot.facts[entry.gist]
    index = bisect_left(claims, entry.key, key=BY_KEY) if len(claims) > 1 else 0
    if index == 0 or entry.placement.cut:
        return False
    previous = claims[index - 1]
    if not all(e.lane == PERMANENT and standing(e) and not claim_of(e).valid_until for e in (previous, entry)):
        return False
    head = identity_map.get(previous.placement.memory)
    if head is None or (head.placement.valid_until or FOREVER) <= claim_of(entry).valid_from:
        return False
    identity_map.place(head, head.placement._replace(restated=True))
    _join(identity_map, entry, head.id)
    return True


def _prolong(identity_map: IdentityMap, slot: Slot, entry: Entry) -> bool:
    """Likewise for a timed claim that comes last in its slot: it only moves its memory's end."""
    claims, claim = slot.facts[entry.gist], claim_of(entry)
    if entry.lane in (None, PERMANENT) or len(claims) < 2 or claims[-1] is not entry:
        return False
    if not all(map(standing, claims[-2:])):
        return False
    if any(lane and lane[-1] is not entry and lane[-1].group >= entry.group for lane in slot.lanes):
        return False
    head = identity_map.get(claims[-2].placement.memory)
    if head is None or head.placement.ending != "expired" or LANES.get(head.placement.kind or "") != entry.lane:
        return False
    if (head.placement.valid_until or FOREVER) < claim.valid_from or any(one.placement.cut for one in claims):
        return False
    identity_map.place(head, head.placement._replace(valid_until=claim.valid_until, restated=True))
    _join(identity_map, entry, head.id)
    return True


def _flag_ties(identity_map: IdentityMap, slot: Slot, entry: Entry, fresh: bool) -> None:
    others = list(slot.alongside(entry))
    if not others and not entry.placement.flags:
        return
    # What a person has settled is not asked again. A newcomer to it raises an item of its own.
    verdicts = {one.header.verdicts for one in [entry, *others] if _contends(one)}
    answered = len(verdicts) == 1 and 0 not in verdicts
    name = (entry.group.start, entry.group.time, *map(str, filter(None, [max(verdicts, default=0)])))
    for one in [entry, *others]:
        if fresh and one is not entry and any(flag.reason == "tie" for flag in one.placement.flags):
            continue
        tied = (
            one.lane is not None
            and not answered
            and _contends(one)
            and any(_contends(other) and other.gist != one.gist for other in slot.alongside(one, FACES[one.lane]))
        )
        identity_map.flag(one, "tie", [item_id("tie", claim_of(one).slot, *name)] if tied else [])


def _contends(entry: Entry) -> bool:
    return entry.lined and entry.group.outlives_start and entry.content is not None and standing(entry)
