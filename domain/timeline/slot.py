"""One slot's claims, ordered by valid time."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import TypeAlias

from stilltrue.domain.claims import Claim, Cut, Entry, Group
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.names import fingerprint, plain
from stilltrue.domain.policy import PERMANENT_KINDS, SCRATCH_KINDS

Visible: TypeAlias = Callable[[Entry], bool]

# A claim that can close others by position runs in a lane. Lower lanes outlast higher ones.
PERMANENT, METRIC, SCRATCH = range(3)
FACES = ((PERMANENT, METRIC), (PERMANENT, METRIC, SCRATCH), (METRIC, SCRATCH))
LANES = {**dict.fromkeys(PERMANENT_KINDS, PERMANENT), "metric": METRIC, **dict.fromkeys(SCRATCH_KINDS, SCRATCH)}

BY_KEY = attrgetter("key")
BY_GROUP = attrgetter("group")


def standing(entry: Entry) -> bool:
    return entry.placement.struck_by is None


def gist_of(entry: Entry, claim: Claim) -> str:
    """What two claims share when one restates the other."""
    if entry.content is None or (fields := entry.fields) is None:
        return f"gone:{entry.placement.memory}"
    if "ruling" in entry.content and "gist" in entry.content["ruling"]:
        return entry.content["ruling"]["gist"]
    if claim.kind == "exception":
        return fingerprint(plain(fields["fact"]), plain(fields.get("boundary") or ""))
    return fingerprint(plain(fields["fact"]))


class Slot:
    """Holds the claims of every memory that reaches `floor`; earlier ones cannot be affected, and stay unloaded."""

    __slots__ = ("_cut", "contested", "facts", "floor", "lanes", "shared", "struck")

    def __init__(self) -> None:
        self.floor: Instant = FOREVER + "!"
        self.lanes: tuple[list[Entry], ...] = ([], [], [])
        self.facts: dict[str, list[Entry]] = {}
        self.struck: dict[str, Entry] = {}
        """For each correction, the first claim of the memory that it struck."""
        self.shared: list[Entry] = []
        """The claims that a person kept beside those they tied with."""
        self.contested: dict[str, Instant] = {}
        """The facts with a claim that a change to another may cover, and when the last such change was said."""
        self._cut: dict[str, set[Cut]] = {}

    def add(self, entry: Entry, claim: Claim) -> None:
        cut = entry.placement.cut
        # A claim superseded at the very moment it starts goes first, or it would close its own successor.
        outlives_start = not (cut and cut.successor and cut.at == claim.valid_from)
        entry.group = Group(claim.valid_from, outlives_start, claim.time, claim.arrival)
        entry.key = (entry.group, entry.id)
        if entry.content is not None or not entry.gist:
            entry.gist = gist_of(entry, claim)
        entry.void = bool(cut and cut.voids(claim))
        entry.lane = None if claim.many or entry.void else LANES.get(claim.kind)
        entry.lined = True
        insort(self.facts.setdefault(entry.gist, []), entry, key=BY_KEY)
        if entry.lane is not None:
            insort(self.lanes[entry.lane], entry, key=BY_KEY)
        if entry.placement.struck_by and entry.placement.slot:
            self.struck[entry.placement.struck_by] = entry
        if entry.header.shared:
            self.shared.append(entry)
        if cut or entry.gist in self._cut:
            self._contest(entry, cut)

    def _contest(self, entry: Entry, own: Cut | None) -> None:
        cuts, pairs = self._cut.setdefault(entry.gist, set()), []
        if own:
            cuts.add(own)
            pairs = [(own, one) for one in self.facts[entry.gist]]
        for cut, one in [*pairs, *((cut, entry) for cut in cuts)]:
            if one.group.start > cut.at and (one.void or one.group.time < cut.said):
                self.contested[entry.gist] = max(cut.said, self.contested.get(entry.gist, ""))

    def kept_beside(self, entry: Entry) -> set[str]:
        """The facts that a person ruled to hold together with this claim."""
        tied = (
            one for one in self.shared if (one.group.start, one.group.time) == (entry.group.start, entry.group.time)
        )
        return {one.gist for one in tied if standing(one) and one.gist != entry.gist} if entry.header.shared else set()

    def remove(self, entry: Entry) -> None:
        entry.lined = False
        self.shared = [one for one in self.shared if one is not entry]
        for claims in [self.facts[entry.gist], *([] if entry.lane is None else [self.lanes[entry.lane]])]:
            del claims[bisect_left(claims, entry.key, key=BY_KEY)]

    def is_mixed(self) -> bool:
        """Whether it holds both permanent and timed claims."""
        return bool(self.lanes[PERMANENT] and (self.lanes[METRIC] or self.lanes[SCRATCH]))

    def rival_after(self, entry: Entry, lane: int, visible: Visible, beside: Collection[str] = ()) -> Entry | None:
        """The different claim that closes a memory of `lane` ending in `entry`, unless a restatement comes first."""
        rival = None
        for faced in FACES[lane]:
            claims = self.lanes[faced]
            if not claims:
                continue
            group = None
            for index in range(bisect_right(claims, entry.group, key=BY_GROUP), len(claims)):
                other = claims[index]
                if group is not None and other.group != group:
                    break
                if visible(other) and other.gist not in beside:
                    group = other.group
                    if other.gist != entry.gist:
                        if rival is None or other.key < rival.key:
                            rival = other
                        break
        return rival

    def before(self, entry: Entry) -> Iterator[Entry]:
        """The last standing group ahead of `entry` in each lane: the only claims that it could close."""
        for claims in self.lanes:
            if not claims:
                continue
            group = None
            for index in range(bisect_left(claims, entry.group, key=BY_GROUP) - 1, -1, -1):
                other = claims[index]
                if group is not None and other.group != group:
                    break
                if standing(other):
                    group = other.group
                    yield other

    def starting_from(self, start: Instant, visible: Visible) -> Iterator[Entry]:
        """In each lane, the claims that begin at `start`, and those that begin next after it."""
        for claims in self.lanes:
            following = None
            for index in range(bisect_left(claims, Group(start), key=BY_GROUP), len(claims)):
                begins = claims[index].group.start
                if following is not None and begins != following:
                    break
                if visible(claims[index]):
                    following = None if begins == start else begins
                    yield claims[index]

    def alongside(self, entry: Entry, lanes: tuple[int, ...] = (PERMANENT, METRIC, SCRATCH)) -> Iterator[Entry]:
        """The other claims of `entry`'s group."""
        for lane in lanes:
            claims = self.lanes[lane]
            index = bisect_left(claims, entry.group, key=BY_GROUP) if claims else 0
            while index < len(claims) and claims[index].group == entry.group:
                if claims[index] is not entry:
                    yield claims[index]
                index += 1
