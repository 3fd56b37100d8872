"""The memories that a briefing draws on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, case, func, select, true

from stilltrue.domain.claims import tasks_of
from stilltrue.domain.memory import Memory, Selection
from stilltrue.infra.db.dialects import among
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding, memories_of
from stilltrue.projections.records import mentions, records
from stilltrue.projections.timeline import placements
from stilltrue.projections.usage.servings import hasher_of

_r, _p = records.c, placements.c
_WEIGHT = case((_p.kind.in_(["exception", "rule"]), 0), (_p.kind.in_(["fact", "decision", "task"]), 1), else_=2)


@dataclass(frozen=True, slots=True)
class Section:
    """One subject in one scope. With no subject, all of the scope but its exceptions."""

    scope: str
    subject: str | None

    @property
    def title(self) -> str:
        name = {"episode": "Open work", "org": "Organisation"}.get(self.scope, self.scope.capitalize())
        return f"{name}: {self.subject}" if self.subject else name

    def of(self, selection: Selection) -> Selection:
        return replace(selection, scope=self.scope, subject=self.subject)


def drawn(
    reader: Reader, sections: Sequence[Section], relevant: Sequence[str], limit: int
) -> tuple[dict[str, list[Memory]], int]:
    """Up to `limit` memories for each section's title, the most important first, and how many there are in all.

    Rules and exceptions come first, then the `relevant` ids in their order, then the newest of the rest.
    """
    places = {name: place for place, name in enumerate(relevant)}
    chosen: dict[str, list[str]] = {}
    seen: set[str] = set()
    total = 0
    for section in sections:
        for selection, condition in _parts(reader, section):
            query = memories_of(selection, _r.id, _WEIGHT, func.count().over())
            query = query.where(holding(reader.valid_at), _p.kind != "transcript", condition)
            order = (_WEIGHT != 0, ~among(_r.id, relevant), _WEIGHT, _p.valid_from.desc(), _r.id)
            rows = reader.connection.execute(query.order_by(*order).limit(limit)).all()
            ids = [row[0] for row in sorted(rows, key=lambda row: (row[1] != 0, places.get(row[0], len(places))))]
            total += (rows[0][2] if rows else 0) - len(seen.intersection(ids))
            chosen.setdefault(section.title, []).extend(name for name in ids if name not in seen)
            seen.update(ids)
    memories = reader.named(seen)
    return {title: [memories[name] for name in ids] for title, ids in chosen.items()}, total


def _parts(reader: Reader, section: Section) -> Iterator[tuple[Selection, ColumnElement[bool]]]:
    yield section.of(reader.selection), true() if section.subject else _p.kind != "exception"
    if section.scope == "episode" and section.subject:
        # A task note may be filed under a subject of its own, and name its thread beside that.
        tenant, m = reader.selection.tenant, mentions.c
        key = tasks_of(hasher_of(reader.connection).thread(tenant, section.subject))
        tasks = reader.connection.scalars(select(m.position).where(m.tenant == tenant, m.name == key)).all()
        if tasks:
            yield (
                replace(reader.selection, scope="episode"),
                among(_p.position, tasks) & (_r.subject != section.subject),
            )
