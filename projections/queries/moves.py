"""When a memory last changed, for a writer who must not overwrite what they have not seen."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from stilltrue.domain.claims import Entry
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import events
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

_r, _p = records.c, placements.c
NO_SUCH_POSITION = "`expected_position` is beyond the end of the log: send the `position` that was shown"


def last_moves(connection: Connection, tenant: str, entries: Collection[Entry]) -> dict[Entry, int]:
    """For each record, the position of the last event that placed it, or any claim of its memory."""
    memories = {one.placement.memory or one.id for one in entries}
    own = select(_r.id, _p.event).join_from(records, placements, _p.position == _r.position)
    own = own.where(_r.tenant == tenant, among(_r.id, memories | {one.id for one in entries}))
    members = select(_p.memory, func.max(_p.event)).where(
        _p.tenant == tenant, among(_p.memory, memories), _p.memory != _p.id
    )
    moved = dict(connection.execute(own.where(_p.recorded_until.is_(None))).all())
    restated = dict(connection.execute(members.where(_p.recorded_until.is_(None)).group_by(_p.memory)).all())
    return {
        one: max(moved.get(one.id, 0), moved.get(memory, 0), restated.get(memory, 0))
        for one in entries
        for memory in [one.placement.memory or one.id]
    }


def described(connection: Connection, position: int) -> str:
    """An event, in words that hold no content."""
    query = select(events.c.topic, _r.id).outerjoin_from(events, records, _r.position == events.c.position)
    topic, record_id = connection.execute(query.where(events.c.position == position)).one()
    return f"event {position} ({' '.join(filter(None, (topic.split('.')[1], record_id)))})"
