"""Deleting content, in the transaction of the event that accounts for it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, cast

from sqlalchemy import select

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.claims import Entry, named_by, own_fields
from stilltrue.domain.events.removal import Erased, Filing, Purged, Removal, Touched
from stilltrue.domain.events.review import Cleared
from stilltrue.domain.grants import OPERATOR
from stilltrue.domain.holds import OnHoldError
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.timeline.commands import ResetSlots
from stilltrue.domain.tombstones import (
    TENANT_KEY,
    hidden_id,
    id_key,
    receipt_hasher,
    saying_key,
    subject_keys,
    subjects_of,
)
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.services.erasure.plan import Plan, deliveries_of, plan_records
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import name_pattern

_ADDRESS = re.compile(r"[^\s@]@[^\s@]+\.\w")
_SHORTEST_NAME = 3
_LANDMARKS = 8
_PAIRWISE = ("contradiction", "synonym")


def erase(uow: UnitOfWork, plan: Plan, remarks: Mapping[str, str] | None) -> Erased:
    """Carry out a plan that was made under this unit of work's lock."""
    if plan.holds:
        names = ", ".join(hold.name or "" for hold in plan.holds)
        which = "a hold" if plan.confined else f"the hold {names}"
        raise OnHoldError(f"nothing was erased, since {which} covers some of it: see `stilltrue hold list`")
    for record_id, (event, content) in plan.trimming.reissued.items():
        [entry] = uow.decider(plan.tenant).identity_map.all([record_id])
        placement = entry.placement._replace(position=uow.position + 1)
        stated = {"record": event.record, "claim": event.claim, "content": content}
        uow.append(type(event), plan.tenant, placements=(placement,), replaces=event.position, **stated)
    ids = sorted(plan.why)
    hasher, said = uow.decider(plan.tenant).terms.hasher, [] if plan.bars else plan.entries
    linked = [entry for entry in plan.entries if not plan.bars or any(named_by(entry.header))]
    sayings = {saying_key(hasher, plan.tenant, own_fields(e.content), e.header.time) for e in said if e.content}
    deliveries = sorted({*plan.deliveries, *deliveries_of(hasher, plan.tenant, linked).values()})
    barred: dict[str, Any] = {"bars": plan.bars, "sayings": sorted(sayings), "deliveries": deliveries}
    barred["filings"] = _filings(hasher, plan.tenant, plan.entries)
    last = ErasureQueries(uow.connection, plan.tenant).latest(_LANDMARKS)
    barred["touched"] = _touched(plan, receipt_hasher(hasher.receipt_key), linked, last)
    if plan.as_of:
        barred |= {"absent": list(map(id_key, plan.earlier)), "as_of": plan.as_of}
    elif uow.now != uow.recorded_at:
        barred["as_of"] = uow.now
    removal = _remove(uow, Erased, plan.tenant, ids=ids, positions=plan.positions, content=remarks, **barred)
    if plan.bars or plan.as_of:
        claims = [(e.claim.slot, plan.why[e.id]) for e in plan.entries if e.claim and e.header.type != "message"]
        own = {slot for slot, why in claims if why == "subject"}
        uow.decide(plan.tenant, ResetSlots(own, {slot for slot, _ in claims} - own))
        uow.flush()
    return cast("Erased", removal)


def _touched(plan: Plan, portable: KeyedHasher, delivered: list[Entry], last: list[str]) -> Touched:
    tenant, by_id = plan.tenant, {entry.id: entry for entry in plan.entries}
    listed = (plan.named, plan.earlier, sorted(plan.trimming.reissued), sorted(plan.trimming.derived), plan.mentions)
    name = name_pattern(plan.subject) if plan.subject and len(plan.subject) >= _SHORTEST_NAME else _ADDRESS
    telling = {one for ids in (by_id, *listed) for one in ids if _ADDRESS.search(one) or name.search(one)}
    bars = [portable.subject(tenant, plan.subject, scope) for scope in plan.scopes] if plan.subject else []
    deliveries, kept = set(deliveries_of(portable, tenant, delivered).values()), set(plan.kept)
    named, earlier, trimmed, flagged, mentions = map(tuple, listed)
    return Touched(
        *(named, earlier, trimmed, flagged, mentions),
        keys=tuple(plan.keys),
        servings=tuple(plan.servings),
        remarks=tuple(plan.remarks),
        telling=tuple(sorted(telling.union(*(one.telling for one in plan.before)))),
        bars=tuple(bars),
        deliveries=tuple(sorted(deliveries.union(*(one.deliveries for one in plan.before)))),
        kept=tuple(
            sorted({hidden_id(portable, tenant, one) for one in kept}.union(*(one.kept for one in plan.before)))
        ),
        marks=()
        if plan.bars == [TENANT_KEY]
        else tuple(mark_of(portable, tenant, by_id[one]) for one in sorted(by_id)),
        last=tuple(hidden_id(portable, tenant, one) for one in last),
        confined=plan.confined,
    )


def mark_of(hasher: KeyedHasher, tenant: str, entry: Entry) -> str:
    """By which another ledger can tell that its record of this id is the same one. It tells nothing of the fact."""
    record = entry.content and own_fields(entry.content)
    return (
        hasher.saying(tenant, entry.id, record.get("subject", ""), record.get("attribute") or "")[:8] if record else ""
    )


def erase_unasked(uow: UnitOfWork, tenant: str, ids: Sequence[str], by: str, reason: str) -> bool:
    """Erase records that turn out to be such as are never stored. False if a hold forbids it."""
    uow.flush()
    plan = plan_records(ErasureQueries(uow.connection, tenant), OPERATOR, ids)
    if not plan.holds:
        erase(uow, plan, {"by": by, "reason": reason})
    return not plan.holds


def purge(uow: UnitOfWork, tenant: str, ids: Collection[str]) -> list[str]:
    """Drop the content of whole memories whose time is up. Gives the ids that had any. Call `scrub` afterwards."""
    uow.flush()
    queries, hasher = ErasureQueries(uow.connection, tenant), uow.decider(tenant).terms.hasher
    entries = [entry for entry in queries.identity_map.all(sorted(set(ids))) if entry.content]
    if not (purged := [entry.id for entry in entries]):
        return []
    filings = _filings(hasher, tenant, entries)
    keys = sorted({key for filing in filings for key in filing.keys})
    _remove(uow, Purged, tenant, ids=purged, positions=queries.positions(purged), filings=filings, concerns=keys)
    return purged


def _filings(hasher: KeyedHasher, tenant: str, entries: Iterable[Entry]) -> list[Filing]:
    by_subjects: dict[tuple[tuple[str | None, str], ...], list[str]] = {}
    for entry in entries:
        by_subjects.setdefault(tuple(subjects_of(entry.fields or {})), []).append(entry.id)
    return [
        Filing(tuple(subject_keys(hasher, tenant, places)), tuple(ids), places[0][0] or "")
        for places, ids in by_subjects.items()
        if places
    ]


def _remove(uow: UnitOfWork, event_type: type[Removal], tenant: str, **fields: Any) -> Removal:
    event = uow.remove(event_type, tenant, **fields)
    _leave_review(uow, tenant, event.ids)
    return event


def _leave_review(uow: UnitOfWork, tenant: str, ids: Collection[str]) -> None:
    """The timeline clears its own flags. Those that compaction raised are cleared here."""
    f, gone = flags.c, set(ids)
    is_open = (f.tenant == tenant, f.closed_at.is_(None))
    items = set(uow.connection.scalars(select(f.item).where(*is_open, among(f.id, gone))))
    leaving: dict[str, list[str]] = {}
    for row in uow.connection.execute(select(f.item, f.id, f.reason).where(*is_open, among(f.item, items))).all():
        if row.id in gone or row.reason in _PAIRWISE:
            leaving.setdefault(row.item, []).append(row.id)
    for item, its in sorted(leaving.items()):
        uow.append(Cleared, tenant, item=item, ids=sorted(its))
    uow.flush()
