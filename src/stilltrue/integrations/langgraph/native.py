"""The ledger's own memories, as items that can only be read."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from langgraph.store.base import Item, SearchItem, SearchOp

from stilltrue.api.ledger import Ledger
from stilltrue.api.recall import MAX_QUESTION
from stilltrue.domain.memory import Memory
from stilltrue.integrations.langgraph.filters import fields_test
from stilltrue.services.items.queries import NOTE
from stilltrue.services.items.spelling import Namespace

_SHOWN = ("subject", "attribute", "kind", "source", "boundary", "metadata")
_MOST = 1000


@dataclass(frozen=True)
class NativeMemories:
    """A memory is the item of its id in (root, scope, subject). A label may hold no full stop, so it has U+2024."""

    ledger: Ledger
    root: str
    tenant: str | None

    def get(self, namespace: Namespace, key: str) -> Item | None:
        memory = self.ledger.get(key, tenant=self.tenant) if key.strip() else None
        found = (
            memory
            and memory.state == "current"
            and NOTE not in memory.metadata
            and self._namespace(memory.scope, memory.subject) == namespace
        )
        return Item(**self._fields(memory)) if memory and found else None

    def search(self, op: SearchOp, start: int, stop: int) -> list[SearchItem]:
        """With a query it is `recall`, and so may give nothing."""
        prefix, test = tuple(op.namespace_prefix), fields_test(op.filter or {})
        if (prefix[1:2] and prefix[1] not in self.ledger.policy(tenant=self.tenant).all_scopes) or prefix[3:]:
            return []
        place: dict[str, Any] = dict(
            zip(("scope", "subject"), (one.replace("\u2024", ".") for one in prefix[1:]), strict=False)
        )
        memories: Iterable[Memory]
        if op.query:
            limit = _MOST if op.filter else min(max(stop, 1), _MOST)
            memories = self.ledger.recall(op.query[:MAX_QUESTION], limit=limit, tenant=self.tenant, **place)
        else:
            memories = (one for one in self.ledger.scan(tenant=self.tenant, **place) if one.kind != "transcript")
        items = (
            SearchItem(**self._fields(memory), score=memory.score) for memory in memories if NOTE not in memory.metadata
        )
        return list(islice((item for item in items if test(item.value)), start, stop))

    def namespaces(self) -> set[Namespace]:
        own = (one for one in self.ledger.scan(tenant=self.tenant) if NOTE not in one.metadata)
        return {self._namespace(one.scope, one.subject) for one in own}

    def _namespace(self, scope: str, subject: str) -> Namespace:
        return self.root, scope, subject.replace(".", "\u2024")

    def _fields(self, memory: Memory) -> dict[str, Any]:
        value = {
            "content": memory.fact,
            "disputed": bool(memory.review),
            **{name: getattr(memory, name) for name in _SHOWN},
        }
        times = {"created_at": memory.valid_from, "updated_at": memory.recorded_at}
        return {"namespace": self._namespace(memory.scope, memory.subject), "key": memory.id, "value": value, **times}
