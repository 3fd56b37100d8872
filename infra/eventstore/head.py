"""The end of the log: the row whose lock puts all writers in line."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from stilltrue.domain.instants import Instant
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.infra.db.schema import head
from stilltrue.infra.eventstore.frontier import Frontier

_HEAD = select(head.c.position, head.c.recorded_at, head.c.frontier, head.c.generation)
_LOCK_HEAD = _HEAD.with_for_update()


class Head(NamedTuple):
    """The end of the log."""

    position: int
    recorded_at: Instant
    frontier: bytes
    generation: int = 0
    """Rises whenever the projections' tables are replaced, which makes any cache of them stale."""

    @property
    def root(self) -> bytes:
        return Frontier(self.position, self.frontier).root()


def read_head(connection: Connection, *, lock: bool = False) -> Head:
    """With `lock`, no one else can append until the transaction ends. That is what keeps positions free of gaps."""
    return Head(*fetch_rows(connection, _LOCK_HEAD if lock else _HEAD)[0])
