"""The one function that turns a fact's claims into memories."""

from collections.abc import Iterable, Iterator
from typing import cast

from stilltrue.domain.claims import Claim, Cut, Entry
from stilltrue.domain.instants import DAWN, FOREVER, Instant
from stilltrue.domain.timeline.slot import LANES, SCRATCH, Slot, Visible


def claim_of(entry: Entry) -> Claim:
    """The claim of an entry that is known to have one."""
    return cast("Claim", entry.claim)


class Run:
    """Claims of one fact with no gap and no rival between them: a memory."""

    __slots__ = ("beside", "cut", "end", "following", "kind", "lane", "lasts_until", "members", "rival", "shared")

    def __init__(self) -> None:
        self.members: list[Entry] = []
        self.kind = ""
        self.lane = SCRATCH + 1
        self.beside = False
        self.end: Instant = DAWN
        self.lasts_until: Instant = DAWN
        """The end of the last claim without a timer, which no timed one may bring forward."""
        self.cut: Cut | None = None
        self.rival: Entry | None = None
        self.following: Entry | None = None
        """The next claim of the same fact, which starts another memory."""
        self.shared: set[str] = set()
        """The facts that were kept beside it, whose repeats do not close it."""

    def add(self, entry: Entry) -> None:
        claim, cut = claim_of(entry), entry.placement.cut
        self.members.append(entry)
        self.beside |= entry.lane is None
        if (lane := LANES.get(claim.kind, SCRATCH)) < self.lane:
            self.lane, self.kind = lane, claim.kind
        if not claim.timed:
            self.lasts_until = claim.valid_until or FOREVER
        self.end = max(self.lasts_until, claim.valid_until or FOREVER)
        if cut and (self.cut is None or cut < self.cut):
            self.cut = cut

    def goes_on_with(self, entry: Entry) -> bool:
        start, cut = claim_of(entry).valid_from, self.cut
        if start > self.end or (cut and start >= cut.at and (cut.successor or entry.header.time >= cut.said)):
            return False
        if self.rival is None or self.rival.group > entry.group:
            return True
        return self.rival.group == entry.group and entry.lane == self.lane

    def reach(self) -> Instant:
        """The latest start, or time, of a claim that is a part of this memory or that its cut would still end."""
        last = claim_of(self.members[-1]).valid_from
        if self.cut and not self.cut.successor:
            last = min([self.end, *(claim_of(one).valid_from for one in (self.rival, self.following) if one)])
        return max([last, *(cut.said for one in self.members if (cut := one.placement.cut))])

    def close(self) -> tuple[Instant | None, str | None, str | None]:
        """When the memory ends, how, and which claim follows it."""
        until, successor = self.end, None
        if self.rival and (begins := claim_of(self.rival).valid_from) <= until:
            until, successor = begins, self.rival.id
        if self.cut and (self.cut.at < until or (self.cut.at == until and self.cut.successor)):
            until, successor = max(self.cut.at, claim_of(self.members[0]).valid_from), self.cut.successor or None
        if until == FOREVER:
            return None, None, None
        start = claim_of(self.members[0]).valid_from
        if self.cut and (self.cut.at == start or (self.cut.successor and self.cut.at < start)):
            return until, "corrected", successor  # it was changed as it began, so it never held
        return until, "superseded" if successor else "expired", successor


def runs(slot: Slot, claims: Iterable[Entry], visible: Visible) -> Iterator[Run]:
    """The memories formed by `claims`, which state one fact, are in order and begin where a memory begins."""
    run = None
    for entry in claims:
        if not visible(entry):
            continue
        if entry.void:
            (alone := Run()).add(entry)
            yield alone
            continue
        if run is not None and not run.goes_on_with(entry):
            run.following = entry
            yield run
            run = None
        run = run or Run()
        run.add(entry)
        if entry.header.shared:
            run.shared |= slot.kept_beside(entry)
        run.rival = None if run.beside else slot.rival_after(entry, run.lane, visible, run.shared)
    if run is not None:
        yield run
