"""Sending one tenant's stored records again, to a scratch ledger that judges them afresh."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ingest import BATCH, Ingest
from stilltrue.domain.admission import Admitted
from stilltrue.domain.claims import Content, Entry
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.events.upkeep import Consolidated
from stilltrue.domain.instants import FOREVER, moment_of
from stilltrue.domain.quarantine import NOBODYS, UNASKED_POLICY, UNGROUNDED
from stilltrue.domain.timeline.commands import Amend, Command, Rule
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.tombstones import id_key
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import insert_rows
from stilltrue.infra.db.schema import head
from stilltrue.projections.records import bars, records
from stilltrue.projections.repository import SqlRepository
from stilltrue.projections.timeline import placements
from stilltrue.projections.usage.servings import newest_first
from stilltrue.replay.verify.stored import OnProgress
from stilltrue.services.consolidation import Consolidator
from stilltrue.services.consolidation.excerpt import DISTILLED

_KEPT_RULINGS = ("review", "compaction")
"""Whose rulings no setting would change."""
_r, _p = records.c, placements.c


@dataclass(frozen=True)
class Resender:
    """People's verdicts and reverts stand. So do the effects of what was erased or purged, which cannot be sent."""

    source: Connection
    tenant: str
    ingest: Ingest
    consolidator: Consolidator

    def run(self, progress: OnProgress) -> None:
        self._carry_tombstones()
        first = select(_r.id, func.min(_r.position)).where(_r.tenant == self.tenant).group_by(_r.id)
        order = dict(self.source.execute(first).all())
        readings = self._readings()
        redone = {name for _, _, ids in readings for name in ids}
        ids = [name for name in sorted(order, key=order.__getitem__) if name not in redone]
        positions, start = [order[name] for name in ids], 0
        for position, thread, _ in [*readings, (2**62, None, ())]:
            end = bisect_left(positions, position)
            for at in range(start, end, BATCH):
                self._send(self._entries(ids[at : min(at + BATCH, end)]))
                progress(at, len(ids))
            start = end
            if thread and (problems := self.consolidator.run([(self.tenant, thread)]).problems):
                raise UnavailableError(f"a conversation could not be read again: {problems[0]}")
        everything = list(order)
        for at in range(0, len(everything), BATCH):
            self._carry_decisions(self._entries(everything[at : at + BATCH]))

    def _entries(self, ids: list[str]) -> list[Entry]:
        return IdentityMap(SqlRepository(self.tenant, lambda: self.source)).all(ids)

    def _readings(self) -> list[tuple[int, str | None, tuple[str, ...]]]:
        """The position, thread and yield of each consolidation whose turns are all still there."""
        found: list[tuple[int, str | None, tuple[str, ...]]] = []
        for event in newest_first(self.source, self.tenant, Consolidated):
            threads = set(self.source.scalars(select(_r.thread).where(among(_r.position, event.read))))
            if len(threads) == 1 and None not in threads:
                found.append((event.position, threads.pop(), event.ids))
        return found[::-1]

    def _carry_tombstones(self) -> None:
        """A turn that stayed must not yield again what was erased."""
        barred = [tuple(row) for row in self.source.execute(select(bars).where(bars.c.tenant == self.tenant))]
        erased = select(_r.id).where(_r.tenant == self.tenant, _r.removed == "erased", _r.id.startswith(DISTILLED))
        barred += [(self.tenant, id_key(name), FOREVER) for name in self.source.scalars(erased.distinct())]
        key = self.source.scalar(select(head.c.blinding_key))
        with self.ingest.writer.log.database.writing() as connection:
            insert_rows(connection, bars, barred)
            connection.execute(head.update().values(blinding_key=key, generation=head.c.generation + 1))
            self.ingest.writer.log.identify(connection)

    def _send(self, entries: list[Entry]) -> None:
        sent = [(entry, entry.content) for entry in entries if entry.content and not entry.header.reverted]
        batch = self.ingest.validate([self._delivery(entry, content) for entry, content in sent])
        for (entry, content), one in zip(sent, batch, strict=True):
            if isinstance(one, Admitted):
                if "within" in content:
                    one.content["within"] = content["within"]
                if "amended" in content:
                    one.content["amended"] = content["amended"]
                if content.get("ruling", {}).get("by") == "its key":
                    one.content["ruling"] = content["ruling"]
                one.held = None if entry.header.released else one.held
        self.ingest.store(self.ingest.resolve(batch))

    def _delivery(self, entry: Entry, content: Content) -> Delivery:
        header, record = entry.header, dict[str, Any](content["record"])
        links = {name: getattr(header, name) for name in ("target", "supersedes", "superseded_by") if name in record}
        body = record.pop("extra", {}) | record | links | {"id": entry.id, "tenant": self.tenant}
        derived = tuple(content.get("derived_from", ()))
        held = header.held if derived and header.held in (UNASKED_POLICY, UNGROUNDED, NOBODYS) else None
        return Delivery(body, content.get("origin"), moment_of(header.time), derived_from=derived, held=held)

    def _carry_decisions(self, entries: list[Entry]) -> None:
        with self.ingest.writer.unit_of_work() as uow:
            for entry in entries:
                for command in _decisions(entry) if uow.decider(self.tenant).identity_map.get(entry.id) else ():
                    uow.decide(self.tenant, command)
        ends = {name for entry in entries for name in (entry.placement.successor, entry.placement.struck_by) if name}
        gone = {one.id for one in self._entries(sorted(ends)) if one.content is None}
        changes = [{"tenant": self.tenant, **change} for entry in entries for change in _lost_effects(entry, gone)]
        self.ingest.submit([Delivery(change, "replay") for change in changes])


def _decisions(entry: Entry) -> Iterator[Command]:
    header, ruling = entry.header, entry.content.get("ruling") if entry.content else None
    if ruling and ruling["by"].startswith(_KEPT_RULINGS):
        yield Rule(entry.id, ruling)
    decided: dict[str, Any] = {
        name: getattr(header, name) for name in ("reverted", "shared", "verdicts", "superseded_by")
    }
    decided = {name: value for name, value in decided.items() if value}
    if decided := decided | ({"released": True, "held": None, "doubts": None} if header.released else {}):
        yield Amend(entry.id, decided)


def _lost_effects(entry: Entry, gone: set[str]) -> Iterator[dict[str, Any]]:
    header, placement = entry.header, entry.placement
    if entry.content is None:
        if header.type == "expired" and not header.reverted:
            yield {"type": "expired", "target": header.target, "time": header.time, "valid_until": header.until}
    elif placement.struck_by in gone:
        yield {"type": "corrected", "target": entry.id}
    elif placement.successor in gone:
        yield {"type": "expired", "target": entry.id, "valid_until": placement.valid_until}
