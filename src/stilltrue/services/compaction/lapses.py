"""When a passing value closed a lasting one and then ran out, nothing holds. Somebody is asked."""

from sqlalchemy import select

from stilltrue.domain.events.review import Cleared, Flagged
from stilltrue.domain.review import LAPSE
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.lapses import LAST_PASSING, lasting_before
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.run import Run

_p, _f = placements.c, flags.c


def ask_about_lapses(run: Run) -> None:
    """Each is asked about once, and the question goes away when a later value arrives."""
    standing: set[tuple[str, str]] = set()
    for tenant, rows in run.pages(LAST_PASSING.where(_p.valid_until <= run.now)):
        with run.looking(tenant) as step:
            lasting = {row.id: lasting_before(step.connection, step.identity_map, tenant, row.id) for row in rows}
            found = {item_id(LAPSE, passing): name for passing, name in lasting.items() if name}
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
