"""The memories of one subject that a fact in free text might be about."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam

from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import KEYED, plain
from stilltrue.domain.policy import SCRATCH_KINDS
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import fetch_rows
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


_p = placements.c
_MARKS: dict[str, Any] = {name: bindparam(name) for name in ("tenant", "scope", "subject")}
_POOL = (
    memories_of(Selection(**_MARKS), *KNOWN_COLUMNS, _p.restated)
    .where(_p.struck_by.is_(None), _p.kind.not_in(UNMATCHED_KINDS), ~_p.slot.startswith(KEYED))
    .where(_p.reach >= bindparam("since"))
    .order_by(_p.valid_from, _p.reach, records.c.position)
)
_OF_SLOTS = _POOL.where(_p.recorded_until.is_(None), among(_p.slot, "slots"), _p.slot.is_not(None))
_WORDINGS = (
    claims_of(Selection(**_MARKS), _p.memory, records.c.fact)
    .distinct()
    .where(_p.tenant == _MARKS["tenant"], among(_p.memory, "ids"), _p.memory != _p.id)
)


def load_pool(
    connection: Connection,
    selection: Selection,
    since: Instant,
    without: Sequence[str] = (),
    slots: Collection[str] = (),
) -> Pool:
    """The subject's memories that reach `since`: all, or those of some `slots`."""
    place, left_out = {name: getattr(selection, name) for name in _MARKS}, set(without)
    rows = fetch_rows(connection, _OF_SLOTS if slots else _POOL, **place, since=since, slots=slots)
    known = {row.id: known_from(row) for row in rows if row.id not in left_out}
    if restated := [row.id for row in rows if row.restated and row.id in known]:
        for memory, fact in fetch_rows(connection, _WORDINGS, **place, ids=restated):
            known[memory].wordings.add(plain(fact))
    return Pool(known.values())
