"""Which events prove a memory, as far as the caller may see them."""

from sqlalchemy import select

from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.events.removal import Removal
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import events
from stilltrue.infra.eventstore.encoding import decode
from stilltrue.projections.queries.disputes import disputes
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import within
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.replay.verify.stored import REMOVAL_TOPICS


def evidence_for(reader: Reader, record_id: str) -> dict[int, bool]:
    """The positions of the memory's own records, with their content, and of the events that moved it, without.

    Its disputes come with their verdicts, and with its rivals' records.
    """
    connection, selection, r = reader.connection, reader.selection, records.c
    memory = reader.named([record_id]).get(record_id)
    named = select(r.position, r.status, r.removed).where(among(r.id, memory.claims if memory else [record_id]))
    confined = selection.grant.confined
    own = connection.execute(named.where(within(selection) if confined else r.tenant == selection.tenant)).all()
    if not own or (confined and not memory):
        raise NotFoundError("no memory has this id")
    movers = select(placements.c.event).where(among(placements.c.position, [row.position for row in own]))
    if confined:
        # An event names its record, and that may lie outside the grant.
        movers = movers.join(records, r.position == placements.c.event).where(within(selection))
    shown = dict.fromkeys(connection.scalars(movers), False)
    shown |= {row.position: row.status != "quarantined" for row in own}
    for dispute in disputes(reader, memory.claims if memory else [record_id]):
        rivals = select(r.position, r.status).where(r.tenant == selection.tenant, among(r.id, dispute.rivals))
        shown |= {row.position: row.status != "quarantined" for row in connection.execute(rivals)}
        shown |= dict.fromkeys(dispute.positions, True)
    if gone := {row.position for row in own if row.removed}:
        e = events.c
        later = select(e.state).where(e.stream == selection.tenant, e.version > min(gone), e.topic.in_(REMOVAL_TOPICS))
        for state in connection.scalars(later):
            removal = decode(state, None)
            if isinstance(removal, Removal) and (record_id in removal.ids or gone.intersection(removal.positions)):
                shown[removal.position] = False
    return shown
