"""What happened to memories, in the order of the log."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias, get_args

from sqlalchemy import Connection, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Change, Placed
from stilltrue.domain.events.removal import Filing, Removal
from stilltrue.domain.events.upkeep import Lapsed
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import moment_of
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.names import KeyedHasher
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Around, memory_from
from stilltrue.projections.queries.statements import MEMORY_COLUMNS
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

Sort: TypeAlias = Literal["asserted", "superseded", "corrected", "expired", "promoted", "reverted", "purged", "erased"]

_SORTS: dict[str, Sort] = {sort: sort for sort in get_args(Sort)}
_SORTS |= {"quarantined": "reverted", "deferred": "reverted", "lapsed": "expired", "observed": "expired"}
_r, _p, _f = records.c, placements.c, flags.c
_VERSIONS = select(*MEMORY_COLUMNS, _p.memory).join_from(records, placements, _p.position == _r.position)


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryChange:
    """One thing that happened. A memory here is as its first record states it, and has no `review` or `rivals`."""

    position: int
    tenant: str
    recorded_at: datetime
    id: str
    """The memory that the change made or, if it made none, the one that it ended."""
    change: Sort
    before: Memory | None
    """The memory that it ended or altered, as that stood. Null too once that is erased or purged."""
    after: Memory | None
    """The memory that it made."""
    affected: dict[str, Memory | None]
    """By id, each further memory that it touched, as that now stands. Null is one that is no more."""
    forget: list[str]
    """The memories whose text, as earlier changes gave it, must not be kept."""

    @property
    def states(self) -> dict[str, Memory | None]:
        """All that a copy of the ledger has to store."""
        return {self.id: self.after} | self.affected


def changes_in(
    connection: Connection, events: Sequence[Event], grant: Grant, hasher: KeyedHasher
) -> list[MemoryChange]:
    by_tenant: dict[str, set[str]] = {}
    for event in events:
        by_tenant.setdefault(event.tenant, set()).update(_concerned(event))
    teller = {
        tenant: _Teller(connection, Selection(tenant, grant=grant), hasher, ids) for tenant, ids in by_tenant.items()
    }
    return [change for event in events for change in teller[event.tenant].tell(event)]


def _concerned(event: Event) -> Iterable[str]:
    if isinstance(event, Placed):
        return dict.fromkeys(placement.id for placement in event.placements)
    return event.ids if isinstance(event, Removal | Lapsed) else ()


class _Teller:
    """Tells one tenant's events from the stored versions of its records, so that nothing removed can be told."""

    def __init__(self, connection: Connection, selection: Selection, hasher: KeyedHasher, ids: set[str]) -> None:
        self._connection, self._selection, self._grant = connection, selection, selection.grant
        self._subjects = {hasher.subject(selection.tenant, subject) for subject in self._grant.subjects}
        self._versions: dict[str, list[Any]] = {}
        self._held: set[str] = set()
        self._load(ids)
        self._load({name for one in ids for name in self._quoting(one)})

    def tell(self, event: Event) -> Iterator[MemoryChange]:
        if isinstance(event, Placed):
            yield from self._placed(event)
        elif isinstance(event, Removal):
            yield from self._removed(event)
        elif isinstance(event, Lapsed):
            for name in event.ids:
                if self._sees(self._row(name, event.position)):
                    ended = self._memory(name, event)
                    yield self._change(event, name, ended and replace(ended, state="current"), None, {name: ended}, [])

    def _placed(self, event: Placed) -> Iterator[MemoryChange]:
        at, cause = event.position, event.record.id if isinstance(event, Change) else None
        was: dict[str, Memory | None] = {}
        now: dict[str, Memory | None] = {}
        forget = []
        for name in _concerned(event):
            old, new = self._row(name, at - 1), self._row(name, at)
            if not any(map(self._sees, (old, new))):
                continue
            before, after = self._memory(name, event, earlier=True), self._memory(name, event)
            heads = [row for row in self._versions[name] if row.memory == name and row.event <= at]
            if name == cause and heads and old and (old.fact is None or name in self._held):
                forget.append(name)
            if name in forget or _terms(before) != _terms(after) or (name == cause and new in heads and not old):
                was[name], now[name] = before, after
        if not now:
            return
        own = self._row(cause, at) if cause else None
        made = own.memory if own and own.memory in now else None
        # Only a memory that names this one in a version of its own is ever its `before`.
        closed = (
            name for name in now if (row := self._row(name, at)) and made in (row.successor, row.struck_by, row.memory)
        )
        name = made or next((one for one in (cause, own and own.target) if one in now), next(iter(now)))
        before = was[name] or next((was[one] for one in closed if made and was[one]), None)
        after = now.pop(made) if made else None
        yield self._change(event, name, before, after, now, forget)

    def _removed(self, event: Removal) -> Iterator[MemoryChange]:
        heard = {name for filing in event.filings if self._hears(filing) for name in filing.ids}
        for name in event.ids:
            if (name in heard or not self._grant.confined) and any(row.memory == name for row in self._versions[name]):
                yield self._change(event, name, None, None, {}, [name])

    def _change(
        self,
        event: Event,
        name: str,
        before: Memory | None,
        after: Memory | None,
        affected: dict[str, Memory | None],
        forget: list[str],
    ) -> MemoryChange:
        for other in sorted({other for one in forget for other in self._quoting(one)} - {name}):
            if memory := self._memory(other, event):
                affected[other] = memory
        return MemoryChange(
            position=event.position,
            tenant=event.tenant,
            recorded_at=moment_of(event.recorded_at),
            id=name,
            change=_SORTS.get(event.name, "corrected"),
            before=before,
            after=after,
            affected=affected,
            forget=forget,
        )

    def _memory(self, name: str, event: Event, *, earlier: bool = False) -> Memory | None:
        row = self._row(name, event.position - earlier)
        if row is None or row.memory != name or row.fact is None or name in self._held or not self._sees(row):
            return None
        closed = next((p.id for p in getattr(event, "placements", ()) if p.successor == name and not earlier), None)
        near = (row.successor, row.struck_by, row.target, closed)
        seen = {one: one for one in near if one in self._versions and self._sees(self._row(one, event.position))}
        around = Around({name: closed} if closed and closed in seen else {}, {}, {}, seen)
        return memory_from([row], around, self._selection, event.recorded_at)

    def _row(self, name: str, position: int) -> Any:
        """A record's version and placement once the event at this position was applied, if it had any."""
        versions = self._versions[name]
        count = bisect_left(versions, position + 1, key=lambda row: row.event)
        return versions[count - 1] if count else None

    def _quoting(self, name: str) -> set[str]:
        """The memories whose changes may have had this one as their `before`."""
        return {other for row in self._versions[name] for other in (row.successor, row.struck_by, row.memory) if other}

    def _sees(self, row: Any) -> bool:
        return row is not None and self._grant.covers(row.scope, row.subject)

    def _hears(self, filing: Filing) -> bool:
        scopes = self._grant.scopes
        return (not scopes or filing.scope in scopes) and (not self._subjects or filing.keys[0] in self._subjects)

    def _load(self, ids: set[str]) -> None:
        if not (ids := ids - self._versions.keys()):
            return
        self._versions |= {name: [] for name in ids}
        tenant = self._selection.tenant
        query = _VERSIONS.where(_r.tenant == tenant, among(_r.id, ids)).order_by(_p.event, _p.position)
        for row in self._connection.execute(query):
            self._versions[row.id].append(row)
        held = select(_f.id).where(_f.tenant == tenant, among(_f.id, ids), _f.reason == "quarantine")
        self._held.update(self._connection.scalars(held.where(_f.closed_at.is_(None))))


def _terms(memory: Memory | None) -> Memory | None:
    return memory and replace(memory, position=0, recorded_at=memory.valid_from, supersedes=None, unconfirmed=False)
