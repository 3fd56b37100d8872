"""Why the ledger believes a memory."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.events.changes import Change, Undone
from stilltrue.domain.instants import moment_of
from stilltrue.domain.memory import Memory
from stilltrue.infra.db.dialects import among
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.queries.disputes import Dispute, disputes
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import within
from stilltrue.projections.records import mentions, records
from stilltrue.projections.usage.servings import newest_first


@dataclass(frozen=True, slots=True)
class Relative:
    relation: str
    """`supersedes`, `superseded_by`, `corrects`, `corrected_by`, `derived_from`, `source_of` or `rival`."""
    memory: Memory


@dataclass(frozen=True, slots=True)
class Step:
    """A record that made, restated or changed the memory."""

    position: int
    event: str
    id: str
    time: datetime
    recorded_at: datetime
    agent: str | None
    source: str | None
    fact: str | None
    reason: str | None
    ruling: str | None
    """How a fact with no attribute was resolved, and by whom."""
    bearing: str = "reverted"
    """What it did to this memory: `stated`, `restated`, `replaced`, `corrected`, `ended`, `reverted` or `referred`."""


@dataclass(frozen=True, slots=True)
class Lineage:
    memory: Memory
    related: list[Relative]
    steps: list[Step]
    disputes: list[Dispute]


def lineage(reader: Reader, record_id: str) -> Lineage:
    memory = reader.named([record_id]).get(record_id)
    if memory is None:
        raise NotFoundError(_absence(reader, record_id))
    m, selection = mentions.c, reader.selection
    naming = select(m.id).where(m.tenant == selection.tenant, among(m.name, memory.claims), m.id.is_not(None))
    referrers = list(dict.fromkeys(reader.connection.scalars(naming.order_by(m.position))))
    links = [(name, getattr(memory, name)) for name in ("supersedes", "superseded_by", "corrects", "corrected_by")]
    links = [link for link in links if link[1]] + [("derived_from", source) for source in memory.derived_from]
    disputed = disputes(reader, memory.claims)
    links += [("rival", name) for dispute in disputed for name in dispute.rivals]
    found = reader.named([*(name for _, name in links), *referrers])
    claims = set(memory.claims)
    links += [("source_of", name) for name in referrers if name in found and claims & set(found[name].derived_from)]
    amended = [name for _, name in links if name in found and found[name].id == memory.id]
    links = [(relation, name) for relation, name in links if name in found and name not in amended]
    related = {(relation, found[name].id): Relative(relation, found[name]) for relation, name in links}
    closers = [*amended, *filter(None, (memory.superseded_by, memory.corrected_by))]
    return Lineage(
        memory, list(related.values()), _steps(reader, memory, [*memory.claims, *referrers, *closers]), disputed
    )


def _steps(reader: Reader, memory: Memory, ids: list[str]) -> list[Step]:
    r, selection = records.c, reader.selection
    named = select(r.position).where(among(r.id, ids), r.status.in_(("applied", "reverted")))
    if selection.known_at:
        named = named.where(r.recorded_at <= selection.known_at)
    # An expiry or a withdrawal has no subject of its own: it belongs to the memory that it ends.
    bare = named.where(r.tenant == selection.tenant, r.fact.is_(None), r.type.in_(("expired", "corrected")))
    positions = reader.connection.scalars(named.where(within(selection)).union(bare)).all()
    steps = []
    for event in events_at(reader.connection, positions):
        if isinstance(event, Change) and event.content:
            record, ruling = event.content["record"], event.content.get("ruling")
            if event.record.reverted:
                steps.append(_revert_of(reader, event))
                continue
            # A correction of this memory's successor gives its reason for another fact than this.
            bearing = _bearing(event, memory)
            steps.append(
                Step(
                    event.position,
                    event.name,
                    event.record.id,
                    moment_of(event.record.time),
                    moment_of(event.recorded_at),
                    record.get("agent"),
                    record.get("source") or event.content.get("origin"),
                    event.fields.get("fact"),
                    None if bearing == "replaced" and event.record.type == "corrected" else record.get("reason"),
                    f"{ruling['outcome']}, by {ruling['by']}" if ruling else None,
                    bearing,
                )
            )
    return steps


def _bearing(event: Change, memory: Memory) -> str:
    record = event.record
    if record.id in memory.claims:
        return "stated" if record.id == memory.id else "restated"
    if record.type == "expired":
        return "ended"
    if record.id == memory.corrected_by or (record.type == "corrected" and record.target in memory.claims):
        return "corrected"
    if record.id == memory.superseded_by or record.type == "superseded" or record.supersedes in memory.claims:
        return "replaced"
    return "stated" if memory.corrects == record.id else "referred"


def _revert_of(reader: Reader, event: Change) -> Step:
    """Who took the record back, and why. A reopened verdict does so without a revert of its own."""
    reverts = newest_first(reader.connection, event.tenant, Undone)
    undone = next((one for one in reverts if one.position < event.position and event.record.id in one.ids), None)
    said, when = (undone and undone.content) or {}, moment_of(event.recorded_at)
    fact = event.fields.get("fact")
    return Step(
        event.position, event.name, event.record.id, when, when, said.get("by"), None, fact, said.get("reason"), None
    )


def _absence(reader: Reader, record_id: str) -> str:
    r, selection = records.c, reader.selection
    query = select(r.type, r.status, r.removed, r.target).where(r.tenant == selection.tenant, r.id == record_id)
    row = None
    if not selection.grant.confined and selection.known_at is None:
        row = reader.connection.execute(query.where(~r.replaced)).first()
    if row is None:
        return "no memory has this id"
    if row.removed:
        return f"this memory was {row.removed}"
    if row.status == "reverted":
        return "this record was reverted: `stilltrue log` shows by whom, and why"
    if row.status != "applied":
        return f"this record is {row.status}, so it is not a memory yet"
    return f"this record is of type {row.type}, not a memory" + (f": ask about {row.target}" if row.target else "")
