"""Whether the store grows because there is more to know about, or just grows."""

from collections import Counter
from typing import cast

from sqlalchemy import Connection, case, func, select

from stilltrue.domain.events.upkeep import Compacted
from stilltrue.infra.db.schema import events
from stilltrue.infra.eventstore.encoding import decode, topic_of
from stilltrue.projections.queries.selection import holding
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.report import Growth
from stilltrue.services.compaction.run import Run

_r, _p, _e = records.c, placements.c, events.c


def close_run(run: Run) -> list[Growth]:
    """Measure each tenant, and log the run wherever it did anything or found a change."""
    held = func.sum(case((holding(run.now), 1), else_=0))
    query = select(_r.tenant, held, func.min(_r.position)).join_from(records, placements, _p.position == _r.position)
    query = query.where(_r.scope != "episode", _p.recorded_until.is_(None), _p.memory == _p.id)
    counts = {tenant: Counter[str]() for tenant in run.done}
    with run.database.reading() as connection:
        subjects = connection.execute(query.group_by(_r.tenant, _r.scope, _r.subject)).all()
        last = {tenant: _last(connection, tenant) for tenant in {*counts, *(row.tenant for row in subjects)}}
    for tenant, memories, first in subjects:
        is_new = (before := last[tenant]) is None or first > before.position
        count = counts.setdefault(tenant, Counter())
        count.update(memories=memories, subjects=int(memories > 0), new=int(memories > 0 and is_new))
    growth = []
    for tenant, count in sorted(counts.items()):
        before, size, done = last[tenant], (count["memories"], count["subjects"]), dict(+run.done[tenant])
        done.pop("on_hold", None)
        grew = before is not None and count["memories"] > before.memories and not count["new"]
        growth.append(Growth(tenant, *size, before.memories if before else None, count["new"], grew))
        if done or size != ((before.memories, before.subjects) if before else (0, 0)):
            with run.changing(tenant) as step:
                if step.uow:
                    step.uow.append(Compacted, tenant, done=done, memories=size[0], subjects=size[1])
    return growth


def _last(connection: Connection, tenant: str) -> Compacted | None:
    query = select(_e.state).where(_e.stream == tenant, _e.topic == topic_of(Compacted))
    state = connection.scalar(query.order_by(_e.version.desc()).limit(1))
    return cast("Compacted", decode(state, None)) if state else None
