"""When a passing value closed a lasting one and then ran out, nothing holds. Somebody is asked."""

from sqlalchemy import exists, or_, select

from stilltrue.domain.events.review import Cleared, Flagged
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.domain.review import LAPSE
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.run import Run, Step

FURTHEST_BACK = 20
"""How many passing values in a row may lie between."""

_r, _p, _f = records.c, placements.c, flags.c
_before, _after = placements.alias("earlier"), placements.alias("later")
_LAPSED = (
    select(_r.id)
    .join_from(records, placements, _p.position == _r.position)
    .where(_p.recorded_until.is_(None), _p.ending == "expired", or_(_p.notes.is_(None), _p.notes.startswith("[null")))
    .where(
        exists().where(_before.c.tenant == _p.tenant, _before.c.successor == _p.id, _before.c.recorded_until.is_(None))
    )
    .where(
        ~exists().where(
            *(_after.c.slot == _p.slot, _after.c.recorded_until.is_(None), _after.c.struck_by.is_(None)),
            *(_after.c.reach > _p.valid_until, _after.c.valid_from > _p.valid_from),
        )
    )
)


def ask_about_lapses(run: Run) -> None:
    """Each is asked about once, and the question goes away when a later value arrives."""
    standing: set[tuple[str, str]] = set()
    for tenant, rows in run.pages(_LAPSED.where(_p.valid_until <= run.now)):
        with run.looking(tenant) as step:
            found = {item_id(LAPSE, row.id): name for row in rows if (name := _lasting_before(step, row.id))}
            asked = set(
                step.connection.scalars(select(_f.item).where(_f.tenant == tenant, among(_f.item, list(found))))
            )
        standing.update((tenant, item) for item in found)
        for item in sorted(found.keys() - asked):
            run.done[tenant]["lapses"] += 1
            with run.changing(tenant) as step:
                if step.uow:
                    step.uow.append(Flagged, tenant, item=item, reason=LAPSE, ids=[found[item]])
    with run.database.reading() as connection:
        is_open = connection.execute(select(flags).where(_f.reason == LAPSE, _f.closed_at.is_(None))).all()
    for row in (row for row in is_open if (row.tenant, row.item) not in standing):
        run.done[row.tenant]["cleared"] += 1
        with run.changing(row.tenant) as step:
            if step.uow:
                step.uow.append(Cleared, row.tenant, item=row.item, ids=[row.id])


def _lasting_before(step: Step, memory: str) -> str | None:
    """The open-ended memory that this one closed, itself or through other passing values."""
    for _ in range(FURTHEST_BACK):
        query = select(_p.id).where(_p.tenant == step.tenant, _p.successor == memory, _p.recorded_until.is_(None))
        earlier = step.identity_map.get(step.connection.scalar(query.order_by(_p.valid_from.desc()).limit(1)))
        if earlier is None or earlier.claim is None:
            return None
        if earlier.claim.kind in PERMANENT_KINDS and not earlier.claim.valid_until:
            return earlier.id if earlier.content and earlier.placement.ending == "superseded" else None
        memory = earlier.id
    return None
