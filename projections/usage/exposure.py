"""Which threads were shown a memory, or anything made from it."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

import orjson
from sqlalchemy import Connection, func, select

from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.events.usage import Served
from stilltrue.domain.instants import moment_of
from stilltrue.infra.db.dialects import among
from stilltrue.projections.records import mentions, records
from stilltrue.projections.timeline import placements
from stilltrue.projections.usage.servings import newest_first, questions


@dataclass(frozen=True, slots=True)
class Exposure:
    """One memory in one serving. The thread, agent and question are None once erased."""

    thread: str | None
    memory: str
    served_at: datetime
    agent: str | None
    question: str | None
    position: int
    relation: str
    """`itself`, or `derived`: promoted, distilled or summed up from it."""


def exposures(connection: Connection, tenant: str, record_id: str) -> list[Exposure]:
    """Oldest first. It goes by ids alone, and so works for an erased or purged memory too."""
    r = records.c
    first = select(func.min(r.position)).where(r.tenant == tenant)
    if connection.scalar(first.where(r.id == record_id)) is None:
        raise NotFoundError(f"no record in tenant {tenant} has this id: check the id and --tenant")
    itself = reached = new = _same_memory(connection, tenant, {record_id})
    while new:
        naming = select(r.id, r.derived_from).join_from(mentions, records, r.position == mentions.c.position)
        naming = naming.where(mentions.c.tenant == tenant, among(mentions.c.name, new), r.derived_from.is_not(None))
        derived = {name for name, sources in connection.execute(naming) if new.intersection(orjson.loads(sources))}
        new = _same_memory(connection, tenant, derived) - reached
        reached = reached | new
    start = connection.execute(first.where(among(r.id, reached))).scalar_one()
    since = takewhile(lambda event: event.position > start, newest_first(connection, tenant, Served))
    served = [event for event in since if reached.intersection(event.ids)][::-1]
    asked = questions(connection, served)
    return [
        Exposure(
            said.get("thread"),
            name,
            moment_of(event.recorded_at),
            said.get("agent"),
            asked.get(event.position),
            event.position,
            "itself" if name in itself else "derived",
        )
        for event in served
        for said in [event.content or {}]
        for name in event.ids
        if name in reached
    ]


def _same_memory(connection: Connection, tenant: str, ids: set[str]) -> set[str]:
    """With every id that one of these was ever served under, and the other claims of those memories."""
    r, p = records.c, placements.c
    heads = select(p.memory).join_from(records, placements, p.position == r.position)
    ids = ids.union(connection.scalars(heads.where(r.tenant == tenant, among(r.id, ids), p.memory.is_not(None))))
    return ids.union(connection.scalars(select(p.id).where(p.tenant == tenant, among(p.memory, ids), p.memory != p.id)))
