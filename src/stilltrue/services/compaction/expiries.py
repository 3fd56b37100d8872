"""Logging the timers that have run out. No date depends on it: it tells the readers of changes."""

from collections import Counter

from sqlalchemy import exists, or_

from stilltrue.consumers.pipeline.unit_of_work import Writer
from stilltrue.domain.events.upkeep import Lapsed
from stilltrue.domain.instants import Instant
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import events
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.projections.records import mentions, records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.expired import HEADS, IS_BASELINE

PAGE = 500
_r, _p, _m = records.c, placements.c, mentions.c
_RECORDED = exists().where(
    *(_m.tenant == _r.tenant, _m.name == _r.id, events.c.position == _m.position, events.c.topic == topic_of(Lapsed))
)
_UNCUT = or_(_p.notes.is_(None), _p.notes.startswith("[null"))
_ENDED = HEADS.where(_p.ending == "expired", _p.kind != "transcript", ~IS_BASELINE, _UNCUT, ~_RECORDED)
"""A turn's end is logged as it is purged."""


def record_expiries(writer: Writer, now: Instant, *, dry: bool = False) -> Counter[str]:
    """Gives how many each tenant had."""
    due = _ENDED.where(_p.valid_until <= now).add_columns(_r.tenant, _r.position)
    with writer.log.database.reading() as connection:
        rows = connection.execute(due).all()
    for start in range(0, 0 if dry else len(rows), PAGE):
        with writer.unit_of_work() as uow:
            by_tenant: dict[str, list[str]] = {}
            page = [row.position for row in rows[start : start + PAGE]]
            for row in uow.connection.execute(due.where(among(_r.position, page)).order_by(_r.position)):
                by_tenant.setdefault(row.tenant, []).append(row.id)
            for tenant, ids in by_tenant.items():
                uow.append(Lapsed, tenant, ids=ids, concerns=ids, reason="its end has come")
    return Counter(row.tenant for row in rows)
