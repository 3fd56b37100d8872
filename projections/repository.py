"""Stored records, read back for a decision: their events from the log, their placements from the timeline."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, cast

from sqlalchemy import Connection, Select, bindparam, exists, or_, select

from stilltrue.domain.claims import Entry
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.changes import Change
from stilltrue.domain.events.governance import PolicySet
from stilltrue.domain.events.removal import ReceiptKeyLearnt
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import folded
from stilltrue.domain.policy import DEFAULT_POLICY, Policy
from stilltrue.infra.db.dialects import among, as_instant, pairs
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.encoding import decode
from stilltrue.projections.aliases import aliases
from stilltrue.projections.governance import indexed_events, policy_of
from stilltrue.projections.records import bars, index_name, mentions, records
from stilltrue.projections.timeline import PLACEMENT_COLUMNS, placement_from, placements

_p = placements.c
_TENANT: Any = bindparam("tenant")
_ENTRIES = (
    select(events.c.state, contents.c.body, records.c.removed, *(_p[name] for name in PLACEMENT_COLUMNS))
    .select_from(placements)
    .join(records, records.c.position == _p.position)
    .join(events, events.c.position == _p.position)
    .outerjoin(contents, contents.c.position == _p.position)
    .where(_p.recorded_until.is_(None))
)
_floors = pairs("floors")
_BY_ID = _ENTRIES.where(records.c.tenant == _TENANT, among(records.c.id, "ids"))
_BY_SLOT = _ENTRIES.where(_p.slot == _floors.c.key, _p.slot.is_not(None), _p.reach >= as_instant(_floors.c.value))
_BY_MEMORY = _ENTRIES.where(_p.tenant == _TENANT, among(_p.memory, "ids"), _p.memory != _p.id)
_REFERRERS = (
    select(mentions.c.name, mentions.c.id)
    .where(mentions.c.tenant == _TENANT, among(mentions.c.name, "names"), mentions.c.id.is_not(None))
    .order_by(mentions.c.name, mentions.c.position)
)
_IN_FREE_TEXT = (records.c.tenant == _TENANT, records.c.attribute.is_(None), records.c.resolution.is_not(None))
_POLICY = mentions.c.name == index_name(PolicySet)
_ANY = select(
    *(exists().where(t.c.tenant == _TENANT) for t in (bars, aliases)),
    or_(*(exists().where(mentions.c.tenant == whose, _POLICY) for whose in (_TENANT, WHOLE_LEDGER))),
)
_FREE_TEXT = (
    select(records.c.scope, records.c.subject)
    .distinct()
    .join_from(records, placements, _p.position == records.c.position)
    .where(*_IN_FREE_TEXT, among(records.c.subject, "subjects"))
    .where(_p.recorded_until.is_(None), _p.memory == _p.id, _p.ending.is_(None))
)
_MENTIONED = select(mentions.c.position).where(mentions.c.tenant == _TENANT, mentions.c.name == bindparam("name"))
_ALIASES = (
    select(aliases.c.scope, aliases.c.subject, aliases.c.attribute, aliases.c.canonical)
    .where(aliases.c.tenant == _TENANT, among(aliases.c.subject, "subjects"))
    .order_by(aliases.c.position)
)
_BARS = (
    select(bars.c.subject_key, bars.c.erased_at)
    .where(bars.c.tenant == _TENANT, among(bars.c.subject_key, "keys"))
    .order_by(bars.c.erased_at)
)


class Has(NamedTuple):
    bars: bool
    aliases: bool
    policy: bool


class SqlRepository:
    """One tenant's records, on the connection of whichever transaction is open."""

    def __init__(self, tenant: str, connection: Callable[[], Connection]) -> None:
        self._tenant = tenant
        self._connection = connection

    def entries(self, ids: Collection[str]) -> list[Entry]:
        return list(self._entries(_BY_ID, ids=ids))

    def referrers(self, names: Collection[str]) -> list[tuple[str, str]]:
        return self._rows(_REFERRERS, names=names)

    def claims(self, floors: Mapping[str, Instant]) -> list[Entry]:
        heads = list(self._entries(_BY_SLOT, floors=floors))
        if restated := [entry.id for entry in heads if entry.placement.restated]:
            return [*heads, *self._entries(_BY_MEMORY, ids=restated)]
        return heads

    @cached_property
    def has(self) -> Has:
        """A tenant that has none of one is spared its look-ups."""
        return Has(*self._rows(_ANY)[0])

    @cached_property
    def policy(self) -> Policy:
        return policy_of(self._connection(), self._tenant) if self.has.policy else DEFAULT_POLICY

    def has_bars(self) -> bool:
        return self.has.bars

    def in_free_text(self, subjects: Collection[str]) -> list[tuple[str, str]]:
        """The scope and name of each of these subjects that has an open-ended memory with no attribute."""
        return self._rows(_FREE_TEXT, subjects=subjects)

    def aliases(self, subjects: Collection[str]) -> dict[tuple[str, str, str], str]:
        """For a scope, a subject and a folded attribute, the attribute that it was merged into."""
        merged: dict[tuple[str, str, str], str] = {}
        for scope, subject, attribute, canonical in self._rows(_ALIASES, subjects=subjects):
            merged.pop((scope, subject, folded(canonical)), None)
            for key, name in merged.items():
                if key[:2] == (scope, subject) and folded(name) == folded(attribute):
                    merged[key] = canonical
            merged[scope, subject, folded(attribute)] = canonical
        return merged

    def receipt_keys(self) -> list[str]:
        learnt = indexed_events(self._connection(), self._tenant, ReceiptKeyLearnt)
        return [event.content["key"] for event in learnt if event.content]

    def mentions(self, name: str) -> bool:
        return bool(self._rows(_MENTIONED, name=name))

    def bars(self, keys: Collection[str]) -> dict[str, Instant]:
        """When each of these keyed subjects was last erased, for those that were."""
        return dict(self._rows(_BARS, keys=keys))

    def _rows(self, query: Select[*tuple[Any, ...]], **parameters: Any) -> list[Any]:
        return fetch_rows(self._connection(), query, tenant=self._tenant, **parameters)

    def _entries(self, query: Select[*tuple[Any, ...]], **parameters: Any) -> Iterator[Entry]:
        for row in self._rows(query, **parameters):
            event = cast("Change", decode(row[0], row[1], placed=False))
            yield Entry(event.record, event.content, placement_from(row[3:]), event.claim, row[2] == "erased")
