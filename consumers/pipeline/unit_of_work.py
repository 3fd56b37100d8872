"""The one way to append: under the ledger's lock, with the projections in the same transaction."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeVar

from sqlalchemy import Connection

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.custody import Restored
from stilltrue.domain.events.governance import PolicySet
from stilltrue.domain.events.removal import Removal
from stilltrue.domain.events.review import Reopened, Settled
from stilltrue.domain.instants import CLOCK_AHEAD, Instant, instant, is_far_ahead, present, shifted
from stilltrue.domain.policy import Policy, in_force
from stilltrue.domain.screen import Screen
from stilltrue.domain.timeline.commands import Command, Reconsider
from stilltrue.domain.timeline.decider import Decider
from stilltrue.infra.db.custody import Copy, copy_of
from stilltrue.infra.db.statistics import keep_statistics
from stilltrue.infra.eventstore.application import Log
from stilltrue.infra.eventstore.head import Head, read_head
from stilltrue.projections.builtin import BUILT_IN, apply_built_in
from stilltrue.projections.governance import policy_of, statements
from stilltrue.projections.removals import delete_content
from stilltrue.projections.repository import SqlRepository

E = TypeVar("E", bound=Event)

KEPT_ENTRIES = 20_000
"""How many records stay loaded between transactions, so that a busy slot is not read again for each."""


class UnitOfWork:
    """One transaction's events. They share a recorded time, which is later than that of any before them."""

    def __init__(
        self, writer: "Writer", connection: Connection, head: Head, now: Instant, recorded_at: Instant
    ) -> None:
        self.connection = connection
        self.now = now
        self.recorded_at = recorded_at
        """The same as `now`, unless a wrong clock has moved recorded time far ahead."""
        self.previous = head.recorded_at
        self.position = head.position
        self._writer = writer
        self._head: Head | None = head
        self._events: list[Event] = []
        self._provisional: Event | None = None

    def begin_with(self, event_type: type[Event]) -> None:
        """Append an event about the whole ledger, which is stored only if another follows."""
        self._provisional = self.append(event_type, WHOLE_LEDGER)

    def withdraw(self) -> None:
        """Write what has been appended, less an event that began the unit of work and still stands alone."""
        self.flush()
        self.position -= len(self._events)
        self._events = []

    def decider(self, tenant: str) -> Decider:
        return self._writer.decider(tenant)

    def decide(self, tenant: str, command: Command) -> None:
        events = self.decider(tenant).decide(command, self.position, self.recorded_at)
        self.position += len(events)
        self._events += events

    def append(self, event_type: type[E], tenant: str, **fields: Any) -> E:
        event = event_type(position=self.position + 1, tenant=tenant, recorded_at=self.recorded_at, **fields)
        self.position += 1
        if event_type in (Settled, Reopened):
            # It may teach the tenant its first alias.
            self._writer.repositories.pop(tenant, None)
        self._events.append(event)
        return event

    def remove(self, event_type: type[Removal], tenant: str, **fields: Any) -> Removal:
        """Append an erasure or a purge, delete the content that it lists, and update the flags around it."""
        event = self.append(event_type, tenant, **fields)
        self.flush()
        delete_content(self.connection, event)
        self._writer.unload()
        self.decide(tenant, Reconsider(event.ids))
        self.flush()
        return event

    def flush(self) -> None:
        """Write what has been appended, so that queries in this transaction see it."""
        if not self._events or self._events[-1] is self._provisional:
            return
        events, self._events = self._events, []
        self._writer.log.append(events, self._head or read_head(self.connection))
        self._head = None
        for projection, tables in self._writer.projections:
            apply_built_in(self.connection, projection, tables, events)


class Writer:
    """Opens units of work, one at a time, and keeps what they loaded for as long as no one else has written."""

    def __init__(self, log: Log, policy: Policy, screen: Screen, clock: Callable[[], datetime]) -> None:
        self.log = log
        self.unrecorded = [policy.stated] if policy.stated else []
        """What the settings state, until this process first writes and so records it."""
        self.screen = screen
        self.clock = clock
        self.projections = [(projection, projection.live_tables()) for projection in BUILT_IN]
        self.after_commit: list[Callable[[], None]] = []
        """Called after each transaction that appended something. They must not raise."""
        self.repositories: dict[str, SqlRepository] = {}
        self._lock = threading.RLock()
        self._uow: UnitOfWork | None = None
        self._deciders: dict[str, Decider] = {}
        self._generation = -1
        self._copy: Copy | None = None
        self._has_warned = False
        self._loaded_at: tuple[int, Instant] | None = None

    @contextmanager
    def unit_of_work(self, ticks: int = 0) -> Iterator[UnitOfWork]:
        """A nested call joins the open one. `ticks` microseconds before `now` are kept free for defaulted times."""
        if self.log.database.sealed:
            raise StilltrueError(self.log.database.sealed)
        with self._lock:
            if self._uow is not None:
                yield self._uow
                self._uow.flush()
                return
            loaded_at, self._loaded_at = self._loaded_at, None
            with self.log.database.writing() as connection:
                head = read_head(connection, lock=True)
                if head.generation != self._generation:
                    self.log.identify(connection)
                    self._generation, self._copy, loaded_at = head.generation, copy_of(connection), None
                if (
                    loaded_at != head[:2]
                    or sum(len(d.identity_map) + 1 for d in self._deciders.values()) > KEPT_ENTRIES
                ):
                    self.unload()
                now = instant(self.clock())
                recorded_at = max(now, shifted(head.recorded_at, timedelta(microseconds=ticks + 1)))
                if is_far_ahead(recorded_at, now) and not self._has_warned:
                    self._has_warned = True
                    logging.getLogger("stilltrue").warning(CLOCK_AHEAD.format(recorded_at))
                uow = self._uow = UnitOfWork(self, connection, head, present(now, recorded_at), recorded_at)
                try:
                    if self._copy and self._copy.position == head.position > 0:
                        uow.begin_with(Restored)
                    self._record_settings()
                    yield uow
                    uow.withdraw()
                    keep_statistics(connection, head.position, uow.position)
                finally:
                    self._uow = None
            self.unrecorded, appended = [], uow.position > head.position
            self._loaded_at = (uow.position, uow.recorded_at if appended else head.recorded_at)
        for listener in self.after_commit if appended else ():
            listener()

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Whatever this thread writes meanwhile is visible to it alone, and undone at the end. Other writers wait."""
        with self._lock, self.log.database.writing(keep=False):
            listeners, unrecorded, self.after_commit = self.after_commit, self.unrecorded, []
            try:
                yield
            finally:
                self.after_commit, self.unrecorded, self._loaded_at = listeners, unrecorded, None

    def decider(self, tenant: str) -> Decider:
        if tenant not in self._deciders:
            repository = self.repository(tenant)
            screen = self.screen.keeping(repository.policy.keeps)
            self._deciders[tenant] = Decider(tenant, repository, self.log.hasher, repository.policy, screen)
        return self._deciders[tenant]

    def policy(self, tenant: str) -> Policy:
        """As it stands now. It needs no lock."""
        with self.log.database.reading() as connection:
            return policy_of(connection, tenant, self.unrecorded)

    def set_policy(self, tenant: str, terms: Mapping[str, Any], remarks: Mapping[str, str]) -> None:
        """Record the terms, unless they have been stated already."""
        with self.unit_of_work() as uow:
            earlier = statements(uow.connection, tenant)
            unstated = terms.keys() - {name for stated in earlier for name in stated}
            if unstated or in_force([*earlier, terms]) != in_force(earlier):
                uow.append(PolicySet, tenant, terms=terms, content=remarks or None)
                uow.flush()
                self.unload()

    def repository(self, tenant: str) -> SqlRepository:
        if tenant not in self.repositories:
            self.repositories[tenant] = SqlRepository(tenant, self._connection)
        return self.repositories[tenant]

    def unload(self) -> None:
        """Forget the loaded records. Flush first, if a unit of work is open."""
        self._deciders, self.repositories = {}, {}

    def _record_settings(self) -> None:
        for terms in self.unrecorded:
            self.set_policy(WHOLE_LEDGER, terms, {"by": "the settings"})

    def _connection(self) -> Connection:
        assert self._uow is not None
        return self._uow.connection
