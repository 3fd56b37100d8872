"""Erasing a whole tenant, a part in each transaction, so that other tenants' writers get their turn."""

import time
from collections.abc import Collection, Mapping

from sqlalchemy import select

from stilltrue.consumers.pipeline.unit_of_work import Writer
from stilltrue.domain.claims import Entry
from stilltrue.domain.events.removal import Erased
from stilltrue.domain.instants import Instant, instant
from stilltrue.domain.tombstones import TENANT_KEY
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.governance import standing_holds
from stilltrue.projections.records import records
from stilltrue.services.erasure.plan import Plan
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.receipt import Receipt
from stilltrue.services.erasure.removal import erase

PART = 1000
TURN_SECONDS = 0.1
"""As long as SQLite lets a waiting writer sleep."""
_r = records.c


def plan_tenant(
    queries: ErasureQueries,
    before: Instant | None = None,
    listed: Collection[str] = (),
    after: int = 0,
    limit: int | None = None,
    through: int = 2**62,
) -> tuple[Plan, int | None]:
    """The content of up to `limit` events between two positions, and where to go on if there may be more.

    With `before`, it spares what was said since then, unless that is `listed`.
    """
    connection, tenant, e = queries.connection, queries.tenant, events.c
    part = select(e.position, _r.id).outerjoin_from(events, records, _r.position == e.position)
    part = part.where(e.stream == tenant, e.version > after, e.version <= through).order_by(e.version).limit(limit)
    rows = connection.execute(part).all()
    entries = [
        entry
        for entry in queries.identity_map.all(sorted({row.id for row in rows if row.id}))
        if not entry.erased and (before is None or entry.id in listed or predates(entry, before))
    ]
    plain = select(contents.c.position).where(among(contents.c.position, [row.position for row in rows if not row.id]))
    others = events_at(connection, connection.scalars(plain).all())
    others = [event for event in others if before is None or event.recorded_at < before]
    why = {entry.id: "subject" for entry in entries}
    positions = sorted({*queries.positions(why), *(event.position for event in others)})
    plan = Plan(tenant, entries, why, positions, others=others, holds=standing_holds(connection, tenant))
    plan.bars, plan.as_of = [TENANT_KEY], before
    return plan, rows[-1].position if rows and len(rows) == limit else None


def predates(entry: Entry, erasure: Instant) -> bool:
    """Whether ingest turns such a record away after an erasure of its subject or tenant."""
    return entry.header.time < erasure or entry.header.untimed


def erase_tenant(writer: Writer, tenant: str, remarks: Mapping[str, str], first: Receipt | None = None) -> list[Erased]:
    """The first part bars the tenant. If it is cut short, running it again takes the rest."""
    done, after, through = list[Erased](), 0, 0
    before, listed = (instant(first.erased_at), set(first.ids)) if first else (None, set())
    while True:
        with writer.unit_of_work() as uow:
            through = through if done else uow.position
            plan, onward = plan_tenant(ErasureQueries(uow.connection, tenant), before, listed, after, PART, through)
            if plan.positions or plan.entries or not done:
                plan.as_of = done[0].as_of or done[0].recorded_at if done else before
                done.append(erase(uow, plan, remarks or None))
        if onward is None:
            return done
        after = onward
        time.sleep(TURN_SECONDS)
