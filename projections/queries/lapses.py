"""Where a passing value closed a lasting one and then ran out, so that nothing holds."""

from sqlalchemy import Connection, exists, or_, select

from stilltrue.domain.claims import Entry
from stilltrue.domain.instants import Instant
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.domain.review import LAPSE
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

FURTHEST_BACK = 20
"""How many passing values in a row may lie between."""

_r, _p = records.c, placements.c
_before, _after = placements.alias("earlier"), placements.alias("later")
LAST_PASSING = (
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
"""The memories that closed another, end by themselves, and have nothing after them."""


def lasting_before(connection: Connection, identity_map: IdentityMap, tenant: str, memory: str) -> str | None:
    """The open-ended memory that this one closed, itself or through other passing values."""
    for _ in range(FURTHEST_BACK):
        query = select(_p.id).where(_p.tenant == tenant, _p.successor == memory, _p.recorded_until.is_(None))
        earlier = identity_map.get(connection.scalar(query.order_by(_p.valid_from.desc()).limit(1)))
        if earlier is None or earlier.claim is None:
            return None
        if earlier.claim.kind in PERMANENT_KINDS and not earlier.claim.valid_until:
            return earlier.id if earlier.content and earlier.placement.ending == "superseded" else None
        memory = earlier.id
    return None


def still_lapsed(
    connection: Connection, identity_map: IdentityMap, tenant: str, item: str, lasting: Entry, now: Instant
) -> bool:
    """Whether the question that an item asks about this memory stands."""
    later: Entry | None = lasting
    for _ in range(FURTHEST_BACK):
        if (later := identity_map.get(later.placement.successor) if later else None) is None:
            break
        if item_id(LAPSE, later.id) == item:
            query = LAST_PASSING.where(_r.tenant == tenant, _r.id == later.id, _p.valid_until <= now)
            ran_out = connection.scalar(query) is not None
            return ran_out and lasting_before(connection, identity_map, tenant, later.id) == lasting.id
    return False
