"""Upkeep beside a consumer, in a thread of its own. Nothing that fails here stops the consumer."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.instants import instant
from stilltrue.services.compaction.compactor import Compactor
from stilltrue.services.compaction.expiries import record_expiries
from stilltrue.services.compaction.jobs import Lease
from stilltrue.services.compaction.run import StoppedError
from stilltrue.services.consolidation import Consolidation, Thread
from stilltrue.services.consolidation.consolidator import described

TICK_SECONDS = 1.0
QUIET_SECONDS = 5.0
"""Longer than a batch takes, so that the time between two commits does not pass for a lull."""
SWEEP_SECONDS = 20.0
EXPIRY_SECONDS = 60.0
RETRY_SECONDS = 60.0
LONGEST_RETRY_SECONDS = 3600.0

log = logging.getLogger("stilltrue.upkeep")


class Background:
    def __init__(self, compactor: Compactor, embed_pending: Callable[[], bool]) -> None:
        """`embed_pending` makes some search vectors, and says whether that was all of them."""
        self._compactor, self._consolidator = compactor, compactor.consolidator
        self._writer = compactor.ingest.writer
        self._embed_pending = embed_pending
        self._leaving, self._stop = threading.Event(), threading.Event()
        self._head = self._seen = self._embedded = 0
        self._moved_at = self._next_sweep = 0.0
        self._not_before: dict[str, float] = {}
        self._stuck: dict[Thread, tuple[float, float]] = {}
        """When to try each thread again, and how long was waited."""

    @contextmanager
    def running(self, grace: float) -> Iterator[None]:
        worker = threading.Thread(target=self._work, name="stilltrue-upkeep", daemon=True)
        worker.start()
        try:
            yield
            self._leaving.set()
            worker.join(grace)
        finally:
            self._stop.set()
            self._leaving.set()
            # It may be waiting on a model. It commits nothing further, so it can be left behind.
            worker.join(2 * TICK_SECONDS)

    def _work(self) -> None:
        while not self._leaving.is_set():
            self._try("consolidation", self._consolidate, 0)
            self._try("late resolution", self._resolve, RETRY_SECONDS)
            self._try("recording expiries", self._expire, EXPIRY_SECONDS)
            self._try("compaction", self._compact, 0)
            self._try("embedding", self._embed, 0)
            self._leaving.wait(TICK_SECONDS)
        self._try("consolidation", self._consolidate, 0, last=True)

    def _try(self, name: str, job: Callable[[], None], pause: float, *, last: bool = False) -> None:
        if self._stop.is_set() or (not last and self._leaving.is_set()):
            return
        if time.monotonic() < self._not_before.get(name, 0):
            return
        try:
            job()
        except StoppedError:
            return
        except Exception as error:
            pause = RETRY_SECONDS
            if not self._stop.is_set():
                log.warning("%s failed, and will be tried again: %s", name, described(error))
        self._not_before[name] = time.monotonic() + pause

    def _consolidate(self) -> None:
        head, now = self._writer.log.head().position, time.monotonic()
        if head != self._head:
            self._head, self._moved_at = head, now
        # A thread goes quiet with no event to say so.
        if sweeping := now >= self._next_sweep:
            self._seen, self._next_sweep = 0, now + SWEEP_SECONDS
        due = dict.fromkeys(self._consolidator.due(self._seen) if sweeping or head != self._seen else ())
        threads = [thread for thread in due | dict.fromkeys(self._stuck) if self._stuck.get(thread, (0, 0))[0] <= now]
        if threads:
            lease = Lease(self._writer, "consolidation")
            if not lease.acquire():
                return
            try:
                self._read(threads, lease)
            finally:
                with suppress(UnavailableError):
                    lease.release()
        self._seen = head

    def _read(self, threads: list[Thread], lease: Lease) -> None:
        report = Consolidation()
        for thread in threads:
            if self._stop.is_set():
                break
            lease.keep()
            _, waited = self._stuck.pop(thread, (0, RETRY_SECONDS / 2))
            if not self._consolidator.attempt(thread, report, stop=self._stop):
                wait = min(2 * waited, LONGEST_RETRY_SECONDS)
                self._stuck[thread] = (time.monotonic() + wait, wait)
        if report.threads:
            log.info("consolidated %d threads into %d memories", report.threads, report.written)
        if report.problems:
            log.warning("%d threads are still due: %s", report.still_due, "; ".join(report.problems))

    def _resolve(self) -> None:
        if resolved := self._compactor.resolve_pending():
            log.info("resolved %d facts that were stored without a model", resolved)

    def _expire(self) -> None:
        record_expiries(self._writer, instant(self._writer.clock()))

    def _compact(self) -> None:
        if report := self._compactor.compact_if_due(self._stop):
            log.info("compacted: %d purged, %d merged, %d promoted", report.purged, report.merged, report.promoted)
            for problem in report.problems:
                log.warning("compaction left work undone: %s", problem)

    def _embed(self) -> None:
        """Only while nothing is being ingested. Recall makes the vectors that it needs anyway."""
        idle = time.monotonic() - self._moved_at > QUIET_SECONDS
        if idle and self._embedded != self._head and self._embed_pending():
            self._embedded = self._head
