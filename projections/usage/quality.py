"""The health report of one tenant."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, takewhile
from typing import Any

import orjson
from sqlalchemy import Select, func, select

from stilltrue.domain.events.usage import Served
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.memory import Selection
from stilltrue.domain.recall_test import Run
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import believed, holding, memories_of, within
from stilltrue.projections.records import records
from stilltrue.projections.search.rows import streamed
from stilltrue.projections.timeline import placements
from stilltrue.projections.usage.audits import trend
from stilltrue.projections.usage.servings import hasher_of, newest_first, served_to

_r, _p = records.c, placements.c
_PAGE = 200


@dataclass(frozen=True, slots=True)
class Share:
    """So many of so many. The rate is None when there were none to count."""

    count: int
    of: int
    rate: float | None


@dataclass(frozen=True, slots=True)
class Quality:
    """The shares cover the time from `since`. The rest is as it stands now."""

    since: datetime
    recall_score: float | None
    """That of the last audit."""
    audits: list[Run]
    stale_served: Share
    """Memories shown to a thread that, by what is known now, did not hold then."""
    disputed_served: Share
    corrected: Share
    succeeded_with_memory: Share
    succeeded_without_memory: Share
    review_backlog: int
    oldest_review: datetime | None
    memories: int
    """How many hold. `remembered` also counts those that have ended or are yet to begin."""
    remembered: int
    subjects: int
    by_scope: dict[str, int]
    by_kind: dict[str, int]


def quality_of(reader: Reader, since: Instant) -> Quality:
    connection, selection = reader.connection, reader.selection
    audits = trend(connection, selection.tenant)
    stale, disputed, first_served = _served(reader, since)
    with_memory, without_memory = _tasks(reader, since, first_served)

    remembered = connection.execute(memories_of(selection, func.count())).scalar_one()
    recent = _placed(selection, func.count(), func.count(_p.struck_by)).where(_r.recorded_at >= since)
    recorded, corrected = connection.execute(recent.where(_p.memory == _p.id)).one()
    held = holding(reader.valid_at)
    by_scope, by_kind = Counter[str](), Counter[str]()
    mix = memories_of(selection, _r.scope, _p.kind, func.count()).where(held).group_by(_r.scope, _p.kind)
    for scope, kind, count in connection.execute(mix).all():
        by_scope[scope] += count
        by_kind[kind] += count
    subjects = memories_of(selection, func.count(_r.subject.distinct())).where(held, _r.scope != "episode")
    f = flags.c
    backlog = select(func.count(f.item.distinct()), func.min(f.flagged_at))
    items, oldest = connection.execute(backlog.where(f.tenant == selection.tenant, f.closed_at.is_(None))).one()
    return Quality(
        since=moment_of(since),
        recall_score=audits[-1].passed / audits[-1].asked if audits else None,
        audits=audits,
        stale_served=stale,
        disputed_served=disputed,
        corrected=_share(corrected, recorded),
        succeeded_with_memory=with_memory,
        succeeded_without_memory=without_memory,
        review_backlog=items,
        oldest_review=moment_of(oldest) if oldest else None,
        memories=by_scope.total(),
        remembered=remembered,
        subjects=connection.execute(subjects).scalar_one(),
        by_scope=dict(by_scope.most_common()),
        by_kind=dict(by_kind.most_common()),
    )


def _placed(selection: Selection, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The tenant's claims, purged ones included: what was served or corrected stays so."""
    query = select(*columns).join_from(records, placements, _p.position == _r.position)
    return query.where(_r.tenant == selection.tenant, believed(None), _r.removed.is_distinct_from("erased"))


def _served(reader: Reader, since: Instant) -> tuple[Share, Share, dict[str, int]]:
    """The stale and the disputed, and the position at which each keyed thread was first shown a memory."""
    stale = disputed = served = 0
    first: dict[str, int] = {}
    events = newest_first(reader.connection, reader.selection.tenant, Served)
    recent = takewhile(lambda event: event.recorded_at >= since, events)
    while page := list(islice(recent, _PAGE)):
        spans = _spans(reader, {name for event in page for name in event.ids})
        for event in page:
            served += len(event.ids)
            disputed += len(event.disputed)
            for struck, start, end in (spans[name] for name in event.ids if name in spans):
                stale += bool(struck or event.valid_at < start or (end and end <= event.valid_at))
            if event.ids:
                first[event.thread] = event.position
    return _share(stale, served), _share(disputed, served), first


def _spans(reader: Reader, ids: set[str]) -> dict[str, tuple[str | None, Instant, Instant | None]]:
    """What struck the memory that each id names, if anything did, and when it holds."""
    query = _placed(reader.selection, _r.id, _p.memory).where(among(_r.id, ids), _p.memory.is_not(None))
    heads = {row.id: row.memory for row in reader.connection.execute(query).all()}
    query = _placed(reader.selection, _r.id, _p.struck_by, _p.valid_from, _p.valid_until)
    rows = reader.connection.execute(query.where(among(_r.id, set(heads.values())))).all()
    spans = {name: (struck, start, end) for name, struck, start, end in rows}
    return {name: spans[head] for name, head in heads.items() if head in spans}


def _tasks(reader: Reader, since: Instant, first_served: dict[str, int]) -> tuple[Share, Share]:
    """Of the completed tasks that say how they went: those whose thread had been shown a memory, and the others."""
    hasher, tenant = hasher_of(reader.connection), reader.selection.tenant
    query = select(_r.position, _r.thread, _r.details).where(within(reader.selection), _r.replaced.is_(False))
    query = query.where(_r.type == "task_completed", _r.recorded_at >= since, _r.details.is_not(None))
    outcomes = Counter[tuple[bool, bool | None]]()
    for page in streamed(reader.connection, query):
        for position, thread, details in page:
            helped = first_served.get(hasher.thread(tenant, thread), position) < position or any(
                event.ids and event.position < position for event in served_to(reader.connection, tenant, thread)
            )
            outcomes[helped, orjson.loads(details).get("succeeded")] += 1
    with_memory, without = (_share(outcomes[h, True], outcomes[h, True] + outcomes[h, False]) for h in (True, False))
    return with_memory, without


def _share(count: int, of: int) -> Share:
    return Share(count, of, count / of if of else None)
