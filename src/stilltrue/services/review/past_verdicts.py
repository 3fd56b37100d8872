"""Past verdicts, and taking one back."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, cast

from sqlalchemy import Connection, select

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.changes import Change
from stilltrue.domain.events.review import Flagged, Reopened, Settled
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import folded
from stilltrue.domain.timeline.commands import Amend
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.review_sides import Side, is_covered, side_of
from stilltrue.projections.queries.reviews import Queue, ReviewItem
from stilltrue.projections.repository import SqlRepository
from stilltrue.projections.usage.servings import newest_first
from stilltrue.services.erasure.queries import ErasureQueries

_HEADER = ("doubts", "supersedes", "superseded_by", "held", "released", "shared", "verdicts")
_CONTENT = ("ruling", "amended")
"""What a verdict sets on a stored record."""
_OF_THE_TIMELINE = ("tie", "link", "doubt", "source", "story", "circle", "quarantine")
_f = flags.c


@dataclass(frozen=True, slots=True, kw_only=True)
class SettledItem:
    """A verdict that stands."""

    id: str
    tenant: str
    reason: str
    verdict: str
    kept: str | None
    by: str | None
    why: str | None
    settled_at: datetime
    position: int
    memories: list[str]
    sides: list[Side]
    """As they are now."""


def settled_items(connection: Connection, selection: Selection, now: Instant) -> Iterator[SettledItem]:
    """Newest first. A confined grant sees only those that lie wholly inside it."""
    tenant, grant = selection.tenant, selection.grant
    identity_map = IdentityMap(SqlRepository(tenant, lambda: connection))
    for event in _standing(connection, tenant):
        entries, said = identity_map.all(event.ids), event.content or {}
        sides = [side_of(identity_map, entry, now, grant) for entry in entries]
        asked = any(selection.scope in (None, s.scope) and selection.subject in (None, s.subject) for s in sides)
        if asked and all(is_covered(identity_map, entry, grant) for entry in entries):
            yield SettledItem(
                id=event.item,
                tenant=tenant,
                reason=_reason(connection, event),
                verdict=event.verdict,
                kept=event.kept,
                by=said.get("by"),
                why=said.get("reason"),
                settled_at=moment_of(event.recorded_at),
                position=event.position,
                memories=list(event.ids),
                sides=sides,
            )


def reopen_item(uow: UnitOfWork, selection: Selection, item: str, remarks: Mapping[str, str]) -> ReviewItem:
    """Undo all that the item's last verdict did, and ask again."""
    tenant, identity_map = selection.tenant, uow.decider(selection.tenant).identity_map
    settled = next((event for event in _standing(uow.connection, tenant) if event.item == item), None)
    if settled is None or not all(is_covered(identity_map, e, selection.grant) for e in identity_map.all(settled.ids)):
        raise NotFoundError(f"no settled item in tenant {tenant} has this id: see `stilltrue review list --settled`")
    if settled.verdict == "discard":
        raise StilltrueError("this item's record was discarded, which is an erasure and cannot be undone")
    take_back(uow, settled, remarks)
    reason, is_open = _reason(uow.connection, settled), (_f.tenant == tenant, _f.item == item, _f.closed_at.is_(None))
    asked = set(uow.connection.scalars(select(_f.id).where(*is_open)))
    sides = [
        entry.id
        for entry in identity_map.all(settled.ids)
        if ((reason, item) in entry.placement.flags if reason in _OF_THE_TIMELINE else entry.claim and entry.content)
    ]
    if not sides:
        raise StilltrueError("this item cannot be reopened, since its sides have changed and no longer raise it")
    if unasked := [name for name in sides if name not in asked]:
        uow.append(Flagged, tenant, item=item, reason=reason, ids=unasked)
        uow.flush()
    return Queue(uow.connection, selection, uow.now).item(item)


def verdicts_for(uow: UnitOfWork, tenant: str, records: Set[str]) -> list[Settled]:
    """The standing verdicts, newest first, that kept a memory which only these records state."""
    queries, identity_map = ErasureQueries(uow.connection, tenant), uow.decider(tenant).identity_map
    return [
        settled
        for settled in list(_standing(uow.connection, tenant))
        if settled.verdict == "keep" and settled.kept in records and (kept := identity_map.get(settled.kept))
        if records >= set(queries.members([kept.placement.memory or kept.id]))
    ]


def take_back(uow: UnitOfWork, settled: Settled, remarks: Mapping[str, str]) -> None:
    named = {"item": settled.item, "settled": settled.position, "concerns": settled.concerns}
    uow.append(Reopened, settled.tenant, content=remarks or None, **named)
    for command in [*_undoing(uow, settled), *_unaliasing(uow, settled)]:
        uow.decide(settled.tenant, command)
    uow.flush()


def _standing(connection: Connection, tenant: str) -> Iterator[Settled]:
    undone = {event.settled for event in newest_first(connection, tenant, Reopened)}
    return (event for event in newest_first(connection, tenant, Settled) if event.position not in undone)


def _reason(connection: Connection, settled: Settled) -> str:
    return str(
        connection.scalar(select(_f.reason).where(_f.tenant == settled.tenant, _f.item == settled.item).limit(1))
    )


def _undoing(uow: UnitOfWork, settled: Settled) -> Iterator[Amend]:
    """Its effects are the events of its transaction. Last first, each record that it added or amended is put back."""
    effects, after = list[Change](), settled.position
    while page := events_at(uow.connection, range(after + 1, after + 101)):
        its = list(takewhile(lambda e: e.recorded_at == settled.recorded_at and not isinstance(e, Settled), page))
        effects += [event for event in its if isinstance(event, Change) and event.content]
        if len(its) < len(page):
            break
        after = page[-1].position
    for event in reversed(effects):
        if event.replaces is None:
            yield Amend(event.record.id, {"reverted": True})
            continue
        [old] = cast("list[Change]", events_at(uow.connection, [event.replaces]))
        header = {name: getattr(old.record, name) for name in _HEADER}
        header = {name: value for name, value in header.items() if value != getattr(event.record, name)}
        was, now = dict[str, Any](old.content or event.content or {}), dict[str, Any](event.content or {})
        content = {name: was.get(name) for name in _CONTENT if was.get(name) != now.get(name)}
        if header or content:
            yield Amend(event.record.id, header, content)


def _unaliasing(uow: UnitOfWork, settled: Settled) -> Iterator[Amend]:
    """Records that have since been moved to the other attribute go back to their own."""
    if not (alias := (settled.content or {}).get("alias")):
        return
    rows = ErasureQueries(uow.connection, settled.tenant).said_of([alias["subject"]])
    later = [row.id for row in rows if row.resolution == "alias" and row.scope == alias["scope"] and not row.replaced]
    for entry in uow.decider(settled.tenant).identity_map.all(later):
        own = entry.content["record"].get("attribute", "") if entry.content else ""
        if entry.content and "target" not in entry.content["ruling"] and folded(own) == folded(alias["attribute"]):
            yield Amend(entry.id, content={"ruling": None})
