"""A memory as it is served, and the question that selects it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.instants import Instant, parse_instant
from stilltrue.domain.names import exact, folded
from stilltrue.domain.records import DEFAULT_TENANT, KINDS, one_of, scope_name

State: TypeAlias = Literal["current", "future", "superseded", "corrected", "expired"]

MAX_SUBJECTS = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One fact over one stretch of valid time, as known at one recorded time."""

    id: str
    tenant: str
    scope: str
    subject: str
    attribute: str | None
    fact: str
    kind: str
    source: str | None
    sources: list[str]
    agent: str | None
    valid_from: datetime
    valid_until: datetime | None
    recorded_at: datetime
    supersedes: str | None
    superseded_by: str | None
    corrects: str | None
    corrected_by: str | None
    derived_from: list[str]
    claims: list[str]
    """The ids of the records that state it. Any of them names it."""
    evidence: str | None
    rationale: str | None
    boundary: str | None
    thread: str | None
    speaker: str | None
    metadata: dict[str, Any]
    state: State
    """Its state at the valid time asked for."""
    review: str | None
    """The review item, while it is disputed."""
    position: int = 0
    """That of the last event to change it. A change may send it back as `expected_position`."""
    rivals: list[str] = field(default_factory=list)
    """The memories that it is disputed with. A rival in quarantine is not named."""
    unconfirmed: bool = False
    """It was stored while the models were out of reach, and has yet to be compared with the others."""
    score: float | None = None
    """From `recall`: how well it answers, from 0 to 1."""
    many: bool = False
    """It is one of several values that its attribute may have at once."""


@dataclass(frozen=True, slots=True)
class Selection:
    """Which memories, on which clocks, for whom."""

    tenant: str = DEFAULT_TENANT
    scope: str | None = None
    subject: str | None = None
    attribute: str | None = None
    valid_at: Instant | None = None
    known_at: Instant | None = None
    grant: Grant = OPERATOR
    subjects: tuple[str, ...] = ()
    """Any of these, where several are asked for."""
    kinds: tuple[str, ...] = ()
    agent: str | None = None

    @classmethod
    def of(
        cls,
        grant: Grant = OPERATOR,
        *,
        tenant: str | None = None,
        scope: str | None = None,
        subject: str | None = None,
        attribute: str | None = None,
        valid_at: object = None,
        known_at: object = None,
        agent: str | None = None,
    ) -> "Selection":
        """From what a user typed."""
        return cls(
            grant.tenant_for(None if tenant is None else asked("tenant", _name, tenant)),
            asked("scope", scope_name, scope),
            asked("subject", _name, subject),
            asked("attribute", lambda text: folded(_name(text)), attribute),
            asked("valid_at", parse_instant, valid_at),
            asked("known_at", parse_instant, known_at),
            grant,
            agent=asked("agent", _name, agent),
        )

    def admits(self, memory: Memory) -> bool:
        """Whether the memory passes the filters."""
        given = (
            (self.scope, memory.scope),
            (self.subject, memory.subject),
            (self.attribute, folded(memory.attribute or "")),
        )
        several = ((self.subjects, memory.subject), (self.kinds, memory.kind))
        return all(one in (None, own) for one, own in given) and all(
            not any_of or own in any_of for any_of, own in several
        )

    def among(self, subjects: Sequence[str], kinds: Sequence[str]) -> "Selection":
        """Narrowed to any of some subjects and any of some kinds, as a user typed them."""
        if len(subjects) > MAX_SUBJECTS:
            raise StilltrueError(f"`subject` takes at most {MAX_SUBJECTS} names")
        names = tuple(sorted({asked("subject", _name, str(name)) or "" for name in subjects}))
        sorts = tuple(sorted({asked("kind", one_of(KINDS), str(kind)) or "" for kind in kinds}))
        return (
            replace(self, subject=names[0], kinds=sorts)
            if len(names) == 1
            else replace(self, subjects=names, kinds=sorts)
        )

    @staticmethod
    def id(typed: str) -> str:
        """An id as a user typed it."""
        return asked("id", _name, typed) or ""


def asked(option: str, read: Any, value: object) -> str | None:
    """An optional argument through its reader, with a failure named after the option."""
    try:
        return None if value is None else str(read(value))
    except ValueError as error:
        raise StilltrueError(f"`{option}`: {error}") from None


def _name(text: object) -> str:
    """An empty filter is refused rather than ignored: an unset variable must not select everyone."""
    name = exact(str(text))
    if not name or "\0" in name or name.encode(errors="replace").decode() != name:
        raise ValueError("must be non-empty text")
    return name
