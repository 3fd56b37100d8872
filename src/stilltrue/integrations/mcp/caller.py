"""One caller's view of the ledger."""

from dataclasses import replace

from sqlalchemy import func

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.grants import Grant
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.names import KEYED
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

ACTIONS = frozenset({"read", "write"})
"""All that a language model may do, whatever else its key allows."""


class Caller:
    def __init__(self, ledger: Ledger, grant: Grant) -> None:
        self.ledger = ledger.granted(replace(grant, allow=grant.allow & ACTIONS))
        self._queue = ledger.granted(replace(grant, allow=frozenset({"review"})))

    def may(self, action: str) -> bool:
        return action in self.ledger.grant.allow

    def seen(self, memory_id: str | None) -> Memory | None:
        """A memory, unless the caller may only write."""
        return self.ledger.get(memory_id) if memory_id and self.may("read") else None

    def expect(self, option: str, memory_id: str) -> Memory | None:
        """The ledger would wait for a target that it does not know. From a language model, that id is a mistake."""
        memory = self.seen(memory_id)
        if memory is None and self.may("read"):
            raise NotFoundError(f"no memory has the id given as `{option}`: take one from `recall` or `history`")
        return memory

    def rivals(self, memory: Memory, item: str) -> list[Memory]:
        """The other memories of a review item. Only their ids come from the queue, which can show more."""
        try:
            ids = self._queue.review(item).memories
        except NotFoundError:
            return []
        return list({one.id: one for one in map(self.seen, ids) if one and one.id != memory.id}.values())

    def attributes(self, memory: Memory) -> list[str]:
        """Those that hold a value for the memory's subject, the last written first."""
        parts, r = self.ledger.parts, records.c
        selection = Selection(memory.tenant, memory.scope, memory.subject, grant=self.ledger.grant)
        with parts.database.reading() as connection:
            query = memories_of(selection, r.attribute).group_by(r.attribute)
            query = query.where(holding(Reader(connection, selection, parts.now()).valid_at), r.attribute.is_not(None))
            query = query.where(~placements.c.slot.startswith(KEYED)).order_by(func.max(r.position).desc())
            return list(connection.scalars(query))
