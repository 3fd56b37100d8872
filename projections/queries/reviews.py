"""The open review items. This is the one read that shows quarantined content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, literal, select, tuple_

from stilltrue.domain.claims import Entry
from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.memory import Selection
from stilltrue.domain.reasons import SENTENCES
from stilltrue.domain.review import FORGET, LAPSE, UNREAD, UNREAD_REMEDY
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.lapses import still_lapsed
from stilltrue.projections.queries.moves import last_moves
from stilltrue.projections.queries.review_sides import Restatement, Side, is_covered, side_of, sources_of
from stilltrue.projections.queries.selection import claims_of
from stilltrue.projections.records import records
from stilltrue.projections.repository import SqlRepository
from stilltrue.projections.timeline import placements

FIRST_PAGE, PAGE = 25, 200
EXPLANATIONS = {
    **{name: SENTENCES[name] for name in ("tie", "link", "doubt", "source", "story", "circle")},
    "quarantine": "it is served to no one until it is released",
    "contradiction": "both hold, and they seem to contradict each other",
    "synonym": "their attributes seem to be two names for the same thing",
    FORGET: "someone asked in a conversation to have something forgotten, and may have meant this",
    LAPSE: "a passing value replaced this and has run out, so nothing holds: keep this to bring it back",
    UNREAD: f"turns like this one were not distilled, and are kept for a second period, because {UNREAD_REMEDY}",
}

_f = flags.c
_NEWEST = attrgetter("position", "id")


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewItem:
    """One question for a person."""

    id: str
    tenant: str
    reason: str
    explanation: str
    flagged_at: datetime
    memories: list[str]
    sides: list[Side]
    """The records in question, earliest first."""
    context: list[Side]
    """What a lone record targets, replaces, was replaced by or was derived from, and the corrections of those."""
    verdicts: list[str]
    replaces: str | None
    """The memory in `context` that a quarantined record would close, once released."""
    position: int
    """That of the last event to change the item or a side's memory."""


class Queue:
    """One selection's open items. A confined grant sees only those that lie wholly inside it."""

    def __init__(self, connection: Connection, selection: Selection, now: Instant) -> None:
        self._connection, self._selection, self._now = connection, selection, now
        self._grant = selection.grant
        self._open = (_f.tenant == selection.tenant, _f.closed_at.is_(None))

    def items(self, reason: str | None = None) -> Iterator[ReviewItem]:
        """Oldest first."""
        ids = self._open_ids(reason)
        scope, subject, size = self._selection.scope, self._selection.subject, FIRST_PAGE
        while page := list(islice(ids, size)):
            size = min(2 * size, PAGE)
            for item in self._page(page):
                if any(scope in (None, side.scope) and subject in (None, side.subject) for side in item.sides):
                    yield item

    def _open_ids(self, reason: str | None) -> Iterator[str]:
        query = select(_f.position, _f.item).where(*self._open).order_by(_f.position, _f.item).limit(PAGE)
        rest = query = query.where(_f.reason == reason) if reason else query
        seen = set()
        while rows := self._connection.execute(rest).all():
            for _, item in rows:
                if item not in seen:
                    seen.add(item)
                    yield item
            rest = query.where(tuple_(_f.position, _f.item) > tuple_(*map(literal, rows[-1])))

    def item(self, item_id: str) -> ReviewItem:
        for item in self._page([item_id]):
            return item
        raise NotFoundError(
            f"no open review item in tenant {self._selection.tenant} has this id: "
            "it may have been settled, or answered by later records. `stilltrue review list` shows the open ones"
        )

    def _page(self, ids: Sequence[str]) -> Iterator[ReviewItem]:
        query = select(flags).where(_f.tenant == self._selection.tenant, among(_f.item, ids))
        rows = self._connection.execute(query.order_by(_f.item, _f.position)).all()
        # One of the unread turns stands for them all.
        example = max((row for row in rows if row.item == UNREAD and not row.closed_at), key=_NEWEST, default=None)
        rows = [row for row in rows if row.item != UNREAD or row is example]
        identity_map = IdentityMap(SqlRepository(self._selection.tenant, lambda: self._connection))
        entries = identity_map.all({row.id for row in rows})
        identity_map.load(
            ids=[name for entry in entries for name in (entry.placement.memory, entry.header.target) if name]
        )
        moves = last_moves(self._connection, self._selection.tenant, entries) if entries else {}
        by_item = {item: list(its) for item, its in groupby(rows, attrgetter("item"))}
        latest = self._restatements(identity_map.all({one.placement.memory or one.id for one in entries}))
        for item_id in ids:
            if item := self._assemble(identity_map, by_item.get(item_id, []), moves):
                yield replace(item, sides=[_with_latest(side, latest.get(side.memory)) for side in item.sides])

    def _restatements(self, heads: Sequence[Entry]) -> dict[str | None, Restatement]:
        if not (restated := [head.id for head in heads if head.placement.restated]):
            return {}
        r, p = records.c, placements.c
        query = claims_of(self._selection, p.memory, r.fact, r.time, r.agent, r.source).order_by(r.time, r.position)
        query = query.where(p.tenant == self._selection.tenant, among(p.memory, restated), p.memory != p.id)
        rows = self._connection.execute(query)
        return {row.memory: Restatement(row.fact, moment_of(row.time), row.agent, row.source) for row in rows}

    def _assemble(self, identity_map: IdentityMap, rows: Sequence[Any], moves: dict[Entry, int]) -> ReviewItem | None:
        if not (open_rows := [row for row in rows if row.closed_at is None]):
            return None
        item, reason, open_ids = open_rows[0].item, open_rows[0].reason, {row.id for row in open_rows}
        # A newcomer to a tie that was settled is weighed against those that were kept.
        entries = [
            entry
            for entry in identity_map.all({row.id for row in rows})
            if entry.id in open_ids or (reason, item) in entry.placement.flags
        ]
        if not entries or not all(is_covered(identity_map, entry, self._grant) for entry in entries):
            return None
        tenant = self._selection.tenant
        if reason == LAPSE and not still_lapsed(self._connection, identity_map, tenant, item, entries[0], self._now):
            return None
        entries.sort(key=lambda e: (e.claim.valid_from if e.claim else e.header.time, e.header.time, e.id))
        sides = [side_of(identity_map, entry, self._now, self._grant) for entry in entries]
        doubted = identity_map.get(entries[0].header.doubts) if reason == "quarantine" else None
        return ReviewItem(
            id=item,
            tenant=tenant,
            reason=reason,
            explanation=str((reason == "quarantine" and entries[0].header.held) or EXPLANATIONS.get(reason, reason)),
            flagged_at=moment_of(open_rows[0].flagged_at),
            memories=[side.id for side in sides],
            sides=sides,
            context=[
                side_of(identity_map, one, self._now, self._grant) for one in self._around(identity_map, entries[0])
            ]
            if len(sides) == 1
            else [],
            verdicts=_verdicts(reason, sides),
            replaces=doubted.id if doubted and is_covered(identity_map, doubted, self._grant) else None,
            position=max(*(moves[entry] for entry in entries), open_rows[-1].position),
        )

    def _around(self, identity_map: IdentityMap, entry: Entry) -> list[Entry]:
        named = (entry.header.target, entry.header.doubts, entry.placement.successor)
        near = identity_map.all(dict.fromkeys([*filter(None, named), *sources_of(entry)]))
        near += identity_map.all([name for one in near if (name := one.placement.struck_by)])
        return [one for one in dict.fromkeys(near) if one is not entry and is_covered(identity_map, one, self._grant)]


def _with_latest(side: Side, latest: Restatement | None) -> Side:
    return replace(side, restated=latest) if latest and latest.time > side.time else side


def _verdicts(reason: str, sides: Sequence[Side]) -> list[str]:
    if reason == "quarantine":
        return ["release", "discard"]
    if reason == UNREAD:
        return ["keep"]
    if reason == LAPSE:
        return ["keep", "dismiss"]
    if len(sides) == 1:
        return ["keep", "discard"]
    one_subject = len({(side.scope, side.subject) for side in sides}) == 1
    return ["keep", "keep_both", *(["same"] if one_subject else [])]
