"""Reading due threads. What an excerpt yields is stored in one transaction with the event that marks it read."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeAlias

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.consumers.pipeline.validation import Refused
from stilltrue.domain.admission import Admitted
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.events.review import Cleared, Flagged
from stilltrue.domain.events.upkeep import Consolidated
from stilltrue.domain.extraction import BuiltinExtractor, Extract, Extractor
from stilltrue.domain.instants import instant
from stilltrue.domain.records import Result
from stilltrue.domain.review import FORGET, UNREAD
from stilltrue.domain.timeline.lineup import item_id
from stilltrue.domain.tombstones import Tombstones
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.models.local import Models
from stilltrue.projections.threads import due_threads, no_longer_unread, passed_over
from stilltrue.services.consolidation.current_memories import Held, Subjects
from stilltrue.services.consolidation.excerpt import Excerpt, read_excerpt
from stilltrue.services.consolidation.records import distilled, endings
from stilltrue.services.consolidation.requests import settle_requests
from stilltrue.services.consolidation.subject_choice import refiled

Thread: TypeAlias = tuple[str, str]
"""A tenant, and a thread's name."""
Stored: TypeAlias = tuple[Mapping[str, Any], Result]
"""A record that was written, and what became of it."""

_ATTEMPTS = 5


@dataclass(slots=True)
class Consolidation:
    """What one call did."""

    threads: int = 0
    turns: int = 0
    written: int = 0
    """Memories and task notes. Those that were also `flagged` or `quarantined` wait in the review queue."""
    flagged: int = 0
    quarantined: int = 0
    ended: int = 0
    """Earlier notes and memories that later turns finished or took back."""
    unread: int = 0
    """Turns in the ledger that the built-in extractor cannot read, and that wait for a language model."""
    still_due: int = 0
    problems: list[str] = field(default_factory=list)
    """Why threads are still due. It names none of them."""


@dataclass(frozen=True)
class _Reading:
    """What an excerpt yields, before the lock is taken."""

    deliveries: list[Delivery]
    unsure: list[str]
    unread: list[str]


def described(error: Exception) -> str:
    """An error in words that may be logged. Only our own messages are known to quote no memory."""
    return str(error) if isinstance(error, StilltrueError) else f"an unexpected {type(error).__name__}"


class Consolidator:
    def __init__(self, ingest: Ingest, extractor: Extractor, models: Models) -> None:
        self._ingest, self._writer = ingest, ingest.writer
        self._database = ingest.writer.log.database
        self._extractor, self._models = extractor, models
        self.reads_all = not isinstance(extractor, BuiltinExtractor)
        """Whether it reads any language, and so the turns that were passed over too."""

    def due(self, after: int = 0) -> list[Thread]:
        with self._database.reading() as connection:
            return due_threads(connection, instant(self._writer.clock()), after, again=self.reads_all)

    def unread(self, tenant: str | None = None) -> int:
        with self._database.reading() as connection:
            return len(passed_over(connection, tenant))

    def run(self, threads: Iterable[Thread], results: list[Stored] | None = None) -> Consolidation:
        """`results` is given each record that is written."""
        report = Consolidation()
        for thread in threads:
            self.attempt(thread, report, results=results)
        return report

    def attempt(
        self,
        thread: Thread,
        report: Consolidation,
        reason: str = "boundary",
        stop: threading.Event | None = None,
        results: list[Stored] | None = None,
    ) -> bool:
        """Read all that one thread has unread. If that fails the thread stays due, and holds up no other."""
        try:
            return self._consolidate(
                thread, report, reason, stop or threading.Event(), [] if results is None else results
            )
        except Exception as error:
            report.still_due += 1
            if (problem := described(error)) not in report.problems:
                report.problems.append(problem)
            return False

    def _consolidate(
        self, thread: Thread, report: Consolidation, reason: str, stop: threading.Event, results: list[Stored]
    ) -> bool:
        through, overtaken, stored = None, 0, False
        while overtaken < _ATTEMPTS:
            with self._database.reading() as connection:
                through = through or read_head(connection).position
                excerpt = read_excerpt(connection, *thread, through, again=self.reads_all)
            if excerpt is None:
                report.threads += stored
                return True
            reading = self._read(excerpt, reason) if excerpt.fresh else _Reading([], [], [])
            if stop.is_set():
                return False
            batch = self._ingest.prepare(reading.deliveries)
            with self._writer.unit_of_work() as uow:
                if excerpt.is_current(uow.connection, uow.decider(excerpt.tenant).identity_map):
                    written = self._store(uow, excerpt, batch, report)
                    self._mark(uow, excerpt, reading, written, reason)
                    report.flagged += len(reading.unsure)
                else:
                    through, overtaken = None, overtaken + 1
                    continue
            results += written
            stored = True
        raise UnavailableError("a thread kept changing while it was being read")

    def _read(self, excerpt: Excerpt, reason: str) -> _Reading:
        with self._subjects(excerpt) as subjects:
            held = subjects.held()
        closed = excerpt.boundary == "thread_closed" or (excerpt.boundary == "task_completed" and reason != "timer")
        extracts = self._extractor.extract(
            excerpt.thread, excerpt.turns, ongoing=not closed, served=excerpt.served, standing=held
        )
        with self._subjects(excerpt) as subjects:
            extracts = [subjects.filed(extract) for extract in extracts]
        outcome = settle_requests(excerpt, _in_order(excerpt, extracts, held), held, self._models)
        stated = [refiled(extract, held, self._models) for extract in self._timely(excerpt, outcome.stated)]
        deliveries = [
            delivery
            for request, memory in outcome.ended
            for one in (self._with_earlier_values(excerpt, memory) if request.act == "forget" else [memory])
            for delivery in endings(excerpt, request, one)
        ]
        deliveries += distilled(excerpt, stated, self._extractor.name)
        return _Reading(deliveries, outcome.unsure, [one.turns[0] for one in extracts if one.act == "unread"])

    @contextmanager
    def _subjects(self, excerpt: Excerpt) -> Iterator[Subjects]:
        with self._database.reading() as connection:
            yield Subjects(connection, excerpt, instant(self._writer.clock()))

    def _with_earlier_values(self, excerpt: Excerpt, memory: Held) -> list[Held]:
        """Withdrawing only the last value of what is to be forgotten would bring the one before it back."""
        chain = {memory.id: memory}
        with self._subjects(excerpt) as subjects:
            while (name := memory.supersedes) and name not in chain and (earlier := subjects.named([name])):
                chain[name] = memory = earlier[0]
        return list(chain.values())

    def _timely(self, excerpt: Excerpt, extracts: list[Extract]) -> list[Extract]:
        """A thread that is read late must not leave notes that are themselves due to be purged."""
        oldest = self._writer.clock() - timedelta(days=self._writer.policy(excerpt.tenant).task_days)
        recent = {turn.id for turn in excerpt.turns if instant(turn.time) > instant(oldest)}
        return [extract for extract in extracts if extract.kind != "task" or not recent.isdisjoint(extract.turns)]

    def _store(
        self, uow: UnitOfWork, excerpt: Excerpt, batch: Sequence[Admitted | Refused], report: Consolidation
    ) -> list[Stored]:
        tenant = excerpt.tenant
        admitted = [one for one in batch if isinstance(one, Admitted)]
        taken = {entry.id for entry in uow.decider(tenant).identity_map.all([one.id for one in admitted])}
        spellings = {one.id: _spellings(one) for one in admitted}
        every = [fields for its in spellings.values() for fields in its]
        bars = Tombstones(self._writer.repository(tenant), self._writer.log.hasher, tenant, every)
        new = [
            one
            for one in admitted
            if one.id not in taken and not any(bars.against(fields, one.time) for fields in spellings[one.id])
        ]
        results = self._ingest.store(new)
        stored = [(one, result) for one, result in zip(new, results, strict=True) if result.status != "rejected"]
        report.turns += len(excerpt.fresh)
        for one, result in stored:
            report.written += "fact" in one.record
            report.ended += "fact" not in one.record
            report.flagged += result.status == "flagged"
            report.quarantined += result.status == "quarantined"
        return [(one.record, result) for one, result in stored]

    def _mark(self, uow: UnitOfWork, excerpt: Excerpt, reading: _Reading, written: list[Stored], reason: str) -> None:
        """Record what was read, and put before a reviewer what was not, or was not understood."""
        tenant, unread = excerpt.tenant, {excerpt.entries[turn].placement.position for turn in reading.unread}
        uow.append(
            Consolidated,
            tenant,
            read=tuple(position for position in excerpt.positions if position not in unread),
            ids=tuple(result.id for _, result in written),
            extractor=self._extractor.name,
            reason="quiet" if reason == "boundary" and not excerpt.boundary else reason,
        )
        if reading.unread:
            uow.append(Flagged, tenant, item=UNREAD, reason=UNREAD, ids=reading.unread)
        for memory in dict.fromkeys(reading.unsure):
            uow.append(Flagged, tenant, item=item_id(FORGET, memory, min(excerpt.fresh)), reason=FORGET, ids=[memory])
        if self.reads_all:
            clear_unread(uow, tenant)


def clear_unread(uow: UnitOfWork, tenant: str) -> None:
    """Take out of review the passed-over turns that have since been read or removed."""
    uow.flush()
    if ids := no_longer_unread(uow.connection, tenant):
        uow.append(Cleared, tenant, item=UNREAD, ids=ids)


def _in_order(excerpt: Excerpt, extracts: Sequence[Extract], held: Sequence[Held]) -> list[Extract]:
    """A thread that is read late does not end what was said after it."""
    said, since = {turn.id: instant(turn.time) for turn in excerpt.turns}, {one.id: one.since for one in held}
    late = {one for one in extracts if one.target and since[one.target] > said[one.turns[-1]]}
    return [
        replace(one, target=None) if one in late else one for one in extracts if one.act == "state" or one not in late
    ]


def _spellings(one: Admitted) -> list[dict[str, str]]:
    """A subject that was read off the text is in lower case, and may have been erased under another spelling."""
    if not (subject := one.record.get("subject")):
        return []
    return [{"scope": one.record["scope"], "subject": name} for name in {subject, subject.title(), subject.upper()}]
