"""Explicit links and expiries: the ends that one record puts to another, carried over to its corrections."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stilltrue.domain.claims import Cut, Entry
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.runs import claim_of


class Said(NamedTuple):
    """The order in which records were said. A correction comes after the claims said at the same moment."""

    time: Instant
    depth: int = 0
    """How many corrections said no earlier this one builds on."""
    arrival: int = 0
    corrects: bool = False
    id: str = ""


_NOW = Said(FOREVER + "!")


class Link(NamedTuple):
    old: Entry
    new: Entry
    said: Instant = ""
    """When, if the new claim said it and is no promotion."""
    insists: bool = False
    """A `superseded` record replaces its target even where that starts later."""


def said(entry: Entry) -> Said:
    header, rank = entry.header, entry.placement.rank
    if rank is None:
        return Said(header.time, 0, header.arrival, False, header.id)
    return Said(*rank, header.arrival, True, header.id)


def forebears(identity_map: IdentityMap, entry: Entry) -> Iterator[Entry]:
    """The record's target, that target's target, and so on."""
    seen = {entry}
    while (target := identity_map.sent(entry.header.target)) and target not in seen:
        seen.add(entry := target)
        yield target


def builds_on(identity_map: IdentityMap, entry: Entry) -> Entry | None:
    """The nearest correction that the record descends from."""
    return next((one for one in forebears(identity_map, entry) if one.placement.rank), None)


def supersessions_of(identity_map: IdentityMap, entry: Entry) -> list[Entry]:
    return [change for change in identity_map.changes_to(entry.id) if change.header.type == "superseded"]


def circle_of(identity_map: IdentityMap, entry: Entry) -> list[Entry]:
    """The records whose targets lead from this one back to it. Walks both ways, to stop with the shorter side."""
    above, below = [entry], [entry]
    for one in below:
        target = identity_map.sent(above[-1].header.target)
        if target is None:
            break
        if target is entry:
            return above
        above.append(target)
        below += [change for change in identity_map.changes_to(one.id) if not change.header.reverted]
    return []


class Links:
    """The links in force: now or, given a correction's place in the order of saying, just before it."""

    def __init__(self, identity_map: IdentityMap, horizon: Said = _NOW) -> None:
        self._identity_map = identity_map
        self._horizon = horizon

    def heard(self, entry: Entry) -> bool:
        """Whatever its own time says, a record that builds on a correction comes after that correction."""
        return said(entry) < self._horizon and self._exists(entry)

    def _exists(self, entry: Entry) -> bool:
        """Whether every correction that the entry comes from has been said."""
        if self._horizon == _NOW:
            return True
        correction = entry if entry.placement.rank else builds_on(self._identity_map, entry)
        return correction is None or said(correction) < self._horizon

    def striker(self, entry: Entry) -> Entry | None:
        correction = self._identity_map.get(entry.placement.struck_by)
        return correction if correction and said(correction) < self._horizon else None

    def heirs(self, entry: Entry) -> Iterator[Entry]:
        """The correction that struck the entry, the one that struck that, and so on."""
        while correction := self.striker(entry):
            yield (entry := correction)

    def cut(self, entry: Entry, covering: Iterable[Cut] = ()) -> Cut | None:
        """The earliest end that another record puts to this claim. `covering` ones reach it through others."""
        changes = [*self.supersessions(entry), *covering]
        voiding = [cut for cut in changes if cut.voids(claim_of(entry))]
        first = min(voiding or [*changes, *self._expiries(entry)], default=None)
        return first._replace(said=max(cut.said for cut in changes)) if first and first.successor else first

    def supersessions(self, entry: Entry) -> list[Cut]:
        return [Cut(claim_of(link.new).valid_from, link.new.id, link.said) for link in self._sound(entry)]

    def touching(self, entry: Entry) -> list[Link]:
        """Every link from or to this claim, sound or not."""
        if entry.claim is None or self.striker(entry):
            return []
        links = []
        for earlier in self.lineage(entry, across_moves=False):
            for owner in [earlier, *self._identity_map.referrers(earlier.id)]:
                for stated in self.stated_by(owner):
                    old, new = self.heir(stated.old), self.heir(stated.new)
                    if old and new and entry in (old, new) and (old is not new or stated.old is stated.new):
                        links.append(stated._replace(old=old, new=new))
        return links

    def is_sound(self, link: Link) -> bool:
        """A link that runs backwards or in a circle has no effect."""
        forwards = link.insists or claim_of(link.new).valid_from >= claim_of(link.old).valid_from
        return forwards and not self._in_circle(link)

    def stated_by(self, owner: Entry) -> Iterator[Link]:
        header = owner.header
        if owner.claim is None or not (header.target or header.supersedes or header.superseded_by):
            return
        if not self.heard(owner):
            return
        target = self._identity_map.get(header.target) if header.type in ("superseded", "promoted") else None
        if header.type == "promoted" and target and target.claim and target.claim.slot != owner.claim.slot:
            target = None
        for old in (target, self._identity_map.get(header.supersedes)):
            if old and old.claim and owner.reaches(old) and self._exists(old):
                yield Link(
                    old,
                    owner,
                    "" if header.type == "promoted" else header.time,
                    old is target and header.type == "superseded",
                )
        if (
            (new := self._identity_map.get(header.superseded_by))
            and new.claim
            and owner.reaches(new)
            and self._exists(new)
        ):
            yield Link(owner, new)

    def heir(self, entry: Entry) -> Entry | None:
        """What stands in this claim's place after its corrections, unless they withdrew it or moved it away."""
        for correction in self.heirs(entry):
            if correction.claim and correction.claim.moved:
                return None
            entry = correction
        return entry if entry.claim else None

    def _sound(self, entry: Entry) -> Iterator[Link]:
        return (link for link in self.touching(entry) if link.old is entry and self.is_sound(link))

    def lineage(self, entry: Entry, *, across_moves: bool) -> list[Entry]:
        """The claim, and all whose place it took."""
        lineage = [entry]
        for one in lineage:
            if one.placement.struck and (across_moves or not (one.claim and one.claim.moved)):
                lineage += [e for e in self._identity_map.all(one.placement.struck) if e.placement.struck_by == one.id]
        return lineage

    def _expiries(self, entry: Entry) -> Iterator[Cut]:
        if entry.claim is None or self.striker(entry):
            return
        lineage = self.lineage(entry, across_moves=True)
        # A correction that gives an end of its own overrules the expiries said before it.
        redated = [
            said(one)
            for one in lineage
            if one.placement.rank and one.content and one.content["record"].keys() & {"valid_until", "expires_at"}
        ]
        expiries = [
            other
            for earlier in lineage
            for other in self._identity_map.changes_to(earlier.id)
            if _ends(other) and self.heard(other) and other.reaches(entry)
            if earlier is entry or all(said(other) > when for when in redated)
        ]
        # So does an expiry that gives one.
        last = max((said(other) for other in expiries if other.header.until), default=Said(""))
        for header in (other.header for other in expiries if said(other) >= last):
            yield Cut(header.until or header.time, "", header.time)

    def _in_circle(self, link: Link) -> bool:
        """Walks on from both ends in turn, so that adding to a long chain costs only its shorter side."""
        ahead, behind = [link.new], [link.old]
        seen_ahead, seen_behind = {link.new}, {link.old}
        while seen_ahead.isdisjoint(behind) and seen_behind.isdisjoint(ahead):
            ahead = [n for e in ahead for o, n, *_ in self.touching(e) if o is e and n not in seen_ahead]
            if not ahead:
                return False
            if not seen_behind.isdisjoint(ahead):
                break
            seen_ahead.update(ahead)
            behind = [o for e in behind for o, n, *_ in self.touching(e) if n is e and o not in seen_behind]
            if not behind:
                return False
            seen_behind.update(behind)
        return True


def _ends(entry: Entry) -> bool:
    """Whether it is an expiry in effect. One that was erased while it waited never takes effect."""
    header = entry.header
    return header.type == "expired" and not (
        header.held or header.reverted or (header.waiting and entry.content is None)
    )
