"""One slot's claims, ordered by valid time."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import TypeAlias

from stilltrue.domain.claims import Claim, Entry, Group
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

    __slots__ = ("facts", "floor", "lanes", "struck")

    def __init__(self) -> None:
        self.floor: Instant = FOREVER + "!"
        self.lanes: tuple[list[Entry], ...] = ([], [], [])
        self.facts: dict[str, list[Entry]] = {}
        self.struck: dict[str, Entry] = {}
        """For each correction, the first claim of the memory that it struck."""

    def add(self, entry: Entry, claim: Claim) -> None:
        cut = entry.placement.cut
        # A claim superseded at the very moment it starts goes first, or it would close its own successor.
        outlives_start = not (cut and cut.successor and cut.at == claim.valid_from)
        entry.group = Group(claim.valid_from, outlives_start, claim.time, claim.arrival)
        entry.key = (entry.group, entry.id)
        if entry.content is not None or not entry.gist:
            entry.gist = gist_of(entry, claim)
        entry.lane = None if claim.many else LANES.get(claim.kind)
        entry.lined = True
        insort(self.facts.setdefault(entry.gist, []), entry, key=BY_KEY)
        if entry.lane is not None:
            insort(self.lanes[entry.lane], entry, key=BY_KEY)
        if entry.placement.struck_by and entry.placement.memory == entry.id:
            self.struck[entry.placement.struck_by] = entry

    def remove(self, entry: Entry) -> None:
        entry.lined = False
        for claims in [self.facts[entry.gist], *([] if entry.lane is None else [self.lanes[entry.lane]])]:
            del claims[bisect_left(claims, entry.key, key=BY_KEY)]

    def is_mixed(self) -> bool:
        """Whether it holds both permanent and timed claims."""
        return bool(self.lanes[PERMANENT] and (self.lanes[METRIC] or self.lanes[SCRATCH]))

    def rival_after(self, entry: Entry, lane: int, visible: Visible) -> Entry | None:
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
                if visible(other):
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
