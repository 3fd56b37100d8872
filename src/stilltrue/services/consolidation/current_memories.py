"""What the ledger already holds of a thread's subjects, and under which spelling."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from sqlalchemy import Connection, or_, select

from stilltrue.domain.claims import may_write
from stilltrue.domain.extraction import Extract
from stilltrue.domain.extraction.subjects import Cast, mention, words_of
from stilltrue.domain.extraction.thread import Standing
from stilltrue.domain.instants import Instant, instant
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.names import folded
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.infra.db.dialects import among
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.consolidation.excerpt import Excerpt

MOST_OF_A_SUBJECT = 2000
MOST_NAMES = 40
_CAPITALISED = re.compile(r"\b[A-Z]\w\w+")
_r, _p = records.c, placements.c


@dataclass(frozen=True)
class Held(Standing):
    """A memory that holds or is yet to, with where it came from."""

    kind: str
    turns: tuple[str, ...]
    speakers: frozenset[str | None]
    """Of its source turns that are still stored."""
    supersedes: str | None
    since: Instant
    """When it began to hold or, if that is sooner, was recorded."""


class Subjects:
    """One excerpt's view of the stored subjects, on one snapshot."""

    def __init__(self, connection: Connection, excerpt: Excerpt, now: Instant) -> None:
        self._connection, self._excerpt, self._now = connection, excerpt, now
        self._spellings: dict[tuple[str, str], str] = {}

    def spelt(self, scope: str, subject: str) -> str:
        """The stored subject that differs from this one only in letter case or separators, if there is one."""
        if (scope, subject) not in self._spellings:
            exact = select(_r.subject).where(
                _r.tenant == self._excerpt.tenant, _r.subject == subject, _r.scope == scope
            )
            stored = self._connection.scalar(exact.limit(1)) or next(
                (name for name in self._starting(scope, [subject]) if folded(name) == folded(subject)), subject
            )
            self._spellings[scope, subject] = stored
        return self._spellings[scope, subject]

    def filed(self, extract: Extract) -> Extract:
        return (
            extract
            if extract.scope == "episode"
            else replace(extract, subject=self.spelt(extract.scope, extract.subject))
        )

    def held(self) -> list[Held]:
        """The lasting memories of the thread's subjects, and its task notes, where its publishers may write."""
        excerpt = self._excerpt
        clients = [] if any(turn.about.get("client") for turn in excerpt.turns) else self._named("client")
        places = {(scope, self.spelt(scope, name)) for scope, name in Cast(excerpt.turns, clients).subjects()}
        places.update(("connection", name) for name in self._named("connection"))
        contents = [entry.content for name, entry in excerpt.entries.items() if entry.content and name in excerpt.fresh]
        ids: list[str] = []
        for scope, subject in sorted({*places, ("episode", excerpt.thread)}):
            if all(may_write(content, scope, subject) for content in contents):
                query = memories_of(Selection(excerpt.tenant, scope, subject), _r.id).where(_p.struck_by.is_(None))
                query = query.where(_p.kind.in_(sorted({*PERMANENT_KINDS, "task"})))
                query = query.where(or_(_p.valid_until.is_(None), _p.valid_until > self._start))
                ids += self._connection.scalars(query.order_by(_r.position.desc()).limit(MOST_OF_A_SUBJECT))
        return self.named(ids[::-1])

    def named(self, ids: Collection[str]) -> list[Held]:
        memories = Reader(self._connection, Selection(self._excerpt.tenant), self._now).named(ids).values()
        sources = [turn for memory in memories for turn in memory.derived_from]
        spoken = select(_r.id, _r.speaker).where(_r.tenant == self._excerpt.tenant, among(_r.id, sources))
        by_person = ~_r.details.contains('"role":"assistant"') | _r.details.is_(None)
        rows = self._connection.execute(spoken.where(_r.removed.is_(None), by_person))
        speakers = {row.id: row.speaker for row in rows}
        return [_held(memory, speakers) for memory in memories]

    @property
    def _start(self) -> Instant:
        fresh = (self._excerpt.entries[name] for name in self._excerpt.fresh)
        return min((entry.header.time for entry in fresh), default=self._now)

    def _named(self, scope: str) -> list[str]:
        """The stored subjects of a scope that the new turns name."""
        text = "\n".join(turn.text for turn in self._excerpt.turns if turn.spoken and not turn.read)
        words = list(dict.fromkeys(_CAPITALISED.findall(text)))
        pages = (words[at : at + MOST_NAMES] for at in range(0, len(words), MOST_NAMES))
        stored = (name for page in pages for name in self._starting(scope, page))
        firsts = {word.lower() for word in words}
        return [name for name in dict.fromkeys(stored) if words_of(name)[0] in firsts and mention(name, text)]

    def _starting(self, scope: str, names: Iterable[str]) -> list[str]:
        """The stored subjects that begin as one of the names does, in any letter case. The index finds them."""
        starts = {start for name in names for start in _cases(name[:3] if name[:3].isalnum() else name[:1])}
        ours = _r.tenant == self._excerpt.tenant
        ranges = [ours & (_r.subject >= start) & (_r.subject < start + "\U0010ffff") for start in sorted(starts)]
        query = select(_r.subject).distinct().where(or_(*ranges), _r.scope == scope)
        return sorted(self._connection.scalars(query))


def _cases(start: str) -> set[str]:
    return {start, start.lower(), start.upper(), start.capitalize(), start.capitalize()[:-1] + start[-1:].upper()}


def _held(memory: Memory, speakers: dict[str, str | None]) -> Held:
    return Held(
        *(memory.id, memory.scope, memory.subject, memory.attribute, memory.fact),
        memory.kind,
        tuple(memory.derived_from),
        frozenset(speakers[turn] for turn in memory.derived_from if turn in speakers),
        memory.supersedes,
        instant(min(memory.valid_from, memory.recorded_at)),
    )
