"""The questions that a removal asks of one tenant's stored records."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, cast

import orjson
from sqlalchemy import Connection, Row, func, or_, select

from stilltrue.domain.claims import Entry
from stilltrue.domain.events.removal import Erased, Filing, Purged
from stilltrue.domain.instants import Instant
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.application import events_at
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.projections.flags import flags
from stilltrue.projections.records import mentions, records, rejects
from stilltrue.projections.repository import SqlRepository
from stilltrue.projections.timeline import placements
from stilltrue.services.erasure.quotations import Sentences
from stilltrue.services.erasure.sweep import Found, Sweep

_r = records.c
_SAID = (_r.position, _r.id, _r.type, _r.replaced, _r.scope, _r.subject, _r.attribute, _r.fact, _r.speaker)
Rows = list[Row[*tuple[Any, ...]]]


class ErasureQueries:
    def __init__(self, connection: Connection, tenant: str, sweep: Sweep | None = None) -> None:
        self.sweep = sweep or Sweep()
        self.connection = connection
        self.tenant = tenant
        self.repository = SqlRepository(tenant, lambda: connection)
        self.identity_map = IdentityMap(self.repository)

    def positions(self, ids: Collection[str]) -> list[int]:
        """Every position at which these records still have content."""
        query = select(_r.position).where(_r.tenant == self.tenant, among(_r.id, list(ids)), _r.removed.is_(None))
        return sorted(self.connection.scalars(query))

    def members(self, memories: Collection[str]) -> list[str]:
        """The claims that make up these memories."""
        p = placements.c
        query = select(p.id).where(
            p.tenant == self.tenant, among(p.memory, list(memories)), p.memory != p.id, p.recorded_until.is_(None)
        )
        return [*memories, *self.connection.scalars(query)]

    def said_of(self, subjects: Collection[str]) -> Rows:
        """Every version of every record that states a fact about these subjects. A turn's subject is its thread."""
        query = select(*_SAID, _r.resolution).where(_r.tenant == self.tenant, among(_r.subject, list(subjects)))
        return list(self.connection.execute(query.where(_r.fact.is_not(None))))

    def names(self) -> set[str]:
        """Every subject, speaker, and subject that a turn is about."""
        here = _r.tenant == self.tenant
        found = {
            name
            for row in self.connection.execute(select(_r.subject, _r.speaker).where(here).distinct())
            for name in row
        }
        for details in self.connection.scalars(
            select(_r.details).where(here, _r.details.contains('"about"')).distinct()
        ):
            found.update(orjson.loads(details).get("about", {}).values())
        return found - {None}

    def said_at(self, times: Collection[Instant]) -> list[Entry]:
        query = select(_r.id, _r.time).where(_r.tenant == self.tenant, _r.time.between(min(times), max(times)))
        return self.identity_map.all(
            [row.id for row in self.connection.execute(query.where(~_r.replaced)) if row.time in times]
        )

    def recorded_through(self, moment: Instant) -> int:
        """The position of the last record that was stored by then."""
        return self.connection.scalar(select(func.max(_r.position)).where(_r.recorded_at <= moment)) or 0

    def erasures(self) -> list[Erased]:
        query = select(events.c.position).where(events.c.stream == self.tenant, events.c.topic == topic_of(Erased))
        return cast("list[Erased]", events_at(self.connection, list(self.connection.scalars(query))))

    def quarantined(self) -> list[Entry]:
        f = flags.c
        query = select(f.id).where(f.tenant == self.tenant, f.reason == "quarantine", f.closed_at.is_(None))
        return self.identity_map.all(list(self.connection.scalars(query)))

    def concerning(self, names: Collection[str]) -> list[int]:
        """The events, other than records, whose content is to go with one of these ids or keyed subjects."""
        m = mentions.c
        query = select(m.position).join(contents, contents.c.position == m.position)
        return list(
            self.connection.scalars(query.where(m.tenant == self.tenant, among(m.name, list(names)), m.id.is_(None)))
        )

    def rejected(self, ids: Collection[str], positions: Collection[int] = ()) -> Rows:
        """The rejects that have one of these ids or positions."""
        wanted = or_(among(rejects.c.id, list(ids)), among(rejects.c.position, list(positions)))
        query = select(rejects.c.position, rejects.c.id).where(rejects.c.tenant == self.tenant, wanted)
        return list(self.connection.execute(query))

    def purged(self, keys: Collection[str]) -> Iterator[Filing]:
        """The purged records that were about one of these keyed subjects."""
        m = mentions.c
        query = select(m.position).join(events, events.c.position == m.position)
        query = query.where(m.tenant == self.tenant, among(m.name, list(keys)), events.c.topic == topic_of(Purged))
        for position in sorted(set(self.connection.scalars(query))):
            [event] = cast("list[Purged]", events_at(self.connection, [position]))
            yield from (filing for filing in event.filings if not set(keys).isdisjoint(filing.keys))

    def naming(self, name: str) -> list[Found]:
        """Whatever might hold a name."""
        return [found for found in self.sweep.naming(self.connection, name) if found.tenant == self.tenant]

    def quoting(self, sentences: Sentences) -> list[Found]:
        """Whatever holds one of some sentences."""
        return [found for found in self.sweep.quoting(self.connection, sentences) if found.tenant == self.tenant]

    def latest(self, count: int) -> list[str]:
        """The ids of the records that the tenant's last events are of."""
        query = select(_r.id).join_from(events, records, _r.position == events.c.position)
        query = query.where(events.c.stream == self.tenant).order_by(events.c.version.desc()).limit(count)
        return sorted(set(self.connection.scalars(query)))

    def arrivals(self, ids: Collection[str]) -> dict[str, int]:
        """The position of each record's first event."""
        query = select(_r.id, func.min(_r.position)).where(_r.tenant == self.tenant, among(_r.id, list(ids)))
        return dict(self.connection.execute(query.group_by(_r.id)).all())

    def ids(self) -> Iterable[str]:
        return self.connection.scalars(select(_r.id).where(_r.tenant == self.tenant).distinct()).all()
