"""Following one record's consequences until nothing more moves."""

from collections import Counter
from typing import cast

from stilltrue.domain.claims import Claim, Content, Cut, Entry, Header, named_by, tasks_of
from stilltrue.domain.quarantine import NO_BOUNDARY, ONE_OFF, PRECEDENT
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import BOUNDARIES
from stilltrue.domain.timeline.doubts import flag_doubts
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.lineup import item_id, line_up, place_run, unplaced
from stilltrue.domain.timeline.links import Links, builds_on, circle_of, forebears, said, supersessions_of
from stilltrue.domain.timeline.repeats import covering
from stilltrue.domain.timeline.retractions import aim, rank_of, unsettled_by
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.domain.timeline.slot import BY_KEY, PERMANENT, Slot
from stilltrue.domain.timeline.terms import Stated, Terms, replaces_anything

_MAX_VISITS = 50
"""Records that inherit from one another in a circle could keep changing. Past this, one stays and goes to review."""


class Evolution:
    """Three kinds of work feed one another: stating claims, applying corrections in order, and following links."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._identity_map: IdentityMap = terms.identity_map
        self._links = Links(self._identity_map)
        self._to_state: dict[Entry, None] = {}
        self._to_correct: dict[Entry, None] = {}
        self._to_link: dict[Entry, None] = {}
        self._covering: dict[tuple[Slot, str], dict[Entry, list[Cut]]] = {}
        self._mixed = False
        """Whether a slot with both permanent and timed claims was lined up."""
        self.revised: dict[Entry, None] = {}
        """Entries whose header, claim or content changed, and so need an event of their own."""

    def run(self, entry: Entry, *, revised: bool) -> None:
        self._covering.clear()
        if revised:
            self.revised[entry] = None
        if entry.header.target:
            circle = circle_of(self._identity_map, entry)
            self._to_correct.update((one, None) for one in circle if one.header.type == "corrected")
        self._state(entry, forced=True)
        visits: Counter[tuple[int, Entry]] = Counter()
        seen: dict[Entry, str | None] = {}
        while queue := self._to_state or self._to_correct or self._to_link or (self._mixed and self._regrouped(seen)):
            entry = min(queue, key=said) if queue is self._to_correct else next(iter(queue))
            del queue[entry]
            visits[id(queue), entry] += 1
            if visits[id(queue), entry] > _MAX_VISITS and queue is not self._to_link:
                self._identity_map.flag(entry, "circle", [item_id("circle", entry.id)])
            elif queue is self._to_state:
                self._state(entry)
            elif queue is self._to_correct:
                self._correct(entry)
            else:
                self._link(entry)

    def _regrouped(self, seen: dict[Entry, str | None]) -> dict[Entry, None]:
        """Queue the supersessions of timed claims that joined or left a permanent one, whose kind they inherit."""
        self._mixed = False
        for entry, was in list(self._identity_map.moved.items()):
            if not entry.lined or entry.lane is None or seen.get(entry, was.memory) == entry.placement.memory:
                continue
            seen[entry], slot = entry.placement.memory, self._slot_of(entry)
            if slot.is_mixed():
                for timed in [e for e in slot.facts[entry.gist] if e.lane] if entry.lane == PERMANENT else [entry]:
                    self._to_state.update(dict.fromkeys(supersessions_of(self._identity_map, timed)))
        return self._to_state

    def detach(self, entry: Entry) -> None:
        """Note what the entry is tied to, before its header or content is changed."""
        if entry.claim:
            self._slot_of(entry)
        self._relink(entry)

    def _state(self, entry: Entry, *, forced: bool = False) -> None:
        header, content = entry.header, entry.content
        if header.type == "corrected":
            self._to_correct[entry] = None
            if forced:
                self._put(entry, header, entry.claim, content, forced=True)
            return
        if content is None:
            if forced:
                self._put(entry, header, entry.claim, None, forced=True)
            return
        if header.reverted:
            self._adopt(entry, header._replace(waiting=False), content, None, forced=forced)
            return
        stated, target, waiting = None, None, False
        if header.type in ("asserted", "message"):
            stated = self._terms.asserted(entry, content)
        elif header.type not in BOUNDARIES:
            target = self._target(entry)
            if target and header.type == "superseded" and "subject" not in content["record"]:
                target = self._moved_to(entry, target)
            if header.type == "expired":
                waiting = target is None
            elif entry.claim and target and target.content is None:
                stated = Stated(entry.claim, content.get("claim"))
            else:
                stated = self._terms.following(entry, content, target if target and target.claim else None)
                waiting = stated is None
        held = header.held if header.held not in _worked_out(header) else None
        if stated and not held:
            held = self._terms.objection(entry, stated, target)
        if held or waiting != header.waiting or header.held:
            header = header._replace(waiting=waiting, held=held)
        self._adopt(entry, header, content, None if held else stated, forced=forced)

    def _target(self, entry: Entry) -> Entry | None:
        """The target, once it has arrived and taken effect."""
        target = self._identity_map.sent(entry.header.target)
        if target is None:
            return None
        if not (target.claim or target.placement.struck):
            return target if target.header.held and entry.header.type == "corrected" else None
        return target if target.claim is None or entry.reaches(target) else None

    def _moved_to(self, change: Entry, target: Entry) -> Entry:
        """Where a correction had put the target under another subject, a later supersession belongs there too."""
        heirs = [heir for heir in Links(self._identity_map, said(change)).heirs(target) if heir.claim]
        if not any(claim_of(heir).moved for heir in heirs) or any(
            change in forebears(self._identity_map, h) for h in heirs
        ):
            return target
        return heirs[-1] if heirs[-1].content and change.reaches(heirs[-1]) else target

    def _correct(self, entry: Entry) -> None:
        identity_map, header, content, before = self._identity_map, entry.header, entry.content, entry.placement
        # One that was erased while it waited never takes effect: what it would have said is unknown.
        # Nor does one whose target comes from it, since each would have to be said before the other.
        void = header.held or header.reverted or (header.waiting and content is None) or circle_of(identity_map, entry)
        target = None if void else self._target(entry)
        if target and target.claim is None and target.content is None and target.id in before.struck:
            return
        rank = rank_of(identity_map, entry) if target else None
        identity_map.place(entry, before._replace(rank=rank))
        aimed = aim(self._terms, entry, target) if target else None
        victims, run = aimed or ([], None)
        stated = None
        if run and content and replaces_anything(content):
            stated = self._terms.replacement(entry, content, run)
        if run and entry.claim and (content is None or run.members[0].content is None):
            stated = Stated(entry.claim, content.get("claim") if content else None)
        if run and stated and content and (held := self._terms.objection(entry, stated, run.members[0])):
            header, victims, run, stated = header._replace(held=held), [], None, None
        struck = tuple(victim.id for victim in victims)
        identity_map.place(entry, entry.placement._replace(struck=struck, rank=rank if run else None))
        spared = [
            e for e in identity_map.all(before.struck) if e.placement.struck_by == entry.id and e.id not in struck
        ]
        if set(self._links.heirs(entry)).intersection(victims):
            # The order of saying has changed, and this one now comes after a correction that had struck it.
            spared.append(entry)
        self._strike(spared, None, entry)
        self._strike([e for e in victims if e.placement.struck_by != entry.id], entry.id, entry)
        if run and victims is run.members:
            place_run(identity_map, run, entry.id, amended=bool(stated and stated.claim.amends))
            slot = self._slot_of(victims[0])
            slot.struck[entry.id] = victims[0]
            self._mixed |= slot.is_mixed()
        header = header._replace(waiting=run is None and not (header.held or header.reverted))
        changed = (entry.placement.struck, entry.placement.rank) != (before.struck, before.rank)
        if self._adopt(entry, header, content, stated, forced=changed):
            for other in [*victims, *spared, entry]:
                self._to_correct.update(dict.fromkeys(identity_map.all([s for s in [other.placement.struck_by] if s])))
                self._relink(other)
            self._to_correct.pop(entry, None)
        elif stated is None and (later := self._links.striker(entry)):
            # What follows a withdrawal starts from the memory that was withdrawn, which may have changed.
            self._to_correct[later] = None

    def _strike(self, entries: list[Entry], by: str | None, correction: Entry) -> None:
        slots: dict[str, list[Entry]] = {}
        for entry in entries:
            if entry.claim:
                self._slot_of(entry)
                slots.setdefault(entry.claim.slot, []).append(entry)
            if later := self._identity_map.get(entry.placement.struck_by):
                self._to_correct[later] = None
            self._identity_map.place(entry, entry.placement._replace(struck_by=by))
            self._flag_quarantine(entry)
            self._wake(entry)
            self._relink(entry)
        for changed in slots.values():
            self._line_up(self._slot_of(changed[0]), sorted(changed, key=BY_KEY))
        self._to_correct.pop(correction, None)

    def _adopt(
        self, entry: Entry, header: Header, content: Content | None, stated: Stated | None, *, forced: bool
    ) -> bool:
        fields = stated.fields if stated else None
        if content is not None and fields != content.get("claim"):
            content = cast("Content", {key: value for key, value in content.items() if key != "claim"})
            if fields:
                content["claim"] = fields
        return self._put(entry, header, stated.claim if stated else None, content, forced=forced)

    def _put(self, entry: Entry, header: Header, claim: Claim | None, content: Content | None, *, forced: bool) -> bool:
        """Give the entry new terms, and queue all that depends on them."""
        identity_map = self._identity_map
        if (header, claim, content) != (entry.header, entry.claim, entry.content):
            self.revised[entry] = None
        elif not forced:
            return False
        if entry.claim:
            self._relink(entry)
            self._take_out(entry)
        entry.header, entry.claim, entry.content = header, claim, content
        identity_map.file(entry)
        if header.held or entry.placement.flags:
            self._flag_quarantine(entry)
        if claim:
            self._put_in(entry, claim)
        if correction := identity_map.get(entry.placement.struck_by):
            self._to_correct[correction] = None
        if self._wake(entry) or any(named_by(header)) or (claim and claim.derived_from):
            self._relink(entry)
        if header.ends:
            self._to_state.update(dict.fromkeys(identity_map.referrers(tasks_of(header.ends))))
        return True

    def _flag_quarantine(self, entry: Entry) -> None:
        asks = entry.header.held and entry.content and not (entry.placement.struck_by or entry.header.reverted)
        self._identity_map.flag(entry, "quarantine", [item_id("quarantine", entry.id)] if asks else [])

    def _take_out(self, entry: Entry) -> None:
        slot = self._slot_of(entry)
        if entry.header.reverted:
            # A timed claim may have owed it the kind that its supersessions inherit.
            for same in slot.facts[entry.gist]:
                self._to_state.update(dict.fromkeys(supersessions_of(self._identity_map, same)))
        slot.remove(entry)
        self._identity_map.place(entry, unplaced(entry.placement))
        self._line_up(slot, [entry])

    def _put_in(self, entry: Entry, claim: Claim) -> None:
        slot = self._identity_map.slot(claim.slot, min(claim.valid_from, claim.time))
        if not entry.lined:
            slot.add(entry, claim)
        self._line_up(slot, [entry], fresh=True)

    def _line_up(self, slot: Slot, changed: list[Entry], *, fresh: bool = False) -> None:
        line_up(self._identity_map, slot, changed, fresh=fresh)
        self._mixed |= slot.is_mixed()
        if slot.contested:
            self._cover_again(slot, changed)
        if slot.struck:
            for entry in changed:
                self._to_correct.update(dict.fromkeys(unsettled_by(self._identity_map, slot, entry)))

    def _cover_again(self, slot: Slot, changed: list[Entry]) -> None:
        """Queue the repeats that a change covers, or may now cover."""
        for gist, said_at in slot.contested.items():
            if any(min(entry.group.time, entry.header.time) <= said_at or entry.gist == gist for entry in changed):
                self._covering.pop((slot, gist), None)
                self._to_link.update(dict.fromkeys(slot.facts[gist]))

    def _slot_of(self, entry: Entry) -> Slot:
        claim = claim_of(entry)
        return self._identity_map.slot(claim.slot, claim.valid_from)

    def _wake(self, entry: Entry) -> bool:
        """Queue the changes that target this entry. Says whether anything refers to it."""
        referrers = self._identity_map.referrers(entry.id)
        changes = [other for other in referrers if other.header.target == entry.id]
        self._to_state.update(dict.fromkeys(changes))
        for struck in self._links.lineage(entry, across_moves=True)[1:] if entry.placement.struck else ():
            self._to_state.update(dict.fromkeys(supersessions_of(self._identity_map, struck)))
        if changes and (entry.placement.rank or builds_on(self._identity_map, entry)):
            self._follow(changes)
        return bool(referrers)

    def _follow(self, changes: list[Entry]) -> None:
        """All that descends from a correction comes after it, which may reorder the corrections around each."""
        seen = set(changes)
        for one in changes:
            if one.header.type == "corrected":
                self._to_correct[one] = None
                continue
            if striker := self._identity_map.get(one.placement.struck_by):
                self._to_correct[striker] = None
            heirs = [heir for heir in self._identity_map.changes_to(one.id) if heir not in seen]
            seen.update(heirs)
            changes += heirs

    def _relink(self, entry: Entry) -> None:
        """Queue the entry and everything that is one link, expiry, doubt or derivation away from it."""
        identity_map, near = self._identity_map, {entry: None}
        # What it took the place of is settled, and only passes its ties on. Queuing that too would make each
        # further correction of a memory redo all the earlier ones.
        for one in self._links.lineage(entry, across_moves=True):
            named = [name for name in named_by(one.header) if name and name not in one.placement.struck]
            tied = [other for other in identity_map.referrers(one.id) if one.id not in other.placement.struck]
            near.update(dict.fromkeys([*identity_map.all(named), *tied]))
        for one in (heir for tied in near for heir in (tied, *self._links.heirs(tied))):
            self._to_link[one] = None
            if one.lined and one.claim and (slot := self._slot_of(one)).contested:
                self._cover_again(slot, [one])

    def _covers(self, entry: Entry) -> list[Cut]:
        slot = self._slot_of(entry)
        if entry.gist not in slot.contested:
            return []
        if (slot, entry.gist) not in self._covering:
            self._covering[slot, entry.gist] = covering(self._identity_map, slot, entry.gist)
        return self._covering[slot, entry.gist].get(entry, [])

    def _link(self, entry: Entry) -> None:
        cut = self._links.cut(entry, self._covers(entry) if entry.claim else ())
        changed = cut != entry.placement.cut
        if entry.claim:
            slot = self._slot_of(entry)
            if changed:
                self._take_out(entry)
                self._identity_map.place(entry, entry.placement._replace(cut=cut))
                self._put_in(entry, entry.claim)
                if correction := self._identity_map.get(entry.placement.struck_by):
                    self._to_correct[correction] = None
            elif slot.struck:
                self._to_correct.update(dict.fromkeys(unsettled_by(self._identity_map, slot, entry)))
        elif changed:
            self._identity_map.place(entry, entry.placement._replace(cut=cut))
        if flag_doubts(self._identity_map, self._links, entry):
            self._relink(entry)


def _worked_out(header: Header) -> tuple[Reason, ...]:
    """The reasons for a quarantine that follow from what the record inherits, and so can change."""
    return (NO_BOUNDARY, PRECEDENT, ONE_OFF) if header.target else (NO_BOUNDARY, PRECEDENT)
