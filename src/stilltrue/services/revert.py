"""Making records count as never sent, and taking that back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import or_, select

from stilltrue.consumers.pipeline.resolution.matcher import UNRESOLVED
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.claims import Entry
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.changes import Placed, Undone
from stilltrue.domain.instants import Instant
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.timeline.commands import Amend, Rule
from stilltrue.infra.db.dialects import among
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.records import records
from stilltrue.services.review.past_verdicts import take_back, verdicts_for

PREFIX = "revert-"
"""With its event's position, the id of a revert."""

_r = records.c


@dataclass(frozen=True, slots=True)
class Altered:
    """A memory before and after. It is None where it is no memory, or is a part of another."""

    id: str
    before: Memory | None
    after: Memory | None


@dataclass(frozen=True, slots=True)
class Reversion:
    id: str | None
    """Revert this to take it back. None in a dry run, and where there was nothing to do."""
    records: list[str]
    memories: list[Altered]
    waiting: list[str]
    """Other records, which change a reverted one and so have no effect now."""


class Reverter:
    """One tenant's, in one unit of work."""

    def __init__(self, uow: UnitOfWork, tenant: str, resolve_pending: Callable[[], object]) -> None:
        self._uow, self._tenant, self._resolve_pending = uow, tenant, resolve_pending
        self._identity_map = uow.decider(tenant).identity_map

    def by_id(self, ids: Sequence[str], remarks: Mapping[str, str]) -> Reversion:
        if len(ids) == 1 and (earlier := self._revert_named(ids[0])):
            entries = [entry for entry in self._identity_map.all(earlier.ids) if entry.content]
            return self._carry_out(entries, remarks, reverted=earlier.undoes is not None, undoes=earlier.position)
        entries = self._identity_map.all(ids)
        if missing := [name for name in ids if self._identity_map.get(name) is None]:
            raise NotFoundError(
                f"no record in tenant {self._tenant} has id number {ids.index(missing[0]) + 1} of those given"
            )
        if gone := next((entry for entry in entries if entry.content is None), None):
            raise StilltrueError(f"{gone.id} was {'erased' if gone.erased else 'purged'}, which cannot be undone")
        return self._carry_out(self._with_derived(entries), remarks)

    def by_agent(
        self, agent: str, since: Instant | None, until: Instant | None, clock: str, remarks: Mapping[str, str]
    ) -> Reversion:
        """`since` is within the period, and `until` is not."""
        # A correction of side fields is listed under the agent of the memory that it amends.
        query = select(_r.id, _r.time, _r.recorded_at).where(_r.tenant == self._tenant, _r.removed.is_(None))
        rows = self._uow.connection.execute(
            query.where(or_(_r.agent == agent, _r.type == "corrected")).order_by(_r.position)
        )
        first: dict[str, Instant] = {}
        for row in rows:
            first.setdefault(row.id, row.time if clock == "said" else row.recorded_at)
        theirs = [e for e in self._identity_map.all(first) if e.content and e.content["record"].get("agent") == agent]
        if not theirs:
            raise NotFoundError(
                f"no record in tenant {self._tenant} is from this agent, unless it was purged or erased: "
                "check its name and letter case"
            )
        timely = [entry for entry in theirs if (since or "") <= first[entry.id] < (until or "~")]
        return self._carry_out(self._with_derived(timely), remarks)

    def _revert_named(self, name: str) -> Undone | None:
        number = name.removeprefix(PREFIX)
        if number == name or not number.isdecimal() or len(number) > 18 or self._identity_map.get(name):
            return None
        found = events_at(self._uow.connection, [int(number)])
        return next((one for one in found if isinstance(one, Undone) and one.tenant == self._tenant), None)

    def _with_derived(self, entries: list[Entry]) -> list[Entry]:
        """What was distilled from a turn goes with it. Anything else that was derived goes to review."""
        turns = {entry.id for entry in entries if entry.header.type == "message"}
        if not turns:
            return entries
        first = min(entry.placement.position for entry in entries)
        # One that ends a memory or is in quarantine makes no claim, so nothing leads from the turn to it.
        unlisted = select(_r.id).where(_r.tenant == self._tenant, _r.position > first, _r.kind.is_(None), ~_r.replaced)
        self._identity_map.load(names=turns)
        others = [other for turn in sorted(turns) for other in self._identity_map.referrers(turn)]
        others += self._identity_map.all(self._uow.connection.scalars(unlisted).all())
        distilled = [one for one in others if one.content and turns.intersection(one.content.get("derived_from", ()))]
        return list(dict.fromkeys([*entries, *distilled]))

    def _carry_out(
        self, entries: list[Entry], remarks: Mapping[str, str], *, reverted: bool = True, undoes: int | None = None
    ) -> Reversion:
        uow, tenant = self._uow, self._tenant
        entries = [entry for entry in entries if entry.header.reverted != reverted]
        if not entries:
            return Reversion(None, [], [], [])
        ids, subjects = [entry.id for entry in entries], {(entry.fields or {}).get("subject") for entry in entries}
        verdicts = verdicts_for(uow, tenant, set(ids)) if reverted else []
        event = uow.append(Undone, tenant, ids=ids, undoes=undoes, concerns=ids, content=remarks or None)
        for record_id in reversed(ids) if reverted else ids:
            uow.decide(tenant, Amend(record_id, {"reverted": reverted}))
        uow.flush()
        for settled in verdicts:
            take_back(uow, settled, remarks)
        if reverted:
            self._rule_again(set(ids), subjects - {None})
        return Reversion(f"{PREFIX}{event.position}", ids, self._altered(event.position), self._waiting(ids))

    def _rule_again(self, reverted: set[str], subjects: set[str | None]) -> None:
        """A fact that a model matched with a reverted one may really be about another."""
        query = select(_r.id).where(_r.tenant == self._tenant, among(_r.subject, subjects), _r.status == "applied")
        ruled = self._uow.connection.scalars(
            query.where(_r.resolution.in_(("update", "restate", "doubt")), ~_r.replaced)
        )
        again = [
            entry.id
            for entry in self._identity_map.all(ruled.all())
            if entry.content and "attribute" not in entry.content["record"] and not entry.header.supersedes
            if entry.content["ruling"].get("target") in reverted and entry.content["ruling"]["by"] != "review"
        ]
        for record_id in again:
            self._uow.decide(self._tenant, Rule(record_id, UNRESOLVED))
        if again:
            self._uow.flush()
            self._resolve_pending()

    def _waiting(self, ids: Sequence[str]) -> list[str]:
        self._identity_map.load(names=ids)
        queue, found = list(ids), set[str]()
        for name in queue:
            waiting = {one.id for one in self._identity_map.changes_to(name) if one.header.waiting} - found
            found |= waiting
            queue += waiting
        return sorted(found.difference(ids))

    def _altered(self, start: int) -> list[Altered]:
        uow = self._uow
        events = events_at(uow.connection, range(start, uow.position + 1))
        moved = {p.id for e in events if isinstance(e, Placed) and e.tenant == self._tenant for p in e.placements}
        then = Reader(uow.connection, Selection(self._tenant, valid_at=uow.now, known_at=uow.previous), uow.now)
        now = Reader(uow.connection, Selection(self._tenant, valid_at=uow.now), uow.now)
        moved.update(memory.id for reader in (then, now) for memory in reader.named(sorted(moved)).values())
        before, after = ({m.id: m for m in reader.named(sorted(moved)).values()} for reader in (then, now))
        pairs = (Altered(name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
        return [one for one in pairs if _as_served(one.before) != _as_served(one.after)]


def _as_served(memory: Memory | None) -> Memory | None:
    return memory and replace(memory, position=0, recorded_at=memory.valid_from)
