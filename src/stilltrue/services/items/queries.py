"""Reading the memories that are a store's items."""

import json
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import orjson
from sqlalchemy import ColumnElement, Connection, Row, Select, and_, func, or_, select, true

from stilltrue.domain.instants import Instant
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import KEYED, KeyedHasher
from stilltrue.infra.db.dialects import among
from stilltrue.projections.queries.selection import believed, claims_of, filtered, holding, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.items.spelling import STEM, Namespace, joined, subject_of, value_of

NOTE = "langgraph"
"""The key in a record's metadata under which it says what its subject, attribute and fact cannot."""
PAGE = 200

_r, _p = records.c, placements.c
_COLUMNS = (
    *(_r.position, _r.id, _r.type, _r.time, _r.fact, _r.details),
    *(_p.slot, _p.valid_from, _p.valid_until, _p.restated),
)

AnyRow = Row[*tuple[Any, ...]]
Place = tuple[Namespace, str]


@dataclass(frozen=True)
class Held:
    """An item, and the memory that holds it."""

    namespace: Namespace
    key: str
    fact: str
    created_at: Instant
    updated_at: Instant
    ttl: float | None
    index: Literal[False] | list[str] | None
    memory: str
    position: int
    claims: int
    until: Instant | None

    @property
    def place(self) -> Place:
        return self.namespace, self.key

    @cached_property
    def value(self) -> dict[str, Any]:
        return value_of(self.fact)


class Items:
    """What one store holds at one moment, as far as its grant reaches."""

    def __init__(self, connection: Connection, selection: Selection, hasher: KeyedHasher, now: Instant) -> None:
        self._connection, self._selection, self._hasher, self._now = connection, selection, hasher, now

    def slot(self, namespace: Namespace, key: str) -> str:
        place = json.dumps([self._selection.scope, namespace, key])
        return KEYED + self._hasher.own_slot(self._selection.tenant, place)

    def at(self, places: Iterable[Place]) -> dict[Place, Held]:
        """The items that these namespaces and keys hold."""
        slots = [self.slot(*place) for place in places]
        query = _joined(*_COLUMNS).where(among(_p.slot, slots), _p.slot.is_not(None), _p.reach > self._now)
        # As one term, the selection cannot lead SQLite to walk the tenant's index in place of the slots'.
        query = query.where(filtered(self._selection).is_(true()), holding(self._now))
        rows = self._connection.execute(query.order_by(_r.position)).all()
        return {held.place: held for held in self._assemble(rows)}

    def in_quarantine(self, place: Place) -> list[str]:
        """The ids of the puts to this place that wait for a person."""
        query = select(_r.id, _r.details).where(_r.tenant == self._selection.tenant, ~_r.replaced)
        query = query.where(_r.subject == subject_of(place[0]), _r.status == "quarantined")
        slot = self.slot(*place)
        return [row.id for row in self._connection.execute(query) if self._own_note(row.details, slot)]

    def under(self, prefix: Namespace) -> Generator[Held, None, None]:
        """The items of a namespace and of those below it, the last changed first."""
        query = self._holding(*_COLUMNS).where(_below(prefix), _p.slot.startswith(KEYED))
        query = query.order_by(_p.valid_from.desc(), _r.position.desc())
        with self._connection.execute(query.execution_options(yield_per=PAGE)) as result:
            for page in result.partitions(PAGE):
                yield from (held for held in self._assemble(page) if held.namespace[: len(prefix)] == prefix)

    def namespaces(self, prefix: Namespace) -> set[Namespace]:
        """Those that hold an item. Where `prefix` is very long, some that only begin like it may be among them."""
        query = self._holding(func.min(_r.position)).where(_below(prefix), _p.slot.startswith(KEYED))
        one_each = _r.position.in_(query.group_by(_r.subject).correlate(None))
        rows = self._connection.execute(_joined(_r.details, _p.slot).where(one_each)).all()
        return {tuple(note["namespace"]) for row in rows if (note := self._note(row.details, row.slot))}

    def _holding(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        return memories_of(self._selection, *columns).where(holding(self._now))

    def _assemble(self, heads: Sequence[AnyRow]) -> list[Held]:
        latest, found = self._last_claims([head.id for head in heads if head.restated]), []
        for head in heads:
            last, claims = latest.get(head.id, (head, 1))
            if note := self._note(last.details, head.slot):
                held = Held(
                    namespace=tuple(note["namespace"]),
                    key=note["key"],
                    fact=head.fact,
                    created_at=note.get("created_at", head.valid_from),
                    updated_at=note.get("updated_at", last.time) if last.type == "asserted" else last.time,
                    ttl=note.get("ttl"),
                    index=note.get("index"),
                    memory=head.id,
                    position=head.position,
                    claims=claims,
                    until=head.valid_until,
                )
                found.append(held)
        return found

    def _last_claims(self, memories: Sequence[str]) -> dict[str, tuple[AnyRow, int]]:
        if not memories:
            return {}
        query = claims_of(self._selection, _p.memory, func.max(_r.position).label("last"), func.count().label("more"))
        query = query.where(_p.tenant == self._selection.tenant, among(_p.memory, memories), _p.memory != _p.id)
        of = query.group_by(_p.memory).subquery()
        lasts = select(of.c.memory, of.c.more, _r.type, _r.time, _r.details).join_from(
            of, records, _r.position == of.c.last
        )
        return {row.memory: (row, row.more + 1) for row in self._connection.execute(lasts)}

    def _note(self, details: str | None, slot: str) -> dict[str, Any] | None:
        """Whoever supersedes an item through another adapter leaves no note, so an earlier one names its key."""
        if note := self._own_note(details, slot):
            return note
        earlier = memories_of(self._selection, _r.details, _p.valid_from).where(_p.slot == slot)
        for row in self._connection.execute(earlier.order_by(_r.position.desc())).all():
            if note := self._own_note(row.details, slot):
                return {"created_at": row.valid_from} | {n: note[n] for n in note.keys() - {"ttl", "updated_at"}}
        return None

    def _own_note(self, details: str | None, slot: str) -> dict[str, Any] | None:
        """Any writer can set metadata, so a note counts only if it names the slot that it is in."""
        note = orjson.loads(details or "{}").get("metadata", {}).get(NOTE)
        return (
            note
            if isinstance(note, dict) and self.slot(note.get("namespace", ()), note.get("key", "")) == slot
            else None
        )


def _joined(*columns: Any) -> Select[*tuple[Any, ...]]:
    return select(*columns).join_from(records, placements, _p.position == _r.position).where(believed(None))


def _below(prefix: Namespace) -> ColumnElement[bool]:
    """A range of subjects, which their index serves. `/` is the character after `.`."""
    if not (start := joined(prefix)):
        return true()
    if len(start) >= STEM:
        return and_(_r.subject >= start[:STEM], _r.subject < start[:STEM] + "\x7f")
    return and_(_r.subject >= start, _r.subject < f"{start}/", or_(_r.subject == start, _r.subject > f"{start}."))
