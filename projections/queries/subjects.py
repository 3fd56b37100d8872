"""Who and what the ledger has memories of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, or_, select

from stilltrue.domain.instants import moment_of
from stilltrue.domain.names import KEYED
from stilltrue.domain.review import UNREAD
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import claims_of, filtered, holding, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

_r, _p, _f = records.c, placements.c, flags.c


@dataclass(frozen=True, slots=True)
class Subject:
    """`current` counts the memories that hold, `remembered` all of them, and `disputed` those under review."""

    scope: str
    subject: str
    current: int
    remembered: int
    disputed: int
    recorded_at: datetime
    """When its latest memory was recorded."""


def subjects_like(reader: Reader, matches: Callable[[str], bool] | None = None) -> Iterator[Subject]:
    """By scope and name."""
    counts = (func.count().filter(holding(reader.valid_at)), func.count(), func.max(_r.recorded_at))
    query = memories_of(reader.selection, _r.scope, _r.subject, *counts).group_by(_r.scope, _r.subject)
    disputed = _disputed(reader)
    with reader.connection.execute(query.order_by(_r.scope, _r.subject)) as rows:
        for scope, name, current, remembered, latest in rows:
            if matches is None or matches(name):
                yield Subject(scope, name, current, remembered, disputed.get((scope, name), 0), moment_of(latest))


def _disputed(reader: Reader) -> dict[tuple[str, str], int]:
    selection, known_at = reader.selection, reader.selection.known_at
    flagged = select(_f.id).where(_f.tenant == selection.tenant, _f.item != UNREAD)
    if known_at is None:
        flagged = flagged.where(_f.closed_at.is_(None))
    else:
        flagged = flagged.where(_f.flagged_at <= known_at, or_(_f.closed_at.is_(None), _f.closed_at > known_at))
    query = claims_of(selection, _r.scope, _r.subject, func.count(_p.memory.distinct()))
    query = query.where(filtered(selection), _r.id.in_(flagged)).group_by(_r.scope, _r.subject)
    return {(scope, name): count for scope, name, count in reader.connection.execute(query).all()}


def attributes_of(reader: Reader) -> list[str]:
    """Those that hold a value, the last written first. A key-value store's keys are no attributes."""
    r = records.c
    query = memories_of(reader.selection, r.attribute).group_by(r.attribute)
    query = query.where(holding(reader.valid_at), r.attribute.is_not(None), ~placements.c.slot.startswith(KEYED))
    return list(reader.connection.scalars(query.order_by(func.max(r.position).desc())))


def moments_of(reader: Reader) -> list[datetime]:
    """The recorded times at which any of the selected memories came, moved or ended."""
    query = select(_p.recorded_from).join_from(records, placements, _p.position == _r.position).distinct()
    return list(
        map(moment_of, reader.connection.scalars(query.where(filtered(reader.selection)).order_by(_p.recorded_from)))
    )
