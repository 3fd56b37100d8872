"""One compaction, step by step. Each step is safe to repeat, so a run may be cut short anywhere."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.instants import Instant, instant, is_far_ahead, present, shifted
from stilltrue.infra.models.local import Models
from stilltrue.infra.settings import Settings
from stilltrue.services.compaction.conflicts import Tidier
from stilltrue.services.compaction.expiries import record_expiries
from stilltrue.services.compaction.growth import close_run
from stilltrue.services.compaction.jobs import Lease, note, progress
from stilltrue.services.compaction.lapses import ask_about_lapses
from stilltrue.services.compaction.purge import purge_spent
from stilltrue.services.compaction.recurrence import promote_recurring
from stilltrue.services.compaction.report import Compaction
from stilltrue.services.compaction.rescreen import screen_again
from stilltrue.services.compaction.run import Run
from stilltrue.services.consolidation import Consolidation, Consolidator, Thread
from stilltrue.services.erasure import scrub

CHORE = "compaction"
PATIENCE_SECONDS = 60.0
"""How long a compaction that was asked for waits for one that is under way."""


@dataclass(frozen=True)
class Compactor:
    ingest: Ingest
    settings: Settings
    models: Models
    consolidator: Consolidator
    resolve_pending: Callable[[], int]
    forget_cached: Callable[[], None]

    def dry_run(self) -> Compaction:
        """What a run would do to the store as it is. It reads only, and asks no extractor."""
        return self._compact(None, threading.Event())

    def compact(self) -> Compaction:
        lease, deadline = Lease(self.ingest.writer, CHORE), time.monotonic() + PATIENCE_SECONDS
        while not lease.acquire():
            if time.monotonic() >= deadline:
                raise UnavailableError("another compaction is running on this ledger: try again when it has ended")
            time.sleep(0.25)
        try:
            return self._compact(lease, threading.Event())
        finally:
            with suppress(UnavailableError):
                lease.release()

    def compact_if_due(self, stop: threading.Event) -> Compaction | None:
        lease = Lease(self.ingest.writer, CHORE)
        if not self._is_due() or not lease.acquire():
            return None
        try:
            return self._compact(lease, stop) if self._is_due() else None
        finally:
            with suppress(UnavailableError):
                lease.release()

    def _is_due(self) -> bool:
        """The schedule starts when it is first asked about, so a consumer catches up before anything is purged."""
        database, hours = self.ingest.writer.log.database, self.settings.compaction.every_hours
        if not hours:
            return False
        with database.reading() as connection:
            _, last = progress(connection, CHORE)
        if last is None:
            with database.writing() as connection:
                note(connection, CHORE, done_at=self._now())
        return last is not None and (
            shifted(last, timedelta(hours=hours)) <= self._now() or is_far_ahead(last, self._now())
        )

    def _now(self) -> Instant:
        return instant(self.ingest.writer.clock())

    def _compact(self, lease: Lease | None, stop: threading.Event) -> Compaction:
        now = present(self._now(), self.ingest.writer.log.head().recorded_at)
        run, tried = Run(self.ingest, self.settings, now, lease, stop), set[Thread]()

        def consolidate(tenant: str, thread: str, reason: str = "timer") -> None:
            run.carry_on()
            report = Consolidation(threads=int(run.dry))
            if (tenant, thread) in tried:
                return
            if run.dry or not self.consolidator.attempt((tenant, thread), report, reason, stop):
                tried.add((tenant, thread))
            run.done[tenant].update(consolidated=report.threads, distilled=report.written)
            for problem in report.problems:
                run.problem(f"a thread is not consolidated, so its timed content was kept: {problem}")

        try:
            # Secrets go first, so that none is distilled, promoted or sent to a language model.
            screen_again(run)
            for tenant, thread in self.consolidator.due():
                consolidate(tenant, thread, "boundary")
            resolved = 0 if run.dry else self.resolve_pending()
            promote_recurring(run)
            for tenant, count in record_expiries(run.ingest.writer, run.now, dry=run.dry).items():
                run.done[tenant]["expired"] += count
            ask_about_lapses(run)
            purge_spent(run, consolidate, reads_all=self.consolidator.reads_all)
        finally:
            if not run.dry and any(done["purged"] or done["erased"] for done in run.done.values()):
                self.forget_cached()
        Tidier(run, self.models).tidy()
        growth = close_run(run)
        if not run.dry:
            if not scrub(run.database):
                run.problem("a reader keeps purged text in the database's files: close it, and compact again")
            with run.database.writing() as connection:
                note(connection, CHORE, done_at=run.now)
        done = sum(run.done.values(), Counter[str]())
        return Compaction(
            run.dry,
            resolved=resolved,
            unread=self.consolidator.unread(),
            growth=growth,
            problems=run.problems,
            without_model=run.without_model,
            **done,
        )
