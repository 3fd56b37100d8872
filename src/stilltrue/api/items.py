"""The ledger as a key-value store."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from stilltrue.api.access import Access
from stilltrue.domain.instants import Instant, present
from stilltrue.domain.memory import Selection
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.models.embedder import Embedder
from stilltrue.projections.search import vectors
from stilltrue.services.items.changes import Changes, Put, RefusedWriteError, is_due
from stilltrue.services.items.queries import Held, Items, Place


class ItemStore:
    """The items of one scope of one tenant. A namespace is a subject, and each value of a key a memory."""

    def __init__(self, access: Access, selection: Selection, agent: str | None) -> None:
        self._parts, self._selection, self._agent = access.parts, selection, agent
        self._generation: int | None = None
        self.embedder: Embedder = access.parts.models.embedder

    @contextmanager
    def reading(self) -> Iterator[Items]:
        self._selection.grant.require("read")
        with self._items() as items:
            yield items

    def write(self, puts: Mapping[Place, Put], read: Sequence[Held], source: str) -> None:
        """Carry out the puts, and renew the timers of what was `read`. Raises for a put that had no effect."""
        parts = self._parts
        may_renew = "write" in self._selection.grant.allow and not parts.database.sealed
        due = [held.place for held in read if may_renew and is_due(held, parts.now())]
        if not puts and not due:
            return
        with parts.writer.unit_of_work() as uow, self._items(uow.now) as items:
            beside, changes = Changes(self._selection, items, uow.now, self._agent, source).of(puts, due)
            results = parts.ingest.submit([*beside, *changes])[len(beside) :]
        # Raised once the unit of work has closed, so that the refusal is on record.
        for result in results:
            if result.status not in ("applied", "flagged"):
                raise RefusedWriteError(result)

    def vectors(self, model: str, positions: Collection[int]) -> dict[int, bytes]:
        with self._parts.database.reading() as connection:
            return vectors.stored(connection, model, positions)

    def keep_vectors(self, model: str, made: Mapping[int, bytes]) -> None:
        vectors.save(self._parts.database, model, made)

    @contextmanager
    def _items(self, now: Instant | None = None) -> Iterator[Items]:
        log = self._parts.log
        with self._parts.database.reading() as connection:
            head = read_head(connection)
            if head.generation != self._generation:
                # An import brings its own key for the slots' hashes.
                log.identify(connection)
                self._generation = head.generation
            yield Items(connection, self._selection, log.hasher, now or present(self._parts.now(), head.recorded_at))


def item_store(access: Access, scope: str, *, tenant: str | None = None, agent: str | None = None) -> ItemStore:
    """A scope as a key-value store, on which the LangGraph store is built."""
    return ItemStore(access, Selection.of(access.grant, tenant=tenant, scope=scope or ""), agent)
