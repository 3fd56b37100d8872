"""Duplicates, contradictions and synonyms among the lasting memories of each subject that has changed."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TypeAlias

from sqlalchemy import Row, or_, select

from stilltrue.domain.claims import Entry
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.events.review import Cleared, Flagged
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import KEYED, folded
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.domain.resolution.clashes import Clashes
from stilltrue.domain.resolution.verdict import Candidate
from stilltrue.domain.review import FORGET, UNREAD
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.infra.models.local import Models
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.selection import claims_of, filtered, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.merge import merge
from stilltrue.services.compaction.run import Run, Step, StoppedError
from stilltrue.services.consolidation.consolidator import clear_unread

Pair: TypeAlias = tuple[Row[*tuple[Any, ...]], Row[*tuple[Any, ...]]]

_COUNTED_AS = {"contradiction": "contradictions", "synonym": "synonyms"}
_PAIRS_AT_ONCE = 100
_r, _p, _f = records.c, placements.c, flags.c
_LASTING = sorted(PERMANENT_KINDS)


class Tidier:
    def __init__(self, run: Run, models: Models) -> None:
        self._run, self._clashes = run, Clashes(models.embedder.embed, models.judge)

    def tidy(self) -> None:
        """With no model it stops, and the next run starts from the same place."""
        run = self._run
        through, after = run.head(), run.reached("tidying with a model")
        self._clear()
        try:
            for selection, since in self._touched(after, through):
                # A merge can bring two other memories next to each other.
                while self._tidy(selection, since) and not run.dry:
                    pass
        except StoppedError:
            raise
        except UnavailableError:
            run.without_model = True
        else:
            run.reach("tidying with a model", through)

    def _touched(self, after: int, through: int) -> Iterator[tuple[Selection, int]]:
        """Each subject that has changed, and the position up to which its memories were compared before.

        A withdrawal has no subject of its own, and can make any older memory of its target's hold again.
        """
        target = records.alias("target")
        corrected = select(target.c.scope, target.c.subject).where(_r.type == "corrected", target.c.subject != "")
        corrected = corrected.join_from(records, target, (target.c.tenant == _r.tenant) & (target.c.id == _r.target))
        seen: set[tuple[str, str, str]] = set()
        stated = select(_r.scope, _r.subject).where(_r.kind.in_(_LASTING), _r.removed.is_(None))
        for query, since in ((corrected, 0), (stated, after)):
            for tenant, rows in self._run.pages(query.where(_r.position <= through), after):
                for place in dict.fromkeys((tenant, row.scope, row.subject) for row in rows):
                    if place not in seen:
                        seen.add(place)
                        yield Selection(*place), since

    def _tidy(self, selection: Selection, since: int) -> bool:
        """Says whether anything was merged."""
        run = self._run
        columns = (_r.id, _r.position, _r.fact, _r.attribute, _r.many, _p.slot, _p.valid_from, _p.valid_until)
        query = memories_of(selection, *columns).where(_p.kind.in_(_LASTING), _p.struck_by.is_(None))
        query = query.where(or_(_p.valid_until.is_(None), _p.valid_until > run.now), ~_p.slot.startswith(KEYED))
        with run.looking(selection.tenant) as step:
            rows = step.connection.execute(query.order_by(_p.valid_from, _r.time, _r.id)).all()
            asked = _asked(step, selection) if len(rows) > 1 else set()
        pairs = [
            (reason, pair)
            for reason, pair in (self._pairs(rows, str(selection.subject), since) if len(rows) > 1 else ())
            if asked.isdisjoint([frozenset(row.id for row in pair), frozenset(_side(row) for row in pair)])
        ]
        merged = sum(self._merge(selection.tenant, pair) for reason, pair in pairs if reason == "duplicate")
        if merged and not run.dry:
            return True
        doubts = [(reason, pair) for reason, pair in pairs if reason != "duplicate"]
        for start in range(0, len(doubts), _PAIRS_AT_ONCE):
            self._flag(selection.tenant, doubts[start : start + _PAIRS_AT_ONCE])
        return False

    def _pairs(self, rows: Sequence[Row[*tuple[Any, ...]]], subject: str, since: int) -> Iterator[tuple[str, Pair]]:
        """Two attributes are never merged unasked: an agent may read or update either by its name."""
        by_id, seen = {row.id: row for row in rows}, set[frozenset[str]]()
        candidates = [Candidate(row.id, row.fact, row.attribute, bool(row.many)) for row in rows]
        for first, second, clash in self._clashes.among(
            candidates, {row.id for row in rows if row.position > since}, subject
        ):
            one, other = by_id[first], by_id[second]
            names = frozenset(map(_side, (one, other)))
            if one.slot != other.slot and names not in seen and other.valid_from < (one.valid_until or FOREVER):
                seen.add(names)
                yield "synonym" if one.attribute and other.attribute else clash, (one, other)

    def _merge(self, tenant: str, pair: Pair) -> bool:
        with self._run.changing(tenant) as step:
            sides = self._as_read(step, pair)
            merged = bool(sides) and merge(step, *sides)
        self._run.done[tenant]["merged"] += merged
        return merged

    def _flag(self, tenant: str, doubts: list[tuple[str, Pair]]) -> None:
        with self._run.changing(tenant) as step:
            for reason, pair in doubts:
                if self._as_read(step, pair):
                    ids = sorted(row.id for row in pair)
                    self._run.done[tenant][_COUNTED_AS[reason]] += 1
                    if step.uow:
                        step.uow.append(Flagged, tenant, item=item_id(reason, *ids), reason=reason, ids=ids)

    def _as_read(self, step: Step, pair: Pair) -> list[Entry]:
        """The two memories, unless either has changed since it was compared."""
        sides = step.identity_map.all([row.id for row in pair])
        same = [side.placement.position for side in sides] == [row.position for row in pair]
        return sides if same and all(_holds(step, side, self._run.now) for side in sides) else []

    def _clear(self) -> None:
        """Close the items whose sides have since been told apart, or brought together, by other means."""
        is_open = select(_f.tenant, _f.item, _f.reason, _f.id).where(_f.closed_at.is_(None))
        items: dict[tuple[str, str, str], list[str]] = {}
        with self._run.database.reading() as connection:
            for tenant, item, reason, side in connection.execute(is_open.where(_f.reason.in_([*_COUNTED_AS, FORGET]))):
                items.setdefault((tenant, item, reason), []).append(side)
            tenants = connection.scalars(is_open.with_only_columns(_f.tenant).where(_f.item == UNREAD).distinct()).all()
        for tenant in tenants:
            with self._run.changing(tenant) as step:
                if step.uow:
                    clear_unread(step.uow, tenant)
        for (tenant, item, reason), ids in items.items():
            with self._run.looking(tenant) as step:
                sides = step.identity_map.all(ids)
                apart = len({side.claim.slot for side in sides if side.claim and not side.placement.struck_by}) > 1
                if (apart or reason == FORGET) and (
                    reason == "synonym" or all(_holds(step, side, self._run.now) for side in sides)
                ):
                    continue
            with self._run.changing(tenant) as step:
                self._run.done[tenant]["cleared"] += 1
                if step.uow:
                    step.uow.append(Cleared, tenant, item=item, ids=sorted(ids))


def _side(row: Row[*tuple[Any, ...]]) -> str:
    return f"attribute {folded(row.attribute)}" if row.attribute else str(row.id)


def _holds(step: Step, entry: Entry, now: Instant) -> bool:
    head = step.identity_map.get(entry.placement.memory)
    return bool(head and entry.content and not head.placement.struck_by and (head.placement.valid_until or "~") > now)


def _asked(step: Step, selection: Selection) -> set[frozenset[str]]:
    """The pairs that are in review or were settled: as memories and, where that answer carries over, as attributes."""
    query = claims_of(selection, _f.item, _f.verdict, _r.attribute, _p.memory.label("id")).where(filtered(selection))
    query = query.join(flags, (_f.tenant == _r.tenant) & (_f.id == _r.id))
    items: dict[str, list[Row[*tuple[Any, ...]]]] = {}
    for row in step.connection.execute(query.where(or_(_f.closed_at.is_(None), _f.verdict.is_not(None)))).all():
        items.setdefault(row.item, []).append(row)
    asked: set[frozenset[str]] = set()
    for sides in items.values():
        for pair in combinations(sides[:10], 2):
            asked.add(frozenset(row.id for row in pair))
            if pair[0].verdict in (None, "keep_both"):
                asked.add(frozenset(map(_side, pair)))
    return asked
