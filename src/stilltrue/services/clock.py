"""Recovering from a write under a clock that was far too fast."""

from sqlalchemy import select

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.records import records


def reset(uow: UnitOfWork) -> list[str]:
    """Gives the records that are still dated in the future."""
    if uow.now == uow.recorded_at:
        raise StilltrueError(
            "the ledger's recorded time is not far ahead of this machine's clock, so nothing was reset"
        )
    first, tenants = uow.position + 1, set[str]()
    while first > 1 and (ahead := _ahead(uow, first)):
        first, tenants = first - len(ahead), tenants.union(ahead)
    uow.recorded_at = uow.now
    for tenant in sorted(tenants):
        uow.append(ClockReset, tenant, was=uow.previous)
    r = records.c
    dated = select(r.id).where(r.position >= first, r.time > uow.now, ~r.replaced, r.status != "reverted")
    return list(uow.connection.scalars(dated.order_by(r.position)))


def _ahead(uow: UnitOfWork, before: int) -> list[str]:
    """The tenant of each of the last few events before a position that are recorded in the future."""
    tenants = []
    for event in reversed(events_at(uow.connection, range(max(before - 1000, 1), before))):
        if event.recorded_at <= uow.now:
            break
        tenants.append(event.tenant)
    return tenants
