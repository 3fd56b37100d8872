"""Corrections: which claims one takes out of valid time."""

from stilltrue.domain.claims import SUBJECT_ERASED, Entry
from stilltrue.domain.instants import DAWN, Instant
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.links import Links, builds_on, said
from stilltrue.domain.timeline.runs import Run, claim_of, runs
from stilltrue.domain.timeline.slot import Slot
from stilltrue.domain.timeline.terms import Terms


def rank_of(identity_map: IdentityMap, correction: Entry) -> tuple[Instant, int]:
    earlier = (before := builds_on(identity_map, correction)) and before.placement.rank
    if earlier and earlier[0] >= correction.header.time:
        return earlier[0], earlier[1] + 1
    return correction.header.time, 0


def aim(terms: Terms, correction: Entry, target: Entry) -> tuple[list[Entry], Run] | None:
    """What a correction strikes, and the memory that its replacement starts from.

    Corrections of one target add up, so it strikes the result of the one before it. If that was a withdrawal,
    the memory is the one that was withdrawn.
    """
    identity_map, links = terms.identity_map, Links(terms.identity_map, said(correction))
    *_, victim = target, *links.heirs(target)
    if victim.claim is not None:
        run = as_formed(identity_map, victim, links)
        return (run.members, run) if correction.reaches(victim) else None
    withdrawal, last = victim, victim
    seen = set()
    while last.claim is None:
        if last in seen:
            return None
        seen.add(last)
        if not last.placement.struck:
            held = terms.in_quarantine(last)
            return ([victim], held) if held and correction.reaches(last) else None
        withdrawal, last = last, identity_map.all(last.placement.struck[:1])[0]
    return (
        ([victim], as_formed(identity_map, last, Links(identity_map, said(withdrawal))))
        if correction.reaches(last)
        else None
    )


def unsettled_by(identity_map: IdentityMap, slot: Slot, entry: Entry) -> list[Entry]:
    """The corrections whose memory might be formed differently now that this claim has changed."""
    start, corrections = entry.group.start, []
    for correction_id, head in list(slot.struck.items()):
        was = head.placement
        if was.struck_by != correction_id or not head.lined:
            del slot.struck[correction_id]
            continue
        if head.gist != entry.gist:
            if was.valid_until and start > (was.reach or was.valid_until):
                continue
            if start < head.group.start and slot.floor == DAWN and slot.facts[head.gist][0] is head:
                continue
        correction = identity_map.get(correction_id)
        if correction and (said(correction).time >= entry.header.time or entry.placement.struck_by == correction_id):
            corrections.append(correction)
    return corrections


def as_formed(identity_map: IdentityMap, victim: Entry, links: Links) -> Run:
    """The victim's memory as the claims said before the horizon of `links` form it.

    Links decide the order of claims that start together, so these are lined up afresh, with the links of that time.
    """
    slot = identity_map.slot(claim_of(victim).slot, DAWN)

    def visible(entry: Entry) -> bool:
        vacated = entry.placement.struck_by == SUBJECT_ERASED
        return entry is victim or (not vacated and links.heard(entry) and not links.striker(entry))

    same = list(filter(visible, slot.facts[victim.gist]))
    starts = {claim_of(entry).valid_from for entry in same}
    near = dict.fromkeys([*same, *(other for start in starts for other in slot.starting_from(start, visible))])
    identity_map.load(names=[entry.id for entry in near])
    # The next rival may lie further on, behind claims that close nothing.
    if slot.shared or slot.contested or any(cut.voids(claim_of(e)) for e in near for cut in links.supersessions(e)):
        near = {entry: None for claims in slot.facts.values() for entry in claims if visible(entry)}
    then, originals = Slot(), {}
    for entry in near:
        double = Entry(entry.header, entry.content, entry.placement._replace(cut=links.cut(entry)), entry.claim)
        double.gist = entry.gist
        then.add(double, claim_of(entry))
        originals[double] = entry
    for run in runs(then, then.facts[victim.gist], lambda _: True):
        run.members = [originals[double] for double in run.members]
        if victim in run.members:
            return run
    raise AssertionError("every claim is in a memory")
