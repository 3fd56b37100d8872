"""A stored record in its three parts: what may be kept for ever, what can be erased, and where it stands."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Required, TypeAlias, cast

from typing_extensions import TypedDict

from stilltrue.domain.instants import Instant
from stilltrue.domain.names import fingerprint
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import Record

Fields: TypeAlias = dict[str, Any]


class Header(NamedTuple):
    """A record less its content."""

    id: str
    type: str
    time: Instant
    arrival: int = 0
    """Orders records whose time was defaulted. Zero when the time was stated."""
    target: str | None = None
    until: Instant | None = None
    """The end that an expiry gives its target."""
    supersedes: str | None = None
    superseded_by: str | None = None
    doubts: str | None = None
    """A memory that this one may or may not replace or, if this is in quarantine, would replace."""
    ends: str | None = None
    """The keyed hash of the thread whose tasks this record ends."""
    waiting: bool = False
    held: Reason | None = None
    """Why it is in quarantine."""
    released: bool = False
    producer: str | None = None
    """A hash of the CloudEvent source, when the id came from the envelope and is unique only to that source."""
    confined: bool = False
    """Whether its publisher could reach only some scopes or subjects."""
    reverted: bool = False
    """Whether it counts as never sent."""
    shared: bool = False
    """Whether a person kept it beside the claims that it tied with."""
    verdicts: int = 0
    """How many verdicts on its tie it has come through."""
    untimed: bool = False
    """Whether it came with no time at all, so that `time` is only when it was stored."""


class Claim(NamedTuple):
    """The terms on which a record states a fact, with everything inherited or defaulted filled in."""

    slot: str
    kind: str
    valid_from: Instant
    time: Instant
    arrival: int = 0
    valid_until: Instant | None = None
    timed: bool = False
    many: bool = False
    story: bool = False
    moved: bool = False
    """It corrects a memory into another scope or subject."""
    thread: str | None = None
    """The keyed hash of the thread that a task belongs to."""
    derived_from: tuple[str, ...] = ()
    amends: bool = False
    """It corrects only side fields, so the memory that it replaces was true, and goes on in it."""


class Cut(NamedTuple):
    """An end put to a claim from outside: by a successor's link or, with no successor, by an expiry."""

    at: Instant
    successor: str = ""
    said: Instant = ""
    """When it was said. It also ends the restatements said before then, whenever they start."""

    def voids(self, claim: "Claim") -> bool:
        """Whether it supersedes the claim before that starts."""
        return bool(self.successor) and self.at < claim.valid_from


class Group(NamedTuple):
    """A claim's place in its slot's order. Nothing puts the claims of one group in order."""

    start: Instant
    outlives_start: bool = False
    time: Instant = ""
    arrival: int = 0


class Flag(NamedTuple):
    reason: str
    item: str


SUBJECT_ERASED = " erased"
"""Stands where a correction's id would. Ids are trimmed, so no record has it."""


class Placement(NamedTuple):
    """Where a record stands among the others. The first claim of a memory carries the memory's dates."""

    position: int
    id: str
    memory: str | None = None
    slot: str | None = None
    kind: str | None = None
    valid_from: Instant | None = None
    valid_until: Instant | None = None
    ending: str | None = None
    successor: str | None = None
    restated: bool = False
    reach: Instant | None = None
    """The latest start of a claim that is, or could yet be, a part of it, where that lies beyond `valid_until`."""
    cut: Cut | None = None
    struck_by: str | None = None
    """The correction that took it out of valid time, or `SUBJECT_ERASED`."""
    struck: tuple[str, ...] = ()
    """What this correction took out of valid time."""
    rank: tuple[Instant, int] | None = None
    """When this correction takes effect: at its time, but never before a correction that it targets."""
    flags: tuple[Flag, ...] = ()


class Ruling(TypedDict, total=False):
    """A model's or a person's decision on which slot a claim belongs to."""

    outcome: Required[str]
    """`new`, `update`, `restate`, `doubt`, `alias`, `link` or `unresolved`."""
    by: Required[str]
    target: str
    confidence: float
    slot: str
    attribute: str
    gist: str
    many: bool


class Content(TypedDict, total=False):
    """The part of a stored record that erasure and purging remove."""

    record: Required[Record]
    origin: str
    within: dict[str, list[str]]
    """The `scopes` and `subjects` that a confined publisher could reach. Subjects are hashed: any may be erased."""
    derived_from: list[str]
    said_by: str
    """The speaker of the turn that it was distilled from."""
    ruling: Ruling
    amended: Fields
    """Fields that a person supplied on releasing it, such as an exception's boundary."""
    claim: Fields
    """The claim's fields, when some come from another record or a ruling."""


def fields_of(content: Content) -> Fields:
    """The fields that a record stands for."""
    if "claim" in content:
        return content["claim"]
    return own_fields(content)


def same_subject(one: "Entry", other: "Entry") -> bool:
    places = [(fields.get("scope"), fields.get("subject")) for entry in (one, other) if (fields := entry.fields)]
    return len(places) == 2 and places[0] == places[1]


def may_write(content: Content, scope: str | None, subject: str | None) -> bool:
    """Whether the record's publisher could reach this place."""
    within = content.get("within", {})
    asked = {"scopes": scope, "subjects": subject and fingerprint(subject)}
    return all(not allowed or asked[name] in allowed for name, allowed in within.items())


def kind_of(fields: Fields) -> str:
    return fields.get("kind") or ("task" if fields["scope"] == "episode" else "fact")


def own_fields(content: Content) -> Fields:
    record = content["record"]
    if record["type"] == "message":
        turn = {"scope": "episode", "subject": record["thread"], "fact": record["text"], "kind": "transcript"}
        return {**record, **turn, "attribute": None}
    return {**record, **content["amended"]} if "amended" in content else cast("Fields", record)


_UNLINED = Group("")


@dataclass(slots=True, eq=False)
class Entry:
    """A stored record while a decision is being made."""

    header: Header
    content: Content | None
    placement: Placement
    claim: Claim | None = None
    erased: bool = False
    id: str = field(init=False)
    # Set by the slot in which the claim is lined up.
    lined: bool = False
    gist: str = ""
    lane: int | None = None
    void: bool = False
    group: Group = _UNLINED
    key: tuple[Group, str] = (_UNLINED, "")

    def __post_init__(self) -> None:
        self.id = self.header.id

    @property
    def fields(self) -> Fields | None:
        return None if self.content is None else fields_of(self.content)

    def reaches(self, other: "Entry") -> bool:
        """Whether this record's publisher was allowed to affect `other`. If not, `other` is as good as absent."""
        if not self.header.confined or other is self:
            return True
        if self.content is None:
            return other.placement.struck_by == self.id or self.id in (other.placement.cut or ())
        fields = other.fields or {}
        return may_write(self.content, fields.get("scope"), fields.get("subject"))


def named_by(header: Header) -> tuple[str | None, ...]:
    return header.target, header.supersedes, header.superseded_by, header.doubts


def names_referred_to(header: Header, claim: Claim | None) -> set[str]:
    """The ids, and the threads, whose fate this record has to follow."""
    names = {*named_by(header), header.ends and ends_of(header.ends)}
    if header.held and header.doubts:
        names.add(disputes_of(header.doubts))
    if claim:
        names.update(claim.derived_from, [claim.thread and tasks_of(claim.thread)])
    return {name for name in names if name}


def ends_of(thread: str) -> str:
    return f"ends:{thread}"


def disputes_of(record_id: str) -> str:
    return f"disputes:{record_id}"


def tasks_of(thread: str) -> str:
    return f"tasks:{thread}"
