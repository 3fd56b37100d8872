"""What happened to memories, for whoever keeps a copy."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from stilltrue.api.access import Access
from stilltrue.api.arguments import MOST, between
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.eventstore.recorder import Joined, Recorder
from stilltrue.projections.queries.changes import MemoryChange, changes_in
from stilltrue.replay.verify.stored import decoded, stored_page
from stilltrue.services.compaction.expiries import record_expiries
from stilltrue.services.compaction.jobs import Cursor

PAGE = 500
POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class ChangePage:
    items: list[MemoryChange]
    position: int
    """How far the log was read. Send it as `after` to go on."""
    more: bool


def change_page(access: Access, after: int = 0, *, tenant: str | None = None, limit: int = PAGE) -> ChangePage:
    """The changes that the next `limit` events made, within the grant. An operator who names no tenant gets all."""
    access.grant.require("read")
    whose = access.grant.tenant if tenant is None else Selection.of(access.grant, tenant=tenant).tenant
    between("limit", limit, 1, 10_000)
    with access.parts.database.reading() as connection:
        head, recorder = read_head(connection).position, Recorder(Joined(connection))
        if between("after", after, 0, MOST) > head:
            raise StilltrueError("`after` is beyond the end of the log. If the ledger was restored, start again from 0")
        stored = (
            recorder.select_events(whose, gt=after, limit=limit) if whose else stored_page(connection, after, limit)
        )
        changes = changes_in(connection, decoded(stored), access.grant, access.parts.log.hasher)
    return ChangePage(changes, stored[-1].id if stored else after, bool(stored) and stored[-1].id < head)


def changes(
    access: Access, after: int = 0, *, tenant: str | None = None, follow: bool = False
) -> Iterator[MemoryChange]:
    """What happened to memories after a position, in order. With `follow`, it waits for more."""
    while (page := change_page(access, after, tenant=tenant)).position > after or follow:
        yield from page.items
        if page.position == after:
            time.sleep(POLL_SECONDS)
        after = page.position


def note_expiries(access: Access) -> int:
    """Log the timers that have run out, so that they appear among the changes. Upkeep does so every minute."""
    access.as_operator("record expiries")
    parts = access.parts
    return record_expiries(parts.writer, parts.now()).total()


def cursor(access: Access, name: str) -> Cursor:
    """A stored position for a reader of the changes, which one process at a time may hold."""
    access.as_operator("keep a cursor")
    access.unsealed()
    return Cursor(access.parts.writer, f"cursor {name}")
