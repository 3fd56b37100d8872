"""Reading memories, their lineage, the log and the ledger's standing."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, Unpack

from stilltrue.api.bootstrap import Facet
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Quarantined
from stilltrue.domain.memory import Memory, Selection
from stilltrue.projections.queries.differences import Difference, differences
from stilltrue.projections.queries.memories import Reader

if TYPE_CHECKING:
    from stilltrue.projections.queries.lineage import Lineage
    from stilltrue.projections.queries.status import Reject, Standing

When: TypeAlias = str | datetime | date


class Filters(TypedDict, total=False):
    tenant: str | None
    scope: str | None
    subject: str | None
    attribute: str | None


class Clocks(Filters, total=False):
    valid_at: When | None
    known_at: When | None


class Reading(Facet):
    def show(self, *, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]) -> list[Memory]:
        """What holds at `valid_at`, as known at `known_at`. The first defaults to the second, and that to now."""
        return list(self.scan(offset=offset, limit=limit, **asked))

    def history(self, *, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]) -> list[Memory]:
        """Every memory known at `known_at`, whatever its state, in the order of valid time."""
        return list(self.scan(history=True, offset=offset, limit=limit, **asked))

    def scan(
        self, *, history: bool = False, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]
    ) -> Iterator[Memory]:
        """`show` or `history`, streamed from one snapshot."""
        with self._reader(**asked) as reader:
            yield from reader.history(offset, limit) if history else reader.holding(offset, limit)

    def get(self, id: str, *, tenant: str | None = None, known_at: When | None = None) -> Memory | None:
        """The memory that an id names, whatever its state."""
        with self._reader(tenant=tenant, known_at=known_at) as reader:
            return next(iter(reader.named([Selection.id(id)]).values()), None)

    def why(self, id: str, *, tenant: str | None = None, known_at: When | None = None) -> "Lineage":
        """A memory with the records that made it, and the memories around it."""
        from stilltrue.projections.queries.lineage import lineage

        with self._reader(tenant=tenant, known_at=known_at) as reader:
            return lineage(reader, Selection.id(id))

    def diff(
        self,
        since: When,
        until: When | None = None,
        *,
        clock: Literal["valid", "known"] = "valid",
        **asked: Unpack[Filters],
    ) -> Iterator[Difference]:
        """What changed between two times: in the world, or with `clock="known"`, in what the ledger served."""
        if clock not in ("valid", "known"):
            raise StilltrueError("`clock` must be valid or known")
        with self._reader("read", **asked, **{f"{clock}_at": since}) as earlier:
            selection = Selection.of(self.grant, **asked, **{f"{clock}_at": until})
            later = Reader(earlier.connection, selection, self.parts.now())
            if later.valid_at < earlier.valid_at:
                raise StilltrueError("the second time of a diff, by default now, must not come before the first")
            yield from differences(earlier, later)

    def events(self, after: int = 0, *, tenant: str | None = None, follow: bool = False) -> Iterator[Event]:
        """The log after a position. With `follow`, it waits for more. Quarantined content is left out."""
        tenant = self._whole_tenant(tenant)
        log = self.parts.log
        if follow:
            events: Iterator[Event] = map(log.mapper.to_domain_event, log.recorder.subscribe(after))
        else:
            events = log.stream(tenant, after) if tenant else (event for page in log.pages(after) for event in page)
        return (
            event.model_copy(update={"content": None}) if isinstance(event, Quarantined) else event
            for event in events
            if tenant in (None, event.tenant)
        )

    def status(self, *, tenant: str | None = None) -> "Standing":
        """The head of the log, counts, and Kafka offsets."""
        from stilltrue.projections.queries.status import standing

        tenant = self._whole_tenant(tenant)
        with self.parts.database.reading() as connection:
            return standing(connection, tenant)

    def rejects(self, after: int = 0, *, tenant: str | None = None) -> "Iterator[Reject]":
        """What was refused, where it came from, and why."""
        from stilltrue.projections.queries.status import refusals

        tenant = self._whole_tenant(tenant)
        with self.parts.database.reading() as connection:
            yield from refusals(connection, tenant, after)
