"""The memories of one subject that a fact in free text might be about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import KEYED, plain
from stilltrue.domain.policy import SCRATCH_KINDS
from stilltrue.infra.db.dialects import among
from stilltrue.projections.queries.selection import claims_of, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

UNMATCHED_KINDS = ("exception", "transcript")
KNOWN_COLUMNS = (
    *(records.c[name] for name in ("id", "fact", "attribute", "many", "position")),
    *(placements.c[name] for name in ("kind", "slot", "valid_from", "valid_until")),
)


@dataclass(slots=True)
class Known:
    """A memory, or a record of the same batch that is about to be one."""

    id: str
    fact: str
    attribute: str | None
    many: bool
    kind: str
    slot: str
    valid_from: Instant
    valid_until: Instant
    position: int | None = None
    wordings: set[str] = field(default_factory=set)
    """The fact and all its restatements, without regard to case or spacing."""
    vector: "NDArray[np.float32] | None" = None
    context: str | None = None
    document: str | None = None

    def __post_init__(self) -> None:
        self.wordings.add(plain(self.fact))


class Pool:
    def __init__(self, known: Iterable[Known] = ()) -> None:
        self._lines: dict[tuple[str, str, bool], list[Known]] = {}
        for one in known:
            self.add(one)

    def add(self, one: Known) -> None:
        line = (one.slot, plain(one.fact) if one.many else "", one.kind in SCRATCH_KINDS)
        self._lines.setdefault(line, []).append(one)

    def has(self, slot: str) -> bool:
        return (slot, "", False) in self._lines

    def around(self, start: Instant) -> list[Known]:
        """For each slot, or each value of a many-valued one, what holds at `start` or else is the next to."""
        found = []
        for line in self._lines.values():
            begun = [one for one in line if one.valid_from <= start]
            latest = max(reversed(begun), key=lambda one: one.valid_from, default=None)
            if latest and latest.valid_until >= start:
                found.append(latest)
            elif len(begun) < len(line):
                found.append(min((one for one in line if one.valid_from > start), key=lambda one: one.valid_from))
        return found


def known_from(row: Any) -> Known:
    """From a row with `KNOWN_COLUMNS`."""
    end = row.valid_until or FOREVER
    return Known(row.id, row.fact, row.attribute, row.many, row.kind, row.slot, row.valid_from, end, row.position)


def load_pool(connection: Connection, selection: Selection, since: Instant, without: Sequence[str] = ()) -> Pool:
    """The subject's memories that reach `since`."""
    r, p = records.c, placements.c
    query = memories_of(selection, *KNOWN_COLUMNS, p.restated).order_by(p.valid_from, p.reach, r.position)
    query = query.where(p.struck_by.is_(None), p.kind.not_in(UNMATCHED_KINDS), ~p.slot.startswith(KEYED))
    rows, left_out = connection.execute(query.where(p.reach >= since)).all(), set(without)
    known = {row.id: known_from(row) for row in rows if row.id not in left_out}
    if restated := [row.id for row in rows if row.restated and row.id in known]:
        members = claims_of(selection, p.memory, r.fact).distinct()
        members = members.where(p.tenant == selection.tenant, among(p.memory, restated), p.memory != p.id)
        for memory, fact in connection.execute(members).all():
            known[memory].wordings.add(plain(fact))
    return Pool(known.values())
