"""One caller's view of the ledger."""

from dataclasses import replace

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.grants import Grant
from stilltrue.domain.memory import Memory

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
